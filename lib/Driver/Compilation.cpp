#include "Compilation.h"

#include "CodeGen.h"
#include "Diagnostics.h"
#include "Frontend.h"
#include "Manifest.h"
#include "ingot/Driver/Pipelines.h"
#include "ingot/Driver/Registration.h"
#include "ingot/LLVM/Passes.h"
#include "ingot/Memory/MemoryPlan.h"
#include "ingot/Support/Constant.h"
#include "llvm/Support/Path.h"

#include <deque>

using namespace mlir;

namespace ingot {

Compilation::Compilation(Options options)
    : options(std::move(options)), timer(this->options.timeStages) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.loadAllAvailableDialects();
  printDiagnostics(context, this->options.model);
}

LogicalResult Compilation::load() {
  module = readModel(options, context);
  if (!module)
    return failure();
  llvm::Expected<size_t> count = countStagesThrough(lastStageOf(*module));
  if (!count)
    return emitError(module->getLoc(), toString(count.takeError()));
  finished = *count;
  if (!options.stages.schedules.empty() &&
      finished >= llvm::cantFail(countStagesThrough("schedule")))
    emitWarning(module->getLoc(), "--schedules has no effect, since it has "
                                  "been through 'schedule' already");
  timer.finished(kImportStage);
  return success();
}

LogicalResult Compilation::runThrough(StringRef stage) {
  size_t count = llvm::cantFail(countStagesThrough(stage));
  for (; finished < count; ++finished) {
    if (failed(runStage(*module, stages()[finished], options.stages)))
      return failure();
    timer.finished(stages()[finished].name);
  }
  return success();
}

LogicalResult Compilation::runAllStages() {
  return runThrough(stages().back().name);
}

LogicalResult Compilation::link(ArtifactKind kind, StringRef path) {
  FailureOr<Manifest> manifest = Manifest::of(*module);
  if (failed(manifest))
    return failure();
  FailureOr<MemoryPlan> plan = readMemoryPlan(*module);
  if (failed(plan))
    return failure();
  FailureOr<std::vector<std::string>> objects = generateObjects(*module);
  if (failed(objects))
    return failure();
  timer.finished("objects");

  ArtifactSpec spec;
  spec.name = options.name.empty()
                  ? makeInterfaceName(llvm::sys::path::stem(path))
                  : options.name;
  spec.inputs = manifest->inputs;
  spec.outputs = manifest->outputs;
  for (const KernelCall &call : manifest->kernels)
    spec.kernels.push_back({call.name, call.algorithm, call.nodes,
                            static_cast<double>(call.flops)});
  spec.variants.push_back({&Target::of(*module), std::move(*objects),
                           kEntrySymbol.str(), plan->arenaBytes,
                           plan->scratchBytes});
  std::deque<ConstantData> data;
  for (const PlacedWeight &weight : plan->weights)
    spec.weights.push_back(
        {weight.offset, data.emplace_back(weight.value).bytes()});
  if (failed(refuseIf(writeArtifact(spec, kind, path))))
    return failure();
  timer.finished("link");
  return success();
}

} // namespace ingot
