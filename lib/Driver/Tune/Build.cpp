#include "Build.h"

#include "../Compilation.h"
#include "../Diagnostics.h"
#include "../Outputs.h"
#include "ingot/Dialect/Ingot/Transforms/Conv/Algorithms.h"
#include "ingot/Dispatch/Decision.h"
#include "ingot/Dispatch/KernelRegistry.h"
#include "ingot/Driver/Pipelines.h"
#include "ingot/Schedule/Schedule.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"

using namespace mlir;

namespace ingot::tune {

static constexpr size_t kCandidatesForAKernel = 24;

static Offer askRegistry(func::FuncOp kernel, StringRef kind) {
  std::optional<DispatchDecision> decision = DispatchDecision::of(kernel);
  if (!decision)
    return {};
  const Target &target = Target::of(kernel);
  Resolution resolution = KernelRegistry::global().resolve(
      kind, KeySet(decision->keys.begin(), decision->keys.end()));
  for (const Candidate &candidate : resolution.candidates) {
    const KernelEntry &entry = *candidate.entry;
    if (!entry.schedule)
      break;
    FailureOr<Lines> byDefault = entry.schedule(kernel, target);
    if (failed(byDefault))
      continue;
    Offer offer{*byDefault, {*byDefault}};
    if (entry.candidates)
      for (Lines &lines :
           entry.candidates(kernel, target, kCandidatesForAKernel))
        if (!llvm::is_contained(offer.candidates, lines) &&
            !llvm::errorToBool(checkSchedule(kernel, lines)))
          offer.candidates.push_back(std::move(lines));
    return offer;
  }
  return {};
}

Builder::Builder(Options options) : options(std::move(options)) {
  this->options.stages.includeKeys.push_back(kProfileKey.str());
  // The search has a bar of its own.
  this->options.quiet = true;
}

LogicalResult Builder::survey() {
  Compilation compilation(options);
  if (failed(compilation.load()) || failed(compilation.runThrough("layout")))
    return failure();
  ModuleOp module = compilation.getModule();
  if (compilation.finishedStages() >=
      llvm::cantFail(countStagesThrough("dispatch")))
    return emitError(module.getLoc()) << "cannot tune it: it has been through '"
                                      << lastStageOf(module) << "' already";
  targetName = targetKey(Target::of(module));
  if (options.stages.conv != "auto")
    return success();
  module.walk([&](ConvOp conv) {
    if (conv->getParentOfType<KernelOp>() || conv->hasAttr(kAlgorithmAttr))
      return;
    std::vector<std::string> &names = algorithms[describeProblem(conv)] = {};
    for (ConvAlgorithm algorithm : validAlgorithms(conv))
      names.push_back(algorithmName(conv, algorithm).str());
  });
  return success();
}

ArrayRef<std::string> Builder::algorithmsOf(const std::string &op) const {
  auto found = algorithms.find(op);
  if (found == algorithms.end())
    return {};
  return found->second;
}

FailureOr<Build> Builder::compile(StringRef path, std::string *error) {
  Options chosen = options;
  chosen.stages.schedules = path;
  Compilation compilation(chosen);
  // Warnings would repeat with every build.
  compilation.getContext().getDiagEngine().registerHandler(
      [=](Diagnostic &diagnostic) {
        if (diagnostic.getSeverity() != DiagnosticSeverity::Error)
          return success();
        if (error && error->empty())
          *error = diagnostic.str();
        return success(error != nullptr);
      });
  if (failed(compilation.load()) || failed(compilation.runThrough("schedule")))
    return failure();

  std::vector<Build::Kernel> kernels;
  llvm::StringMap<size_t> places;
  for (DumpedKernel &kernel : dumpKernels(compilation.getModule())) {
    if (!offers.contains(kernel.key.fingerprint))
      offers[kernel.key.fingerprint] =
          askRegistry(kernel.function, kernel.key.kind);
    places[kernel.function.getName()] = kernels.size();
    kernels.push_back({std::move(kernel.key), std::move(kernel.text)});
  }

  FailureOr<Runnable> runnable = Runnable::finish(compilation);
  if (failed(runnable))
    return failure();
  Build build{std::move(*runnable), std::move(kernels), {}};
  for (const KernelCall &call : build.runnable.kernels) {
    if (!places.contains(call.name))
      return refuse(options.model + ": cannot tune it: it calls '" + call.name +
                    "', which is not a kernel");
    build.kernelOfCall.push_back(places[call.name]);
  }
  return build;
}

FailureOr<Build> Builder::build(StringRef path) {
  return compile(path, nullptr);
}

llvm::Expected<Build> Builder::build(const ScheduleFile &file) {
  SmallString<128> path;
  if (std::error_code code =
          llvm::sys::fs::createTemporaryFile("ingot", "schedules", path))
    return llvm::createStringError("cannot make a temporary file: " +
                                   code.message());
  // Were it there, it would be flushed to the disk as an earlier output.
  std::ignore = llvm::sys::fs::remove(path);
  llvm::FileRemover remover(path);
  if (llvm::Error error =
          writeText(path, [&](raw_ostream &os) { file.print(os); }))
    return error;
  std::string error;
  FailureOr<Build> build = compile(path, &error);
  if (failed(build))
    return llvm::createStringError(error.empty() ? "it does not link" : error);
  return std::move(*build);
}

} // namespace ingot::tune
