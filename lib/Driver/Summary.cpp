#include "Summary.h"

#include "KernelWork.h"
#include "Manifest.h"
#include "Table.h"
#include "ingot/Driver/Pipelines.h"
#include "ingot/Memory/MemoryPlan.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace ingot {

static std::string describeBytes(uint64_t bytes) {
  if (bytes < 1000)
    return countOf(static_cast<int64_t>(bytes), "byte");
  double size = static_cast<double>(bytes) / 1000;
  StringRef prefixes = "kMGT";
  while (size >= 999.95 && prefixes.size() > 1) {
    size /= 1000;
    prefixes = prefixes.drop_front();
  }
  return llvm::formatv("{0:F1} {1}B", size, prefixes.front());
}

static std::string describeFile(const std::string &path) {
  llvm::sys::fs::file_status status;
  if (llvm::sys::fs::status(path, status) || !is_regular_file(status))
    return path;
  return path + " (" + describeBytes(status.getSize()) + ")";
}

static std::string describeTarget(ModuleOp module) {
  const Target &target = Target::of(module);
  if (target.gpu || target.name == target.cpu)
    return target.name;
  return target.name + " (" + target.cpu + ")";
}

static std::string describeKernels(ArrayRef<KernelCall> kernels) {
  int64_t fallbacks = 0, transposes = 0;
  for (const KernelCall &call : kernels) {
    fallbacks += call.fallback;
    transposes += call.work == kTransposeWork;
  }
  return llvm::formatv("{0}, with {1} and {2} to plain loops", kernels.size(),
                       countOf(transposes, "transpose"),
                       countOf(fallbacks, "fallback"));
}

LogicalResult printSummary(const Compilation &compilation,
                           ArrayRef<std::string> written) {
  llvm::outs() << llvm::formatv(
      "wrote {0} in {1:F1} s\n",
      llvm::join(llvm::map_to_vector(written, describeFile), ", "),
      compilation.elapsedSeconds());
  if (compilation.finishedStages() <
      llvm::cantFail(countStagesThrough("memory")))
    return success();

  FailureOr<Manifest> manifest = Manifest::of(compilation.getModule());
  FailureOr<MemoryPlan> plan = readMemoryPlan(compilation.getModule());
  if (failed(manifest) || failed(plan))
    return failure();
  SmallVector<std::string> sizes;
  for (const SymbolSpec &symbol : manifest->symbols)
    sizes.push_back(symbol.name + "=" + std::to_string(symbol.typical));
  Table table;
  table.add({"target", llvm::join(llvm::map_to_vector(compilation.getLevels(),
                                                      describeTarget),
                                  ", ")});
  table.add({"kernels", describeKernels(manifest->kernels)});
  table.add({"weights", describeBytes(plan->weightBytes)});
  table.add({"arena", describeBytes(plan->arenaBytes) +
                          (sizes.empty() ? "" : " at ") +
                          llvm::join(sizes, ", ")});
  table.print(llvm::outs());
  return success();
}

} // namespace ingot
