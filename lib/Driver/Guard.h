#ifndef INGOT_LIB_DRIVER_GUARD_H
#define INGOT_LIB_DRIVER_GUARD_H

#include "mlir/IR/Diagnostics.h"

namespace ingot {

/// Sorts the errors of a context into refusals, which are printed, and bugs.
/// Those that a later handler takes are neither: it expects some to fail.
class Guard {
public:
  /// If the IR came from a user, any pass may find fault with it.
  Guard(mlir::MLIRContext &context, bool isUsersIr);
  Guard(const Guard &) = delete;

  /// Ends the process as a crash does, if `work` fails but refuses nothing.
  mlir::LogicalResult run(llvm::function_ref<mlir::LogicalResult()> work);

private:
  mlir::MLIRContext &context;
  bool isRunning = false;
  /// The first error that is not a refusal.
  std::optional<std::string> fault;
  mlir::ScopedDiagnosticHandler keeper;
};

} // namespace ingot

#endif // INGOT_LIB_DRIVER_GUARD_H
