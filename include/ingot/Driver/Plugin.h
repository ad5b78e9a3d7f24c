// A plugin is a shared library that adds ops and kernels to the compiler. It
// defines one constant:
//
//   const ingot::Plugin ingot_plugin = {.initialize = addOpsAndKernels};
//
// docs/plugins.md walks through an example.

#ifndef INGOT_DRIVER_PLUGIN_H
#define INGOT_DRIVER_PLUGIN_H

#include "ingot/Version.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace ingot {

struct Plugin {
  /// Leave this as it is. It is the first field in every version, and a plugin
  /// loads only into the version that it was built against.
  const char *builtAgainst = kBuildVersion;
  /// Optional. Adds ONNX ops, kernel entries, keys and passes. It runs once,
  /// after the built-in ones and those of earlier plugins were added.
  void (*initialize)() = nullptr;
  /// Optional. Adds dialects and interface models, for each new context.
  void (*registerDialects)(mlir::DialectRegistry &) = nullptr;
};

/// Loads and initializes a plugin for the rest of the process, unless it is
/// loaded already. Call it after `registerKernels` and before
/// `registerDialects`, while no other thread compiles.
llvm::Error loadPlugin(llvm::StringRef path);

/// The part of `registerDialects` that the loaded plugins contribute.
void registerPluginDialects(mlir::DialectRegistry &registry);

} // namespace ingot

/// Declared here so that a plugin's definition is exported under this name.
// NOLINTNEXTLINE(readability-identifier-naming): a C symbol
extern "C" [[gnu::visibility("default")]] const ingot::Plugin ingot_plugin;

#endif // INGOT_DRIVER_PLUGIN_H
