// Brings one operand of a block product into shared memory, a step at a time.
//
// The block's threads take the pieces of a tile in the order that the operand
// lies in memory, each as wide as alignment and padding allow. A piece that is
// only moved goes by an asynchronous copy, if the GPU has one. Any other is
// loaded into registers by `fetch`, and computed and stored by `finish`, so
// that the arithmetic between the two hides the load. What lies outside the
// operand is not read, and is staged as zero.

#ifndef INGOT_LIB_SCHEDULE_PRODUCT_STAGING_H
#define INGOT_LIB_SCHEDULE_PRODUCT_STAGING_H

#include "../Codegen/Evaluator.h"
#include "../Codegen/ThreadBlock.h"
#include "Geometry.h"
#include "SharedTile.h"

namespace ingot {

/// `0 <= x < limit`.
struct Bound {
  Index x, limit;
};

/// One tile of a block product, and what generates its code.
struct ProductTile {
  Emitter &emitter;
  Evaluator &evaluator;
  ThreadBlock &block;
  const Plan &plan;
  const Node &stage;
  const ProductGeometry &geometry;
  const Box &box;
  /// The first element of the result. It lies before the box if that starts in
  /// the middle of a grouped side's tile.
  Point origin;

  Index terms() const;
  /// Generates `inside` where all `bounds` hold. Elsewhere its results are
  /// zero.
  Values where(llvm::ArrayRef<Bound> bounds,
               llvm::function_ref<Values()> inside) const;
  /// Null if all of them are known to hold.
  mlir::Value holds(llvm::ArrayRef<Bound> bounds) const;
};

class StagedOperand {
public:
  /// Allocates the operand's slots.
  StagedOperand(const ProductTile &product, const ProductSide &side);
  StagedOperand(const StagedOperand &) = delete;

  /// Starts on the tile of `step`, and returns what `finish` needs.
  Values fetch(const Index &step, const Index &slot);
  void finish(const Index &step, const Index &slot, mlir::ValueRange fetched);

  SharedTile tile;
  bool isAsync = false;

private:
  struct Element {
    unsigned node;
    Point point;
  };
  /// Where a piece comes from, past the stages that only move or zero-pad it.
  struct Source : Element {
    llvm::SmallVector<Bound> bounds;
  };

  Source locate(const Index &step, const TilePoint &at) const;
  void collectLoads(const Element &element, bool crossesGuards,
                    llvm::SmallVector<Element> &loads) const;
  std::optional<Index> mainAddress(const Source &source) const;
  bool allowsWidth(int64_t lanes) const;
  void chooseAccess();
  void forEachPiece(
      const Index &step,
      llvm::function_ref<void(const TilePoint &, const Source &)> visit) const;
  Bound hasPiece() const;
  void copy(const Index &slot, const TilePoint &at, const Source &source) const;

  const ProductTile &product;
  const ProductSide &side;
  Emitter &emitter;
  IndexSpace &space;
  const std::vector<Node> &nodes;
  const std::vector<std::optional<Buffer>> &buffers;
  /// The elements of a piece.
  int64_t width = 1;
};

} // namespace ingot

#endif // INGOT_LIB_SCHEDULE_PRODUCT_STAGING_H
