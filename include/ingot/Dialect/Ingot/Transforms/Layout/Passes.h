#ifndef INGOT_DIALECT_INGOT_TRANSFORMS_LAYOUT_PASSES_H
#define INGOT_DIALECT_INGOT_TRANSFORMS_LAYOUT_PASSES_H

#include "ingot/Support/StageOptions.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace ingot {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "ingot/Dialect/Ingot/Transforms/Layout/Passes.h.inc"

void buildLayoutStage(mlir::OpPassManager &pm, const StageOptions &options);

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_TRANSFORMS_LAYOUT_PASSES_H
