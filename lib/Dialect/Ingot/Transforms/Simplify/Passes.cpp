#include "ingot/Dialect/Ingot/Transforms/Simplify/Passes.h"

#include "ingot/Dialect/Ingot/Transforms/Quantization/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

void ingot::buildSimplifyStage(OpPassManager &pm, const StageOptions &options) {
  if (options.optLevel == 0)
    return;
  addQuantizationPasses(pm);
  // The folds below count users, so dead and repeated ops go first.
  pm.addPass(createMergeConstantsPass());
  pm.addPass(createCanonicalizerPass());
  pm.addNestedPass<func::FuncOp>(createUnflattenMatmulsPass());
  pm.addPass(createCSEPass());
  pm.addNestedPass<func::FuncOp>(createFoldPadsPass());
  pm.addNestedPass<func::FuncOp>(createFoldScalesPass());
  // After the scales, which cannot move through the slices that this leaves.
  pm.addNestedPass<func::FuncOp>(createMergeMatmulsPass());
  pm.addNestedPass<func::FuncOp>(createShortenViewsPass());
  // Once, since it compiles and runs code.
  pm.addPass(createFoldConstantsPass());
  pm.addNestedPass<func::FuncOp>(createFindSlicesPass());
  pm.addNestedPass<func::FuncOp>(createFoldPositionsPass());
  // Some of the constants are splats, or equal.
  pm.addPass(createMergeConstantsPass());
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createCSEPass());
}
