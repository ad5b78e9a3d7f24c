// How the `ingot` program reports what is wrong: one line, and never any IR.

#ifndef INGOT_LIB_DRIVER_DIAGNOSTICS_H
#define INGOT_LIB_DRIVER_DIAGNOSTICS_H

#include "mlir/IR/MLIRContext.h"
#include "llvm/Support/Error.h"

namespace ingot {

/// Prints `error: MESSAGE`, and returns failure.
mlir::LogicalResult refuse(const llvm::Twine &message);
mlir::LogicalResult refuse(llvm::Error error);

/// As `refuse`, but succeeds if there is no error.
mlir::LogicalResult refuseIf(llvm::Error error);

/// How often `refuse` has been called.
size_t countRefusals();

/// Makes `context` print its diagnostics as `error: PATH: node 'N': MESSAGE`.
void printDiagnostics(mlir::MLIRContext &context, llvm::StringRef path);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_DIAGNOSTICS_H
