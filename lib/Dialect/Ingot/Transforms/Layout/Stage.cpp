#include "ingot/Dialect/Ingot/Transforms/Layout/Passes.h"

#include "Explain.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

void ingot::buildLayoutStage(OpPassManager &pm, const StageOptions &options) {
  // First, so that its transposes can cancel like any others.
  if (options.ioLayout == "nhwc")
    pm.addPass(createChannelsLastIoPass());
  if (options.optLevel == 0 || options.layout == "nchw")
    pm.addNestedPass<func::FuncOp>(layout::createNoteKeptTransposesPass(
        options.optLevel == 0 ? "-O0" : "--layout nchw"));
  if (options.optLevel == 0)
    return;
  if (options.layout != "nchw")
    pm.addNestedPass<func::FuncOp>(
        createAssignLayoutsPass({.avoidSlow = options.layout == "nhwc"}));
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createCSEPass());
}
