// Finds the ops that need not run at all, since every load of their result can
// compute it on the way.

#ifndef INGOT_LIB_TRANSFORMS_FUSION_ABSORPTION_H
#define INGOT_LIB_TRANSFORMS_FUSION_ABSORPTION_H

#include "mlir/IR/Block.h"
#include "llvm/ADT/DenseSet.h"

namespace ingot::fusion {

/// The movements, views and gates of `block` that all their users can absorb.
/// Chains of them are short, so copying one into each user stays linear.
llvm::DenseSet<mlir::Operation *> findAbsorbable(mlir::Block &block);

} // namespace ingot::fusion

#endif // INGOT_LIB_TRANSFORMS_FUSION_ABSORPTION_H
