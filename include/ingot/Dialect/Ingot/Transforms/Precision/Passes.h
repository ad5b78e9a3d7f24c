#ifndef INGOT_DIALECT_INGOT_TRANSFORMS_PRECISION_PASSES_H
#define INGOT_DIALECT_INGOT_TRANSFORMS_PRECISION_PASSES_H

#include "ingot/Support/StageOptions.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace ingot {

class KernelRegistry;

/// On the module: the `--precision` that it was given, unless that was f32.
inline constexpr llvm::StringLiteral kPrecisionAttr = "ingot.precision";

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "ingot/Dialect/Ingot/Transforms/Precision/Passes.h.inc"

/// Registers the autocast entries of the dialect's own ops.
void registerAutocastEntries(KernelRegistry &registry);

void buildPrecisionStage(mlir::OpPassManager &pm, const StageOptions &options);

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_TRANSFORMS_PRECISION_PASSES_H
