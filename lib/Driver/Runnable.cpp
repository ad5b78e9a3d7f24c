#include "Runnable.h"

#include "Compilation.h"
#include "Diagnostics.h"
#include "ingot/Driver/Commands.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Signals.h"

using namespace mlir;
namespace fs = llvm::sys::fs;

namespace ingot {

static FailureOr<Runnable> load(StringRef path,
                                std::vector<KernelCall> kernels) {
  llvm::Expected<LoadedModel> model = LoadedModel::load(path);
  if (!model)
    return refuse(model.takeError());
  return Runnable{std::move(*model), std::move(kernels)};
}

FailureOr<Runnable> Runnable::open(const Options &options) {
  if (isArtifact(options.model))
    return load(options.model, {});

  Compilation compilation(options);
  if (failed(compilation.load()))
    return failure();
  return finish(compilation);
}

FailureOr<Runnable> Runnable::finish(Compilation &compilation) {
  if (failed(compilation.runAllStages()))
    return failure();
  FailureOr<Manifest> manifest = Manifest::of(compilation.getModule());
  if (failed(manifest))
    return failure();

  SmallString<128> folder;
  if (std::error_code code = fs::createUniqueDirectory("ingot", folder))
    return refuse("cannot make a temporary directory: " + code.message() +
                  "; set TMPDIR to one that can be written");
  // The loaded library outlives its file.
  llvm::scope_exit cleanUp(
      [&] { std::ignore = fs::remove_directories(folder); });
  std::string path = (folder + "/model.so").str();
  llvm::sys::RemoveFileOnSignal(path);
  if (failed(compilation.link(ArtifactKind::Shared, path)))
    return failure();
  return load(path, std::move(manifest->kernels));
}

std::string describeType(const TensorSpec &tensor) {
  auto extents =
      llvm::map_range(llvm::seq(tensor.shape.size()),
                      [&](size_t axis) { return tensor.describeExtent(axis); });
  return tensor.elementType + "[" + llvm::join(extents, ", ") + "]";
}

std::string describeValues(ArrayRef<SymbolValue> symbols) {
  auto values = llvm::map_range(symbols, [](const SymbolValue &symbol) {
    return symbol.name + "=" + std::to_string(symbol.value);
  });
  return llvm::join(values, ", ");
}

} // namespace ingot
