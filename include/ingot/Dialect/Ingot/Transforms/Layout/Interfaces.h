// How an op describes itself to the `layout` stage.

#ifndef INGOT_DIALECT_INGOT_TRANSFORMS_LAYOUT_INTERFACES_H
#define INGOT_DIALECT_INGOT_TRANSFORMS_LAYOUT_INTERFACES_H

#include "mlir/IR/DialectRegistry.h"
#include "mlir/IR/OpDefinition.h"

#include <optional>

namespace ingot {

/// A tensor's axes in the order in which memory holds them, so the permutation
/// of the transpose that gives that form. NCHW as NHWC is [0, 2, 3, 1].
using AxisOrder = llvm::SmallVector<int64_t>;

/// An order for each of an op's ports: its operands, and then its results.
using OpLayout = llvm::SmallVector<AxisOrder, 3>;

} // namespace ingot

#include "ingot/Dialect/Ingot/Transforms/Layout/Interfaces.h.inc"

namespace ingot {

/// Implements LayoutOpInterface for the dialect's own ops.
void registerLayoutModels(mlir::DialectRegistry &registry);

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_TRANSFORMS_LAYOUT_INTERFACES_H
