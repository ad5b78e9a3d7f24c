#ifndef INGOT_DIALECT_INGOT_TRANSFORMS_SIMPLIFY_PASSES_H
#define INGOT_DIALECT_INGOT_TRANSFORMS_SIMPLIFY_PASSES_H

#include "ingot/Support/StageOptions.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace ingot {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "ingot/Dialect/Ingot/Transforms/Simplify/Passes.h.inc"

/// Tells the dialect's ops how a scale moves through them.
void registerSimplifyInterfaces(mlir::DialectRegistry &registry);

void buildSimplifyStage(mlir::OpPassManager &pm, const StageOptions &options);

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_TRANSFORMS_SIMPLIFY_PASSES_H
