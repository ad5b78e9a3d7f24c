#include "ingot/Conversion/Passes.h"

#include "Ops/Families.h"
#include "ingot/Schedule/Passes.h"
#include "mlir/Dialect/Arith/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Linalg/Transforms/SubsetInsertionOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/IR/TensorInferTypeOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/Transforms/BufferizableOpInterfaceImpl.h"

#include "ingot/Conversion/LinalgLowering.cpp.inc"

using namespace mlir;

void ingot::registerConversionInterfaces(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, IngotDialect *) {
    attachColumnLowerings(*context);
    attachContractionLowerings(*context);
    attachElementwiseLowerings(*context);
    attachIndexingLowerings(*context);
    attachReductionLowerings(*context);
    attachShapeLowerings(*context);
    attachWinogradLowerings(*context);
  });
  arith::registerBufferizableOpInterfaceExternalModels(registry);
  linalg::registerBufferizableOpInterfaceExternalModels(registry);
  linalg::registerSubsetOpInterfaceExternalModels(registry);
  tensor::registerBufferizableOpInterfaceExternalModels(registry);
  tensor::registerInferTypeOpInterfaceExternalModels(registry);
}

void ingot::buildLinalgStage(OpPassManager &pm, const StageOptions &) {
  pm.addPass(createKernelsToLinalgPass());
}

void ingot::buildLoopsStage(OpPassManager &pm, const StageOptions &) {
  pm.addPass(createMarkAlignmentPass());
  pm.addNestedPass<func::FuncOp>(createApplySchedulesPass());
  pm.addNestedPass<func::FuncOp>(createLowerRoutinesPass());
  // Last, since it takes whatever no schedule did.
  pm.addPass(createAffineLoopsPass());
}
