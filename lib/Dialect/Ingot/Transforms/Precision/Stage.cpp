#include "ingot/Dialect/Ingot/Transforms/Precision/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

void ingot::buildPrecisionStage(OpPassManager &pm,
                                const StageOptions &options) {
  // At -O0 too, so that the reference path rounds what the fast one rounds.
  if (options.precision != "f32")
    pm.addPass(createAutocastPass({.precision = options.precision}));
  if (options.optLevel != 0)
    pm.addNestedPass<func::FuncOp>(createWidenActivationsPass());
}
