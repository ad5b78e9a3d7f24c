#include "ingot/Driver/Pipelines.h"

#include "ingot/Dispatch/KernelRegistry.h"
#include "ingot/Driver/Passes.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace ingot {

static llvm::Error checkChoice(StringRef what, StringRef value,
                               ArrayRef<StringRef> choices) {
  if (llvm::is_contained(choices, value))
    return llvm::Error::success();
  return llvm::createStringError(
      "unknown " + what + " '" + value + "': expected " +
      llvm::join(choices.drop_back(), ", ") + " or " + choices.back());
}

StringRef lastStageOf(ModuleOp module) {
  auto stage = module->getAttrOfType<StringAttr>(kStageAttr);
  return stage ? stage.getValue() : StringRef(kImportStage);
}

llvm::Expected<size_t> countStagesThrough(StringRef name) {
  SmallVector<StringRef> names = {kImportStage};
  for (const Stage &stage : stages())
    names.push_back(stage.name);
  if (llvm::Error error = checkChoice("stage", name, names))
    return error;
  return llvm::find(names, name) - names.begin();
}

llvm::Error checkStageOptions(const StageOptions &options) {
  if (llvm::Error error = checkChoice(
          "optimisation level", std::to_string(options.optLevel), {"0", "2"}))
    return error;
  if (llvm::Error error = checkChoice("precision", options.precision,
                                      {"f32", "tf32", "f16", "bf16"}))
    return error;
  if (llvm::Error error =
          checkChoice("layout", options.layout, {"auto", "nchw", "nhwc"}))
    return error;
  if (llvm::Error error =
          checkChoice("I/O layout", options.ioLayout, {"nchw", "nhwc"}))
    return error;
  if (llvm::Error error =
          checkChoice("convolution algorithm", options.conv,
                      {"auto", "direct", "im2col", "implicit", "winograd",
                       "winograd2", "winograd4", "winograd4lean"}))
    return error;
  return KernelRegistry::global().keys().check(options.includeKeys,
                                               options.excludeKeys);
}

static void addStage(OpPassManager &pm, const Stage &stage,
                     const StageOptions &options) {
  stage.build(pm, options);
  pm.addPass(createRecordStagePass({stage.name.str()}));
}

LogicalResult runStage(ModuleOp module, const Stage &stage,
                       const StageOptions &options,
                       std::unique_ptr<PassInstrumentation> watcher) {
  PassManager pm(module->getName());
  if (watcher)
    pm.addInstrumentation(std::move(watcher));
  // Once for the stage, and not after each of its passes.
  pm.enableVerifier(false);
  addStage(pm, stage, options);
  return success(succeeded(pm.run(module)) && succeeded(verify(module)));
}

namespace {

/// Every stage takes every option, so one string can go to all of them.
struct StageFlags : PassPipelineOptions<StageFlags> {
  Option<int> optLevel{*this, "opt-level", llvm::cl::desc("0 or 2"),
                       llvm::cl::init(StageOptions().optLevel)};
  Option<std::string> precision{*this, "precision",
                                llvm::cl::desc("As --precision"),
                                llvm::cl::init(StageOptions().precision)};
  Option<std::string> layout{*this, "layout", llvm::cl::desc("As --layout"),
                             llvm::cl::init(StageOptions().layout)};
  Option<std::string> ioLayout{*this, "io-layout",
                               llvm::cl::desc("As --io-layout"),
                               llvm::cl::init(StageOptions().ioLayout)};
  Option<std::string> conv{*this, "conv", llvm::cl::desc("As --conv"),
                           llvm::cl::init(StageOptions().conv)};
  Option<std::string> schedules{*this, "schedules",
                                llvm::cl::desc("As --schedules")};
  ListOption<std::string> includeKeys{*this, "include-key",
                                      llvm::cl::desc("As --include-key")};
  ListOption<std::string> excludeKeys{*this, "exclude-key",
                                      llvm::cl::desc("As --exclude-key")};

  StageOptions get() const {
    return {.optLevel = optLevel,
            .precision = precision,
            .layout = layout,
            .ioLayout = ioLayout,
            .conv = conv,
            .schedules = schedules,
            .includeKeys = {includeKeys.begin(), includeKeys.end()},
            .excludeKeys = {excludeKeys.begin(), excludeKeys.end()}};
  }
};

} // namespace

void registerStagePipelines() {
  for (const Stage &stage : stages()) {
    auto build = [&stage](OpPassManager &pm, StringRef text,
                          function_ref<LogicalResult(const Twine &)> refuse) {
      StageFlags flags;
      if (failed(flags.parseFromString(text)))
        return failure();
      if (llvm::Error error = checkStageOptions(flags.get()))
        return refuse(toString(std::move(error)));
      addStage(pm, stage, flags.get());
      return success();
    };
    auto describe =
        [](function_ref<void(const mlir::detail::PassOptions &)> print) {
          print(StageFlags());
        };
    registerPassPipeline(("ingot-" + stage.name).str(), stage.summary, build,
                         describe);
  }
}

} // namespace ingot
