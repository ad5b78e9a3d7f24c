// Finds the ops that need not run at all, since every load of their result can
// compute it on the way.

#ifndef INGOT_LIB_TRANSFORMS_FUSION_ABSORPTION_H
#define INGOT_LIB_TRANSFORMS_FUSION_ABSORPTION_H

#include "mlir/IR/Block.h"
#include "llvm/ADT/DenseSet.h"

namespace ingot::fusion {

/// The movements, views and cheap maps of `block` that all their users can
/// absorb. `attention` holds the ops that make up attention kernels.
/// Chains of them are short, so copying one into each user stays linear.
llvm::DenseSet<mlir::Operation *>
findAbsorbable(mlir::Block &block,
               const llvm::DenseSet<mlir::Operation *> &attention);

} // namespace ingot::fusion

#endif // INGOT_LIB_TRANSFORMS_FUSION_ABSORPTION_H
