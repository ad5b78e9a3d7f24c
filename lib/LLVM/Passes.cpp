#include "ingot/LLVM/Passes.h"

#include "ShortenBlocks.h"
#include "ingot/NVVM/Passes.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/MathToFuncs/MathToFuncs.h"
#include "mlir/Conversion/NVVMToLLVM/NVVMToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

/// Folds the buffers' descriptors away. Merging blocks would undo unrolling.
static void addCleanUp(OpPassManager &pm) {
  pm.addNestedPass<LLVM::LLVMFuncOp>(createCanonicalizerPass(
      GreedyRewriteConfig()
          .setUseTopDownTraversal()
          .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled)));
}

/// None of these does anything on a CPU.
static void addDevicePasses(OpPassManager &pm) {
  // Before outlining, which then passes the status to the launches that use it.
  pm.addPass(ingot::createLowerDeviceAssertsPass());
  pm.addPass(ingot::createOutlineLaunchesPass());
  pm.addPass(ingot::createLowerLaunchesPass());
  OpPassManager &device = pm.nest<gpu::GPUModuleOp>();
  device.addNestedPass<gpu::GPUFuncOp>(ingot::createHoistAllocasPass());
  device.addNestedPass<gpu::GPUFuncOp>(createSCFToControlFlowPass());
  device.addPass(ingot::createConvertToNVVMPass());
  // For the instructions that LLVM has no intrinsic for.
  device.addPass(createConvertNVVMToLLVMPass());
  addCleanUp(device);
}

void ingot::buildLLVMStage(OpPassManager &pm, const StageOptions &) {
  // First, so that a task makes the constants of an expansion for itself.
  pm.addNestedPass<func::FuncOp>(createExpandMathPass());
  pm.addNestedPass<func::FuncOp>(createLowerAffinePass());
  // Before any buffer becomes a pointer.
  pm.addPass(createStrideEmptyBuffersPass());
  // While the entry still knows the shapes of its outputs.
  pm.addPass(createBuildPlanPass());
  pm.addPass(createPassPointersPass());
  // Before the passes that need the context.
  pm.addPass(createBindEntryPass());
  pm.addPass(createLowerHostOpsPass());
  // Before outlining, so that the host makes them.
  pm.addPass(createLowerDrawsPass());
  // While an extent is one op, which a launch takes as a parameter.
  addDevicePasses(pm);
  // Before outlining, which then passes the symbols' values to the tasks.
  pm.addPass(createLowerDimsPass());
  // Before outlining, which then passes the context to the tasks that use it.
  pm.addPass(createLowerAssertsPass());
  pm.addPass(createOutlineTasksPass());
  // After outlining, so that each thread has a stack buffer of its own.
  pm.addNestedPass<func::FuncOp>(createHoistAllocasPass());
  pm.addNestedPass<func::FuncOp>(createShortenBlocksPass());
  pm.addNestedPass<func::FuncOp>(createSCFToControlFlowPass());
  pm.addNestedPass<func::FuncOp>(createReturnOnFailurePass());
  // Integer powers are in neither the instruction set nor the C library.
  pm.addPass(createConvertMathToFuncs());
  pm.addPass(createConvertToLLVMPass());
  addCleanUp(pm);
}
