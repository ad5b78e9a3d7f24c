// Stages as pass pipelines, which `ingot compile` and `ingot-opt` share.

#ifndef INGOT_DRIVER_PIPELINES_H
#define INGOT_DRIVER_PIPELINES_H

#include "ingot/Driver/Stages.h"
#include "llvm/Support/Error.h"

namespace ingot {

/// On the module: the last stage that it went through.
inline constexpr llvm::StringLiteral kStageAttr = "ingot.stage";
/// What comes before all of `stages()`, and what no `kStageAttr` means.
inline constexpr llvm::StringLiteral kImportStage = "import";

/// How many of `stages()` are done once the one called `name` is.
llvm::Expected<size_t> countStagesThrough(llvm::StringRef name);

/// Refuses a value that its option does not take.
llvm::Error checkStageOptions(const StageOptions &options);

/// Adds the stage's passes, and one that records it on the module.
void addStage(mlir::OpPassManager &pm, const Stage &stage,
              const StageOptions &options);

/// Registers each stage as the pipeline `ingot-NAME`.
void registerStagePipelines();

} // namespace ingot

#endif // INGOT_DRIVER_PIPELINES_H
