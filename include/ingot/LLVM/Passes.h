#ifndef INGOT_LLVM_PASSES_H
#define INGOT_LLVM_PASSES_H

#include "ingot/Support/StageOptions.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace ingot {

/// What the entry is called after the `llvm` stage.
inline constexpr llvm::StringLiteral kEntrySymbol = "ingot_entry";
/// Defined by a module that has symbols: checks their values, and works out the
/// sizes of the arena, the scratch and the outputs.
inline constexpr llvm::StringLiteral kPlanSymbol = "ingot_plan";
/// The attribute, in LLVM IR, of a kernel that had `ingot.fallback`.
inline constexpr llvm::StringLiteral kFallbackFunctionAttr = "ingot-fallback";

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "ingot/LLVM/Passes.h.inc"

void buildLLVMStage(mlir::OpPassManager &pm, const StageOptions &options);

} // namespace ingot

#endif // INGOT_LLVM_PASSES_H
