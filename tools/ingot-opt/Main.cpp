#include "ingot/Driver/Plugin.h"
#include "ingot/Driver/Registration.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/PrettyStackTrace.h"

using namespace llvm;

static constexpr StringRef kPluginFlag = "load-plugin";

/// Runs ahead of the parser, since a plugin's passes are flags themselves.
static Error loadPlugins(ArrayRef<char *> words) {
  while (!words.empty()) {
    StringRef word = words.consume_front();
    if (word == "--")
      break;
    auto [name, path] = word.split('=');
    if (!name.starts_with("-") || name.ltrim('-') != kPluginFlag)
      continue;
    if (name == word) {
      // The parser reports the missing value.
      if (words.empty())
        break;
      path = words.consume_front();
    }
    if (Error error = ingot::loadPlugin(path))
      return error;
  }
  return Error::success();
}

int main(int argc, char **argv) {
  static cl::list<std::string> plugins(
      kPluginFlag, cl::desc("Load an Ingot plugin"), cl::value_desc("library"));
  static cl::extrahelp example(
      "\nEach stage is the pipeline --ingot-STAGE, and 'ingot compile' carries "
      "on from any.\n\nexample:\n"
      "  ingot compile m.onnx --stop-after simplify -o a.mlir\n"
      "  ingot-opt a.mlir --ingot-precision --ingot-layout "
      "--mlir-print-debuginfo -o b.mlir\n");
  setBugReportMsg("This is a bug in Ingot, unless the passes ran on IR of "
                  "another stage. Please report it, with the input and the "
                  "lines below.\n");
  ingot::registerPasses();
  ingot::registerKernels();
  if (Error error = loadPlugins(ArrayRef(argv, argc).drop_front())) {
    errs() << "error: " << toString(std::move(error)) << "\n";
    return EXIT_FAILURE;
  }
  mlir::DialectRegistry registry;
  ingot::registerDialects(registry);
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "Ingot's optimiser driver\n", registry));
}
