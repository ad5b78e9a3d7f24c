#include "Diagnostics.h"

#include "StatusLine.h"
#include "ingot/Support/Location.h"
#include "ingot/Support/Printable.h"
#include "mlir/IR/Diagnostics.h"

#include <atomic>

using namespace mlir;

namespace ingot {

static std::atomic<size_t> refusals;

size_t countRefusals() { return refusals; }

LogicalResult refuse(const Twine &message) {
  ++refusals;
  std::unique_lock hidden = StatusLine::hide();
  llvm::errs() << "error: " << printableLines(message.str()) << "\n";
  return failure();
}

LogicalResult refuse(llvm::Error error) {
  return refuse(toString(std::move(error)));
}

LogicalResult refuseIf(llvm::Error error) {
  return error ? refuse(std::move(error)) : success();
}

static StringRef label(DiagnosticSeverity severity) {
  switch (severity) {
  case DiagnosticSeverity::Error:
    return "error";
  case DiagnosticSeverity::Warning:
    return "warning";
  case DiagnosticSeverity::Note:
  case DiagnosticSeverity::Remark:
    return "note";
  }
  llvm_unreachable("unknown severity");
}

/// The file, and the place in it unless the message starts by naming that.
static std::string place(StringRef path, Location loc, StringRef message) {
  // A line of another file, such as the schedules, has no column.
  if (auto line = dyn_cast<FileLineColLoc>(loc); line && !line.getColumn())
    return line.getFilename().str() +
           (line.getLine() ? ":" + std::to_string(line.getLine()) : "");
  std::string text = path.str();
  auto position = loc->findInstanceOf<FileLineColLoc>();
  if (position && position.getFilename() == path && position.getLine())
    text += ":" + std::to_string(position.getLine()) + ":" +
            std::to_string(position.getColumn());
  std::vector<std::string> nodes = nodeNames(loc);
  if (!nodes.empty() && !message.starts_with("node "))
    text += ": node '" + nodes.front() + "'";
  return text;
}

void printDiagnostics(MLIRContext &context, StringRef path) {
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler([path = path.str()](
                                              Diagnostic &diagnostic) {
    std::string message = diagnostic.str();
    std::unique_lock hidden = StatusLine::hide();
    llvm::errs() << label(diagnostic.getSeverity()) << ": "
                 << printable(place(path, diagnostic.getLocation(), message))
                 << ": " << printableLines(message) << "\n";
    for (Diagnostic &note : diagnostic.getNotes())
      llvm::errs() << "note: " << printableLines(note.str()) << "\n";
  });
}

} // namespace ingot
