#include "Guard.h"

#include "Diagnostics.h"
#include "ingot/Driver/Faults.h"
#include "ingot/Support/Blame.h"
#include "ingot/Support/Location.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace ingot {

static bool isError(const Diagnostic &diagnostic) {
  return diagnostic.getSeverity() == DiagnosticSeverity::Error;
}

static std::string describe(const Diagnostic &diagnostic) {
  std::vector<std::string> nodes = nodeNames(diagnostic.getLocation());
  return (nodes.empty() ? "" : "node '" + nodes.front() + "': ") +
         diagnostic.str();
}

Guard::Guard(MLIRContext &context, bool isUsersIr)
    : context(context),
      keeper(&context, [this, isUsersIr](Diagnostic &diagnostic) {
        if (!isRunning || isUsersIr || !isError(diagnostic) ||
            isRefusal(diagnostic))
          return failure();
        if (!fault)
          fault = describe(diagnostic);
        return success();
      }) {}

LogicalResult Guard::run(function_ref<LogicalResult()> work) {
  llvm::SaveAndRestore running(isRunning, true);
  fault.reset();
  bool hasSpoken = false, hasRefused = false;
  // The newest handler sees everything.
  ScopedDiagnosticHandler listener(&context, [&](Diagnostic &diagnostic) {
    hasSpoken |= isError(diagnostic);
    hasRefused |= isRefusal(diagnostic);
    return failure();
  });
  size_t refusals = countRefusals();
  if (succeeded(work()))
    return success();
  // Other errors may follow from a refusal.
  if (hasRefused || countRefusals() != refusals)
    return failure();
  if (!hasSpoken)
    stopForBug({"it failed without saying why"});
  if (fault)
    stopForBug({*fault});
  return failure();
}

} // namespace ingot
