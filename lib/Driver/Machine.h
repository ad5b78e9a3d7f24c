// LLVM's code generator, for a CPU or a GPU.

#ifndef INGOT_LIB_DRIVER_MACHINE_H
#define INGOT_LIB_DRIVER_MACHINE_H

#include "mlir/IR/Operation.h"
#include "llvm/Target/TargetMachine.h"

namespace ingot {

/// A machine serves one thread.
std::unique_ptr<llvm::TargetMachine> makeMachine(llvm::StringRef triple,
                                                 llvm::StringRef cpu,
                                                 llvm::StringRef features);

/// Translates a module in the LLVM dialect, but not those that are nested in
/// it. Returns null after an error.
std::unique_ptr<llvm::Module> translateFor(const llvm::TargetMachine &machine,
                                           mlir::Operation *module,
                                           llvm::LLVMContext &context);

/// Both optimise `code` first.
std::string emitCode(llvm::Module &code, llvm::TargetMachine &machine,
                     llvm::CodeGenFileType type);
std::string printOptimized(llvm::Module &code, llvm::TargetMachine &machine);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_MACHINE_H
