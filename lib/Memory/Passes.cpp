#include "ingot/Memory/Passes.h"

using namespace mlir;

void ingot::buildBufferizeStage(OpPassManager &pm, const StageOptions &) {
  pm.addPass(createBufferizeEntryPass());
  // Only now are the strides known, which are part of a kernel's code.
  pm.addPass(createMergeKernelsPass());
}

void ingot::buildMemoryStage(OpPassManager &pm, const StageOptions &) {
  // First, since the arena takes every buffer that is left.
  pm.addPass(createPlaceScratchPass());
  pm.addPass(createPlanArenaPass());
  pm.addPass(createPlaceWeightsPass());
}
