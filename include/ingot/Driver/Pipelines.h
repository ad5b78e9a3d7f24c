// Stages as pass pipelines, which `ingot compile` and `ingot-opt` share.

#ifndef INGOT_DRIVER_PIPELINES_H
#define INGOT_DRIVER_PIPELINES_H

#include "ingot/Driver/Stages.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "llvm/Support/Error.h"

namespace ingot {

/// On the module: the last stage that it went through.
inline constexpr llvm::StringLiteral kStageAttr = "ingot.stage";
/// What comes before all of `stages()`, and what no `kStageAttr` means.
inline constexpr llvm::StringLiteral kImportStage = "import";

llvm::StringRef lastStageOf(mlir::ModuleOp module);

/// How many of `stages()` are done once the one called `name` is.
llvm::Expected<size_t> countStagesThrough(llvm::StringRef name);

/// Refuses a value that its option does not take.
llvm::Error checkStageOptions(const StageOptions &options);

/// Runs the stage's passes, records it on the module, and verifies the result.
mlir::LogicalResult
runStage(mlir::ModuleOp module, const Stage &stage, const StageOptions &options,
         std::unique_ptr<mlir::PassInstrumentation> watcher = nullptr);

/// Registers each stage as the pipeline `ingot-NAME`.
void registerStagePipelines();

} // namespace ingot

#endif // INGOT_DRIVER_PIPELINES_H
