#ifndef INGOT_DISPATCH_PASSES_H
#define INGOT_DISPATCH_PASSES_H

#include "ingot/Support/StageOptions.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace ingot {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "ingot/Dispatch/Passes.h.inc"

void buildDispatchStage(mlir::OpPassManager &pm, const StageOptions &options);
void buildScheduleStage(mlir::OpPassManager &pm, const StageOptions &options);

} // namespace ingot

#endif // INGOT_DISPATCH_PASSES_H
