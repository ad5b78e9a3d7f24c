#include "ingot/Driver/Stages.h"

#include "ingot/Conversion/Passes.h"
#include "ingot/Dialect/Ingot/Transforms/Conv/Passes.h"
#include "ingot/Dialect/Ingot/Transforms/Fusion/Passes.h"
#include "ingot/Dialect/Ingot/Transforms/Layout/Passes.h"
#include "ingot/Dialect/Ingot/Transforms/Precision/Passes.h"
#include "ingot/Dialect/Ingot/Transforms/Simplify/Passes.h"
#include "ingot/Dispatch/Passes.h"
#include "ingot/Driver/Passes.h"
#include "ingot/LLVM/Passes.h"
#include "ingot/Memory/Passes.h"
#include "ingot/Schedule/Passes.h"

llvm::ArrayRef<ingot::Stage> ingot::stages() {
  static const Stage table[] = {
      // First, so that later stages see which weights are constant.
      {"simplify", "Fold constants, BatchNorm and pads", buildSimplifyStage},
      // After simplify, so that a weight is rounded once, with its scales in
      // it.
      {"precision", "Insert and cancel casts", buildPrecisionStage},
      // Before conv, whose algorithms read channels last.
      {"layout", "Choose layouts and place transposes", buildLayoutStage},
      // Before fuse, since the algorithm decides what a kernel is built around.
      {"conv", "Rewrite each convolution into an algorithm", buildConvStage},
      // The last stage that sees the whole graph as ops.
      {"fuse", "Group ops into kernels", buildFuseStage},
      // From here on, a kernel is an algorithm over named loops.
      {"linalg", "Make each kernel a function of linalg ops", buildLinalgStage},
      // Before dispatch: strides decide which kernels are equal, and their
      // code.
      {"bufferize", "Give the entry's tensors buffers or views",
       buildBufferizeStage},
      // Once for each distinct kernel.
      {"dispatch", "Find each kernel's entry in the registry",
       buildDispatchStage},
      // Only writes the choice down, so that it can be read and replaced.
      {"schedule", "Choose a schedule for each kernel", buildScheduleStage},
      // After schedule, which sets the width of a panel.
      {"pack", "Rewrite constants as the schedules read them", buildPackStage},
      // Before memory, since schedules create temporaries.
      {"loops", "Apply schedules, or lower to affine loops",
       [](mlir::OpPassManager &pm, const StageOptions &options) {
         // The last moment at which the kernels say what they compute.
         pm.addPass(createRecordManifestPass());
         buildLoopsStage(pm, options);
         // Only now do they say how often they launch.
         pm.addPass(createRecordManifestPass());
       }},
      // All sizes and lifetimes are known now.
      {"memory", "Place every buffer", buildMemoryStage},
      // Last, since it erases the types that the others read.
      {"llvm", "Lower to the LLVM dialect", buildLLVMStage},
  };
  return table;
}
