// Arithmetic on the orders of axes.

#ifndef INGOT_LIB_TRANSFORMS_LAYOUT_ORDERS_H
#define INGOT_LIB_TRANSFORMS_LAYOUT_ORDERS_H

#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Ingot/Transforms/Layout/Interfaces.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace ingot::layout {

AxisOrder identityOrder(size_t rank);

/// `order` with `axis` moved to the end.
AxisOrder withLast(AxisOrder order, int64_t axis);

/// Where in `order` `axis` is.
int64_t positionOf(int64_t axis, llvm::ArrayRef<int64_t> order);

/// `order` without the axes of extent 1. Two orders lay a tensor out alike
/// exactly if this is the same for both.
AxisOrder withoutUnitAxes(llvm::ArrayRef<int64_t> order,
                          llvm::ArrayRef<Dim> shape);

/// Adds the axes below `rank` that `order` lacks, each beside a neighbour, so
/// that NWC with an H added is NHWC.
AxisOrder completeOrder(AxisOrder order, int64_t rank);

mlir::RankedTensorType permuteType(mlir::Type type,
                                   llvm::ArrayRef<int64_t> order);

} // namespace ingot::layout

#endif // INGOT_LIB_TRANSFORMS_LAYOUT_ORDERS_H
