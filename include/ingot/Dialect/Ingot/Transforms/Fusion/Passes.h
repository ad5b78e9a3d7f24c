#ifndef INGOT_DIALECT_INGOT_TRANSFORMS_FUSION_PASSES_H
#define INGOT_DIALECT_INGOT_TRANSFORMS_FUSION_PASSES_H

#include "ingot/Support/StageOptions.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace ingot {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "ingot/Dialect/Ingot/Transforms/Fusion/Passes.h.inc"

/// Afterwards a function holds only kernels, constants, reshapes, concats
/// and the steps of the host: binds, branches and loops.
void buildFuseStage(mlir::OpPassManager &pm, const StageOptions &options);

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_TRANSFORMS_FUSION_PASSES_H
