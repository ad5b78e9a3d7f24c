#include "ingot/Dialect/Ingot/Transforms/Simplify/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

void ingot::buildSimplifyStage(OpPassManager &pm, const StageOptions &options) {
  if (options.optLevel == 0)
    return;
  // The folds below count users, so dead and repeated ops go first.
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createCSEPass());
  pm.addNestedPass<func::FuncOp>(createFoldPadsPass());
  pm.addNestedPass<func::FuncOp>(createFoldScalesPass());
  // Once, since it compiles and runs code.
  pm.addPass(createFoldConstantsPass());
  pm.addNestedPass<func::FuncOp>(createFindSlicesPass());
  // Some of the constants are splats, or equal.
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createCSEPass());
}
