#ifndef INGOT_LIB_DRIVER_RUNNABLE_H
#define INGOT_LIB_DRIVER_RUNNABLE_H

#include "Manifest.h"
#include "ingot/Driver/Options.h"
#include "ingot/Link/Loader.h"

namespace ingot {

class Compilation;

/// A loaded artifact, which is the one way that a model runs.
struct Runnable {
  LoadedModel model;
  /// Indexed like the artifact's kernels. Empty unless it was compiled here.
  std::vector<KernelCall> kernels;
  /// The model's external data, if it was compiled here.
  std::vector<std::string> dataFiles;

  /// Loads `options.model`, and compiles it first unless it is an artifact.
  static mlir::FailureOr<Runnable> open(const Options &options);
  /// Takes a loaded model through the stages that are left, and loads it.
  static mlir::FailureOr<Runnable> finish(Compilation &compilation);
};

/// Such as "float32[batch, 3, 224, 224]".
std::string describeType(const TensorSpec &tensor);

/// Such as "batch=1, seq=128".
std::string describeValues(llvm::ArrayRef<SymbolValue> symbols);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_RUNNABLE_H
