// Checks that the ops' shape inference and verifiers share. Each reports at
// `loc`, if there is one, and extents agree only if they are the same Dim.
// Bounds that depend on the run are for the module's constraints to ensure.

#ifndef INGOT_LIB_DIALECT_INGOT_IR_INFERENCE_H
#define INGOT_LIB_DIALECT_INGOT_IR_INFERENCE_H

#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Value.h"

#include <optional>

namespace ingot {

using OptionalLoc = std::optional<mlir::Location>;

inline mlir::RankedTensorType typeOf(mlir::Value tensor) {
  return mlir::cast<mlir::RankedTensorType>(tensor.getType());
}

/// `like`'s elements in another shape.
inline mlir::RankedTensorType withShape(mlir::ShapedType like,
                                        llvm::ArrayRef<Dim> shape) {
  return tensorType(shape, like.getElementType());
}

/// Whether `dim` can be shown to be below 0 in every run.
inline bool isNegative(Dim dim) { return (-1 - dim).isNonNegative(); }

/// The extent that `a` and `b` broadcast to, if they do.
std::optional<Dim> broadcastExtent(Dim a, Dim b);

/// Checks that the attribute `name` has `count` entries.
mlir::LogicalResult checkCount(OptionalLoc loc, llvm::StringRef name,
                               size_t size, int64_t count);

/// Checks as well that each is at least `minimum`, and fits 32 bits, so that
/// sums and products of them do not overflow.
mlir::LogicalResult checkEntries(OptionalLoc loc, llvm::StringRef name,
                                 llvm::ArrayRef<int64_t> values, int64_t count,
                                 int64_t minimum);

mlir::LogicalResult checkAxis(OptionalLoc loc, int64_t axis, int64_t rank);

mlir::LogicalResult checkSameElementType(OptionalLoc loc, mlir::ShapedType a,
                                         mlir::ShapedType b);

/// The element type of a sum of the products of `a`'s and `b`'s elements.
mlir::FailureOr<mlir::Type> productType(OptionalLoc loc, mlir::ShapedType a,
                                        mlir::ShapedType b,
                                        mlir::TypeAttr accumulator, bool tf32);

/// Checks that `from` has the rank of `to`, and on each axis its extent or 1.
mlir::LogicalResult checkBroadcast(OptionalLoc loc, mlir::ShapedType from,
                                   mlir::ShapedType to);

/// A sliding window, with an entry for each axis that it slides along.
struct Window {
  llvm::ArrayRef<int64_t> extents, strides, dilations, low, high;

  template <typename Op>
  static Window of(Op op, llvm::ArrayRef<int64_t> extents) {
    return {extents, op.getStrides(), op.getDilations(), op.getLow(),
            op.getHigh()};
  }

  /// How many positions it takes along each axis of `input`.
  mlir::FailureOr<Shape> positions(OptionalLoc loc,
                                   llvm::ArrayRef<Dim> input) const;
};

} // namespace ingot

#endif // INGOT_LIB_DIALECT_INGOT_IR_INFERENCE_H
