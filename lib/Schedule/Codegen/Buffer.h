// Where the elements of a tensor, or of a box within it, are in memory.

#ifndef INGOT_LIB_SCHEDULE_CODEGEN_BUFFER_H
#define INGOT_LIB_SCHEDULE_CODEGEN_BUFFER_H

#include "../Regions.h"
#include "ThreadBlock.h"

namespace ingot {

/// A block product's scratch has rows of a multiple of this many sums.
inline constexpr int64_t kProductRun = 8;

class Buffer {
public:
  /// Of a byte.
  static constexpr int64_t kSignBit = 128;

  static Buffer ofArgument(Emitter &emitter, const Target &target,
                           const Node &argument);
  /// Makes room for `box` of a stage's result, laid out for the stage's loops.
  /// Inside a GPU's `block`, each of its current teams gets its own.
  static Buffer allocate(Emitter &emitter, const Plan &whole, unsigned id,
                         const Box &box, ThreadBlock *block);

  mlir::Value flat() const { return memory; }
  /// How many elements are interleaved.
  int64_t group() const { return panels ? panels->group : 1; }
  /// Whether each thread has a copy of its own.
  bool isPrivate() const;
  /// On a GPU: the power of two, up to 16, that an element's address in bytes
  /// is known to be a multiple of.
  int64_t alignmentAt(const IndexSpace &space, const Index &address) const;

  /// The distance of an element from the buffer's start, in elements.
  Index address(IndexSpace &space, const Point &point) const;

  /// A scalar if all lanes of `point` agree, and a vector otherwise.
  mlir::Value load(Emitter &emitter, const Point &point) const;
  void store(Emitter &emitter, const Point &point, mlir::Value value) const;
  void prefetch(Emitter &emitter, const Index &address) const;

private:
  void place(Emitter &emitter, const StagePlan &plan, Dim size,
             ThreadBlock *block);
  llvm::MaybeAlign vectorAlignment(IndexSpace &space,
                                   const Index &address) const;
  mlir::Value flipSign(Emitter &emitter, mlir::Value bytes) const;

  /// Flat. It holds a byte for each `i1`, since a vector of them is packed.
  mlir::Value memory;
  mlir::Type elementType;
  /// How signed bytes are stored if they are a dot product's left factors.
  enum Form : uint8_t { Plain, Unsigned, Widened } form = Plain;
  /// Of `memory`, in bytes, where accesses must state theirs.
  std::optional<int64_t> alignment;
  /// Where in `memory` the element at `origin` is.
  Index start;
  Point origin;
  Shape strides;
  std::optional<Panels> panels;
};

} // namespace ingot

#endif // INGOT_LIB_SCHEDULE_CODEGEN_BUFFER_H
