#ifndef INGOT_LIB_DRIVER_OPTIMIZE_H
#define INGOT_LIB_DRIVER_OPTIMIZE_H

#include "ingot/Target/Target.h"
#include "llvm/Support/CodeGen.h"

namespace llvm {
class Function;
class Module;
class TargetMachine;
} // namespace llvm

namespace ingot {

inline constexpr auto kCodeGenLevel = llvm::CodeGenOptLevel::Default;

/// Lets `function` use all of the target's features and its whole vectors.
void setTargetAttributes(llvm::Function &function, const Target &target);

/// Runs LLVM's middle end, or the little of it that kernels need.
void optimize(llvm::Module &module, llvm::TargetMachine &machine);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_OPTIMIZE_H
