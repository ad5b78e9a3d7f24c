// A matmul sums along its rows in any order, so the axes that a reshape merges
// into those rows need no transpose if the weights are reordered to match:
//
//   matmul(flatten(transpose(x)), W)   ->   matmul(flatten(x), reorder(W))

#ifndef INGOT_LIB_TRANSFORMS_LAYOUT_FLATTEN_H
#define INGOT_LIB_TRANSFORMS_LAYOUT_FLATTEN_H

#include "Orders.h"
#include "llvm/ADT/DenseSet.h"

namespace ingot::layout {

/// Whether `op` is a reshape that merges its last axes into one, and is only
/// multiplied by matrices that `constants` compute.
bool isFlatten(mlir::Operation *op,
               const llvm::DenseSet<mlir::Operation *> &constants);

/// Whether `order` moves only the axes that `flatten` merges.
bool canFoldIntoWeights(mlir::Operation *flatten, const AxisOrder &order);

/// Reorders the weights for an input that is about to arrive in `order`.
void foldIntoWeights(mlir::Operation *flatten, const AxisOrder &order);

} // namespace ingot::layout

#endif // INGOT_LIB_TRANSFORMS_LAYOUT_FLATTEN_H
