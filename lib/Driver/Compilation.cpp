#include "Compilation.h"

#include "CodeGen.h"
#include "DeviceCode.h"
#include "Diagnostics.h"
#include "Frontend.h"
#include "KernelCounter.h"
#include "Manifest.h"
#include "Retarget.h"
#include "ingot/Dialect/Ingot/Transforms/Precision/Passes.h"
#include "ingot/Driver/Faults.h"
#include "ingot/Driver/Pipelines.h"
#include "ingot/Driver/Registration.h"
#include "ingot/LLVM/Passes.h"
#include "ingot/Memory/MemoryPlan.h"
#include "ingot/Support/Blame.h"
#include "ingot/Support/Constant.h"
#include "ingot/Target/Levels.h"
#include "llvm/Support/Path.h"

#include <deque>

using namespace mlir;

namespace ingot {

/// The status line gives generating objects the room of this many stages.
static constexpr size_t kObjectSteps = 4;

static size_t countSharedStages() {
  return llvm::cantFail(countStagesThrough(kLastSharedStage));
}

Compilation::Compilation(Options options)
    : options(std::move(options)), timer(this->options.timeStages),
      job{llvm::sys::path::filename(this->options.model).str(),
          this->options.quiet} {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.loadAllAvailableDialects();
  printDiagnostics(context, this->options.model);
  guard.emplace(context, isMlirFile(this->options.model));
}

double Compilation::elapsedSeconds() const {
  return std::chrono::duration<double>(StatusLine::Clock::now() - job.start)
      .count();
}

StatusLine Compilation::showStep(StringRef step, size_t stagesDone) const {
  return {job, step, stagesDone, stages().size() + kObjectSteps + 1};
}

LogicalResult Compilation::runStep(StringRef step,
                                   function_ref<LogicalResult()> work) {
  Activity activity(step, module ? lastStageOf(*module) : "", options);
  // Not before they are needed: a model is often refused.
  if (module && context.isMultithreadingEnabled() &&
      !std::exchange(hasThreads, true))
    catchFaultsIn(context.getThreadPool());
  return guard->run(work);
}

LogicalResult Compilation::load() {
  return runStep(kImportStage, [&] { return read(); });
}

LogicalResult Compilation::read() {
  StatusLine status = showStep(kImportStage, 0);
  module = readModel(options, context, dataFiles, source);
  if (!module)
    return failure();
  finished = llvm::cantFail(countStagesThrough(lastStageOf(*module)));
  if (!options.stages.schedules.empty() &&
      finished >= llvm::cantFail(countStagesThrough("schedule")))
    emitWarning(module->getLoc(), "--schedules has no effect, since it has "
                                  "been through 'schedule' already");
  auto precision = (*module)->getAttrOfType<StringAttr>(kPrecisionAttr);
  if (options.stages.precision != "f32" &&
      !(precision && precision == options.stages.precision) &&
      finished >= llvm::cantFail(countStagesThrough("precision")))
    emitWarning(module->getLoc(), "--precision has no effect, since it has "
                                  "been through 'precision' already");
  if (!options.target.empty()) {
    Levels levels = llvm::cantFail(lookupLevels(options.target));
    lowerTargets.assign(levels.begin() + 1, levels.end());
  }
  if (!lowerTargets.empty() && finished > countSharedStages())
    return emitRefusal(module->getLoc())
           << "it went through the stage '" << lastStageOf(*module)
           << "' for one target; several need a module that stopped after '"
           << kLastSharedStage << "' or earlier";
  timer.finished(kImportStage);
  return success();
}

SmallVector<ModuleOp> Compilation::getLevels() const {
  SmallVector<ModuleOp> levels = {*module};
  for (const OwningOpRef<ModuleOp> &level : lowerLevels)
    levels.push_back(*level);
  return levels;
}

LogicalResult Compilation::deriveLowerLevels() {
  for (const Target *target : lowerTargets) {
    StatusLine status = showStep(target->name, finished);
    if (!lowerLevels.emplace_back(retarget(*module, *target, options.stages)))
      return failure();
    timer.finished(target->name);
  }
  return success();
}

LogicalResult Compilation::runNextStage() {
  const Stage &stage = stages()[finished];
  StatusLine status = showStep(stage.name, finished);
  for (ModuleOp level : getLevels())
    if (failed(runStage(level, stage, options.stages,
                        status.isActive()
                            ? std::make_unique<KernelCounter>(status)
                            : nullptr)))
      return failure();
  return success();
}

LogicalResult Compilation::runThrough(StringRef stage) {
  size_t count = llvm::cantFail(countStagesThrough(stage));
  for (; finished < count; ++finished) {
    if (finished == countSharedStages() &&
        failed(runStep(kLastSharedStage, [&] { return deriveLowerLevels(); })))
      return failure();
    if (failed(
            runStep(stages()[finished].name, [&] { return runNextStage(); })))
      return failure();
    for (const Observer &observer : observers)
      observer(stages()[finished].name, *module);
    timer.finished(stages()[finished].name);
  }
  return success();
}

LogicalResult Compilation::runAllStages() {
  return runThrough(stages().back().name);
}

static FailureOr<CodeVariant> generateVariant(ModuleOp module,
                                              StatusLine status) {
  FailureOr<MemoryPlan> plan = readMemoryPlan(module);
  if (failed(plan))
    return failure();
  const Target &target = Target::of(module);
  std::string suffix = "." + target.instructionSet;
  FailureOr<std::vector<std::string>> objects =
      generateObjects(module, suffix, [&](size_t done, size_t total) {
        status.setCount(done, total, "files");
      });
  if (failed(objects))
    return failure();
  CodeVariant variant{
      &target,          std::move(*objects), kEntrySymbol.str() + suffix,
      plan->arenaBytes, plan->scratchBytes,  kPlanSymbol.str() + suffix};
  if (target.gpu) {
    FailureOr<DeviceCode> device = generateDeviceCode(module);
    if (failed(device))
      return failure();
    variant.device = std::move(*device);
  }
  return variant;
}

LogicalResult Compilation::generateVariants(ArtifactSpec &spec) {
  for (ModuleOp level : getLevels()) {
    if (failed(checkSharedWeights(*module, level)))
      return failure();
    FailureOr<CodeVariant> variant =
        generateVariant(level, showStep("objects", finished));
    if (failed(variant))
      return failure();
    spec.variants.push_back(std::move(*variant));
  }
  timer.finished("objects");
  return success();
}

LogicalResult Compilation::write(ArtifactSpec &spec, ArtifactKind kind,
                                 StringRef path) {
  FailureOr<Manifest> manifest = Manifest::of(*module);
  if (failed(manifest))
    return failure();
  FailureOr<MemoryPlan> plan = readMemoryPlan(*module);
  if (failed(plan))
    return failure();
  StatusLine status = showStep("link", finished + kObjectSteps);
  spec.name = options.name.empty()
                  ? makeInterfaceName(llvm::sys::path::stem(path))
                  : options.name;
  spec.inputs = manifest->inputs;
  spec.outputs = manifest->outputs;
  spec.symbols = manifest->symbols;
  spec.constraints = manifest->constraints;
  spec.lateSymbols = manifest->lateSymbols;
  for (const HostStep &step : manifest->hostSteps)
    spec.hostSteps.push_back(step.describe());
  for (const KernelCall &call : manifest->kernels)
    spec.kernels.push_back({call.name, call.algorithm, call.nodes,
                            static_cast<double>(call.flops), call.kind,
                            call.problem, call.arithmetic,
                            static_cast<double>(call.bytes), call.symbols});
  std::deque<ConstantData> data;
  for (const PlacedWeight &weight : plan->weights)
    spec.weights.push_back(
        {weight.offset, data.emplace_back(weight.value).bytes()});
  if (llvm::Error error = writeArtifact(spec, kind, path)) {
    if (error.isA<InternalError>())
      return emitError(module->getLoc(), toString(std::move(error)));
    return refuse(std::move(error));
  }
  timer.finished("link");
  return success();
}

LogicalResult Compilation::link(ArtifactKind kind, StringRef path) {
  ArtifactSpec spec;
  if (failed(runStep("objects", [&] { return generateVariants(spec); })))
    return failure();
  return runStep("link", [&] { return write(spec, kind, path); });
}

std::vector<std::string> filesRead(const Options &options,
                                   ArrayRef<std::string> dataFiles) {
  std::vector<std::string> paths = {options.model, options.stages.schedules};
  llvm::append_range(paths, llvm::make_second_range(options.bind));
  llvm::append_range(paths, options.plugins);
  llvm::append_range(paths, dataFiles);
  // Only the model can tell at which '=' an input's name ends, if at any.
  for (StringRef input : options.inputs)
    for (; !input.empty(); input = input.split('=').second)
      paths.push_back(input.str());
  llvm::erase(paths, "");
  return paths;
}

} // namespace ingot
