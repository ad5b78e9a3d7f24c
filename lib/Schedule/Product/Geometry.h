// The loops of a block product, read as the tiles of a matrix product.
//
//   for mo, no             the block's tiles, if its box has several
//     bind mw, nw          a part of the tile for each warp, or each thread
//       pipeline ko        a step, whose operands are staged in shared memory
//         mi, ni, ki       the part's arithmetic, in registers

#ifndef INGOT_LIB_SCHEDULE_PRODUCT_GEOMETRY_H
#define INGOT_LIB_SCHEDULE_PRODUCT_GEOMETRY_H

#include "../Plan.h"

#include <array>

namespace ingot {

/// The rows of a product or its columns, and the operand that varies along
/// them.
struct ProductSide {
  /// Of the stage's result.
  unsigned axis = 0;
  unsigned read = 0;
  mlir::Type elementType;
  /// How many a block's tile has, and a worker's part of it. Powers of two.
  int64_t tile = 0, part = 0;
  /// Whether the other operand also changes along the axis, at multiples of
  /// `tile`, as the image of a grouped convolution does.
  bool isGrouped = false;

  int64_t workers() const { return tile / part; }
};

struct ProductGeometry {
  /// Fails with a ScheduleError if the stage is no legal block product. `nest`
  /// has the extents of a typical box.
  static llvm::Expected<ProductGeometry>
  read(const Plan &plan, const LoopNest &nest, unsigned id);

  /// The rows, then the columns.
  std::array<ProductSide, 2> sides;
  /// The stage's reduced loops, outermost first, which together count the
  /// terms.
  llvm::SmallVector<unsigned> reduced;
  /// The terms of one step, and how many steps shared memory holds.
  int64_t step = 0, depth = 0;
  /// The K of the tensor cores' instruction, or 0 if workers are single
  /// threads.
  int64_t mmaDepth = 0;

  int64_t sharedBytes() const;
};

} // namespace ingot

#endif // INGOT_LIB_SCHEDULE_PRODUCT_GEOMETRY_H
