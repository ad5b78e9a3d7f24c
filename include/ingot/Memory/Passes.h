#ifndef INGOT_MEMORY_PASSES_H
#define INGOT_MEMORY_PASSES_H

#include "ingot/Support/StageOptions.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace ingot {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "ingot/Memory/Passes.h.inc"

void buildBufferizeStage(mlir::OpPassManager &pm, const StageOptions &options);
void buildMemoryStage(mlir::OpPassManager &pm, const StageOptions &options);

} // namespace ingot

#endif // INGOT_MEMORY_PASSES_H
