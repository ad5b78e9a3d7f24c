// A model is refused with a reason, or gives a module that verifies, both as it
// is imported and after `simplify`. A file that starts with '<' is read as
// ONNX's text, so that findings can be legible.

#include "Support.h"
#include "ingot/Driver/Pipelines.h"
#include "ingot/Import/Import.h"
#include "ingot/Support/Blame.h"
#include "ingot/Support/Constant.h"
#include "mlir/IR/Diagnostics.h"

using namespace mlir;

namespace ingot::fuzz {

/// A context is slow to make, but never frees an attribute.
static MLIRContext &recentContext() {
  constexpr unsigned kModelsInAContext = 256;
  static std::unique_ptr<MLIRContext> context;
  static unsigned uses = 0;
  if (uses++ % kModelsInAContext == 0)
    context = makeContext();
  return *context;
}

void test(StringRef input) {
  // For a tensor whose data is external.
  static const std::string weights =
      saveScratch("weights", std::string(4096, '\1'));
  std::string path = saveScratch(
      input.starts_with("<") ? "model.onnxtxt" : "model.onnx", input);

  MLIRContext &context = recentContext();
  bool hasRefused = false;
  std::string messages;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    hasRefused |= isRefusal(diagnostic);
    messages += "\n" + diagnostic.str();
    return success();
  });

  OwningOpRef<ModuleOp> module = importOnnx(path, {}, context);
  bool isAccepted =
      module && succeeded(runStage(*module, stages().front(), {}));
  require(isAccepted || hasRefused, "only a refusal stops a model" + messages);
  if (module)
    (void)releaseDeadConstants(*module, [&] {
      module->getBody()->clear();
      return success();
    });
}

} // namespace ingot::fuzz
