// Whose fault an error is. While `ingot` compiles an ONNX model, a plain
// `emitError` is reported as a bug in Ingot, since the importer has accepted
// the model by then. What a user can cause goes through `emitRefusal`.

#ifndef INGOT_SUPPORT_BLAME_H
#define INGOT_SUPPORT_BLAME_H

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/Error.h"

namespace ingot {

/// As `emitError`, for a model, an option or a file that has to change.
mlir::InFlightDiagnostic emitRefusal(mlir::Location loc,
                                     const llvm::Twine &message = {});

bool isRefusal(mlir::Diagnostic &diagnostic);

/// Whether a library's message says that the disk, the memory or the threads
/// ran out, which is nobody's bug.
bool tellsOfShortage(llvm::StringRef message);

/// An llvm::Error is a refusal, unless it is one of these.
struct InternalError : llvm::ErrorInfo<InternalError, llvm::StringError> {
  explicit InternalError(const llvm::Twine &message)
      : ErrorInfo(message, llvm::inconvertibleErrorCode()) {}
  static char ID; // NOLINT(readability-identifier-naming): LLVM looks it up
};

} // namespace ingot

#endif // INGOT_SUPPORT_BLAME_H
