// Derives an artifact's lower levels from its best one. They share its kernels
// and its packed weights, and differ in their schedules.

#ifndef INGOT_LIB_DRIVER_RETARGET_H
#define INGOT_LIB_DRIVER_RETARGET_H

#include "ingot/Support/StageOptions.h"
#include "ingot/Target/Target.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace ingot {

/// The last stage whose result all the levels share.
inline constexpr llvm::StringLiteral kLastSharedStage = "pack";

/// Copies a module that has just finished `kLastSharedStage`, and brings the
/// copy to the same point for `target`. Returns null after an error.
mlir::OwningOpRef<mlir::ModuleOp>
retarget(mlir::ModuleOp best, const Target &target, StageOptions options);

/// Fails unless the two, both past `memory`, read one image of the weights.
mlir::LogicalResult checkSharedWeights(mlir::ModuleOp best,
                                       mlir::ModuleOp lower);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_RETARGET_H
