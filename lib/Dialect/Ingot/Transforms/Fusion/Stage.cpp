#include "ingot/Dialect/Ingot/Transforms/Fusion/Passes.h"

#include "ingot/Dialect/Ingot/Transforms/Quantization/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

void ingot::buildFuseStage(OpPassManager &pm, const StageOptions &options) {
  pm.addPass(createPackWeightsPass());
  OpPassManager &function = pm.nest<func::FuncOp>();
  if (options.optLevel == 0) {
    function.addPass(createFormKernelsPass({.maxOps = 1}));
    return;
  }
  function.addPass(createNarrowMapsPass());
  // A map cannot join its producer across a reshape.
  function.addPass(createSinkReshapesPass());
  function.addPass(createFormKernelsPass());
  function.addPass(createSinkTransposesPass());
}
