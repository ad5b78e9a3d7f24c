// From a module in the LLVM dialect to machine code for the module's target.

#ifndef INGOT_LIB_DRIVER_CODEGEN_H
#define INGOT_LIB_DRIVER_CODEGEN_H

#include "mlir/IR/BuiltinOps.h"

#include <string>
#include <vector>

namespace ingot {

/// Position-independent ELF objects that together hold the module. They are
/// compiled in parallel, and do not depend on the number of cores. Every symbol
/// that they define ends in `suffix`, so that several modules can be linked.
/// `onObject` is told of each that is finished, by one thread at a time.
mlir::FailureOr<std::vector<std::string>> generateObjects(
    mlir::ModuleOp module, llvm::StringRef suffix = "",
    llvm::function_ref<void(size_t done, size_t total)> onObject = {});

/// The same code as text: optimised LLVM IR, or assembly.
mlir::FailureOr<std::string> generateLlvmIr(mlir::ModuleOp module);
mlir::FailureOr<std::string> generateAssembly(mlir::ModuleOp module);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_CODEGEN_H
