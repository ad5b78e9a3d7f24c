#include "ingot/Support/Blame.h"

#include <cerrno>
#include <cstring>

using namespace mlir;

namespace ingot {

char InternalError::ID;

static constexpr StringLiteral kRefusalMark = "ingot.refusal";

InFlightDiagnostic emitRefusal(Location loc, const Twine &message) {
  InFlightDiagnostic error = emitError(loc, message);
  error.getUnderlyingDiagnostic()->getMetadata().emplace_back(kRefusalMark);
  return error;
}

bool isRefusal(Diagnostic &diagnostic) {
  return llvm::any_of(diagnostic.getMetadata(), [](DiagnosticArgument &mark) {
    return mark.getKind() ==
               DiagnosticArgument::DiagnosticArgumentKind::String &&
           mark.getAsString() == kRefusalMark;
  });
}

bool tellsOfShortage(StringRef message) {
  return llvm::any_of(
      ArrayRef{ENOSPC, EDQUOT, EFBIG, ENOMEM, EAGAIN, EMFILE, ENFILE},
      [&](int code) { return message.contains(strerror(code)); });
}

} // namespace ingot
