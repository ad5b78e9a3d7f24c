#include "Runnable.h"

#include "Compilation.h"
#include "Diagnostics.h"
#include "ingot/Driver/Commands.h"
#include "ingot/Support/PendingFile.h"
#include "ingot/Support/Printable.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

using namespace mlir;
namespace fs = llvm::sys::fs;

namespace ingot {

/// A refusal starts with `name`, since `path` may be a temporary file.
static FailureOr<Runnable> load(StringRef path, StringRef name,
                                std::vector<KernelCall> kernels,
                                ArrayRef<std::string> dataFiles) {
  llvm::Expected<LoadedModel> model = LoadedModel::load(path);
  if (model)
    return Runnable{std::move(*model), std::move(kernels), dataFiles};
  std::string message = toString(model.takeError());
  StringRef rest = message;
  return rest.consume_front(path) ? refuse(name + rest) : refuse(message);
}

FailureOr<Runnable> Runnable::open(const Options &options) {
  if (isArtifact(options.model))
    return load(options.model, options.model, {}, {});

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

  // It has a name only between being linked and being loaded, which a loaded
  // library outlives.
  SmallString<128> name;
  fs::createUniquePath("ingot-%%%%%%%%%%%%%%%%.so", name,
                       /*MakeAbsolute=*/false);
  SmallString<128> folder;
  llvm::sys::path::system_temp_directory(/*ErasedOnReboot=*/true, folder);
  std::string path = (folder + "/" + name).str();
  if (llvm::errorToBool(PendingFile(path).open()))
    return refuse("cannot make a temporary file in " + folder +
                  "; set TMPDIR to a directory that can be written");
  std::array files = {path, headerPath(path)};
  for (const std::string &file : files)
    llvm::sys::RemoveFileOnSignal(file);
  llvm::scope_exit cleanUp([&] {
    for (const std::string &file : files) {
      std::ignore = fs::remove(file);
      llvm::sys::DontRemoveFileOnSignal(file);
    }
  });
  if (failed(compilation.link(ArtifactKind::Shared, path)))
    return failure();
  return load(path, compilation.getModelPath(), std::move(manifest->kernels),
              compilation.getDataFiles());
}

std::string describeType(const TensorSpec &tensor) {
  auto extents =
      llvm::map_range(llvm::seq(tensor.shape.size()),
                      [&](size_t axis) { return tensor.describeExtent(axis); });
  return tensor.elementType + "[" + printable(llvm::join(extents, ", ")) + "]";
}

std::string describeValues(ArrayRef<SymbolValue> symbols) {
  auto values = llvm::map_range(symbols, [](const SymbolValue &symbol) {
    return symbol.name + "=" + std::to_string(symbol.value);
  });
  return printable(llvm::join(values, ", "));
}

} // namespace ingot
