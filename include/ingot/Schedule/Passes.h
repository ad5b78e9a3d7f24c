#ifndef INGOT_SCHEDULE_PASSES_H
#define INGOT_SCHEDULE_PASSES_H

#include "ingot/Support/StageOptions.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

namespace ingot {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "ingot/Schedule/Passes.h.inc"

void buildPackStage(mlir::OpPassManager &manager, const StageOptions &options);

} // namespace ingot

#endif // INGOT_SCHEDULE_PASSES_H
