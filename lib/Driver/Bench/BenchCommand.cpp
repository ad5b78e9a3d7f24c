#include "../Compilation.h"
#include "../Diagnostics.h"
#include "../Median.h"
#include "../Outputs.h"
#include "../Report/Report.h"
#include "../Runnable.h"
#include "../Table.h"
#include "../Terminal.h"
#include "Ceiling.h"
#include "Trace.h"
#include "ingot/Dispatch/Keys.h"
#include "ingot/Driver/Commands.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <algorithm>
#include <chrono>
#include <unistd.h>

using namespace llvm;

namespace ingot {

/// Unless the runs are counted out, they fill this time, within these bounds.
static constexpr double kBudgetSeconds = 2;
static constexpr size_t kMinRuns = 3;
static constexpr size_t kMaxRuns = 10000;

namespace {

/// Seconds, with an entry for each run.
using Samples = std::vector<double>;

struct Times {
  Samples whole;
  /// Empty unless a profile was asked for.
  std::vector<Samples> kernels;
};

struct Measurement {
  std::vector<SymbolValue> symbols;
  double fastest = 0;
  /// Without --profile it has no ceiling, and no times for its kernels.
  Profile profile;
  Trace trace;
};

} // namespace

static Expected<Times> timeRuns(Instance &instance, ArrayRef<Array> inputs,
                                MutableArrayRef<Array> outputs,
                                const Options &options) {
  Times times;
  if (options.profile) {
    std::vector<KernelProfile> profile = instance.profile();
    if (!profile.empty() && all_of(profile, [](const KernelProfile &kernel) {
          return kernel.calls == 0;
        }))
      return createStringError("it was compiled without timers; compile it "
                               "again with --include-key profile");
    times.kernels.resize(profile.size());
  }

  double total = 0;
  auto isDone = [&] {
    size_t runs = times.whole.size();
    if (options.runs > 0)
      return runs == static_cast<size_t>(options.runs);
    return runs == kMaxRuns || (runs >= kMinRuns && total >= kBudgetSeconds);
  };
  while (!isDone()) {
    instance.resetProfile();
    auto start = std::chrono::steady_clock::now();
    if (Error error = instance.run(inputs, outputs))
      return error;
    std::chrono::duration<double> elapsed =
        std::chrono::steady_clock::now() - start;
    times.whole.push_back(elapsed.count());
    total += elapsed.count();
    if (options.profile)
      for (auto [samples, kernel] :
           zip_equal(times.kernels, instance.profile()))
        samples.push_back(kernel.seconds);
  }
  return times;
}

static Expected<Measurement> measure(const Runnable &runnable,
                                     ArrayRef<Array> inputs,
                                     const Options &options) {
  const LoadedModel &model = runnable.model;
  Expected<Instance> instance = model.create(options.threads, options.device);
  if (!instance)
    return instance.takeError();
  // The first run also pages the weights in, so it is not timed.
  Expected<std::vector<Array>> outputs = instance->run(inputs);
  if (!outputs)
    return outputs.takeError();
  Expected<Times> times = timeRuns(*instance, inputs, *outputs, options);
  if (!times)
    return times.takeError();

  bool isOnGpu = !instance->gpuName().empty();
  Measurement result{
      .symbols = model.symbols(inputs),
      .fastest = *min_element(times->whole),
      .profile = {.runsOn = isOnGpu
                                ? instance->gpuName().str()
                                : countOf(instance->info().threads, "thread"),
                  .target = instance->info().target->name,
                  .runs = std::ssize(times->whole),
                  .seconds = median(times->whole),
                  .kernels = model.kernels()}};
  Profile &profile = result.profile;
  for (auto [index, kernel, last] :
       enumerate(profile.kernels, instance->profile()))
    profile.work.push_back(
        Work::of(kernel,
                 options.profile
                     ? KernelProfile{last.calls, median(times->kernels[index])}
                     : KernelProfile{1, 0},
                 result.symbols));
  for (const KernelCall &call : runnable.kernels)
    profile.isFallback.push_back(call.fallback);

  if (!options.trace.empty())
    if (Error error =
            recordTrace(*instance, inputs, *outputs, times->whole.size())
                .moveInto(result.trace))
      return error;
  if (options.profile && !isOnGpu)
    if (Error error =
            measureCeiling(instance->info()).moveInto(profile.ceiling))
      return error;
  return result;
}

/// Whether a run calls each kernel exactly once.
static bool isStraight(const LoadedModel &model) {
  return none_of(model.hostSteps(), [](StringRef step) {
    return step.starts_with("loop") || step.starts_with("branch");
  });
}

static void printResult(const LoadedModel &model, const Measurement &result,
                        const Options &options) {
  const Profile &profile = result.profile;
  if (options.profile)
    printProfile(outs(), profile, terminalWidth(STDOUT_FILENO));
  if (!result.symbols.empty()) {
    std::string sizes = describeValues(result.symbols);
    std::string typical = describeValues(model.symbols());
    outs() << "at " << sizes;
    if (sizes != typical)
      outs() << " (operations are counted only at " << typical << ")";
    outs() << "\n";
  }
  outs() << formatv("median {0:F3} ms, min {1:F3} ms", profile.seconds * 1e3,
                    result.fastest * 1e3);
  std::optional<double> flops = profile.total().flops;
  if (flops && profile.seconds > 0 && (options.profile || isStraight(model)))
    outs() << formatv(", {0:F1} GFLOP/s", *flops / profile.seconds * 1e-9);
  outs() << formatv(" ({0}, {1})\n", countOf(profile.runs, "run"),
                    profile.runsOn);
}

static LogicalResult checkPaths(const Options &options,
                                ArrayRef<std::string> dataFiles = {}) {
  if (isStandardOutput(options.trace) && isStandardOutput(options.report))
    return refuse("--trace and --report cannot both write to standard output");
  std::vector<std::string> writes = {options.trace, options.report};
  erase(writes, "");
  return refuseIf(checkOutputPaths(writes, filesRead(options, dataFiles)));
}

static LogicalResult writeTrace(const Measurement &result,
                                const Options &options) {
  if (result.trace.dropped > 0)
    errs() << "warning: " << options.trace << ": it holds only the first "
           << result.trace.spans.size() << " of a run's "
           << result.trace.spans.size() + result.trace.dropped << " spans\n";
  return refuseIf(writeText(options.trace, [&](raw_ostream &os) {
    printTrace(os, result.trace, result.profile, result.symbols,
               sys::path::filename(options.model));
  }));
}

/// An artifact has no `report`.
static LogicalResult bench(FailureOr<Runnable> runnable, const Options &options,
                           Report *report) {
  if (failed(runnable))
    return failure();
  const LoadedModel &model = runnable->model;
  Expected<std::vector<Array>> inputs = options.inputs.empty()
                                            ? model.sampleInputs()
                                            : model.readInputs(options.inputs);
  if (!inputs)
    return refuse(inputs.takeError());
  Expected<Measurement> result = measure(*runnable, *inputs, options);
  if (!result)
    return refuse(options.model + ": " + toString(result.takeError()));

  if (!isStandardOutput(options.trace) && !isStandardOutput(options.report))
    printResult(model, *result, options);
  outs().flush();
  if (!options.trace.empty() && failed(writeTrace(*result, options)))
    return failure();
  return report ? report->write(toJSON(result->profile)) : success();
}

LogicalResult benchCommand(const Options &given) {
  Options options = given;
  options.profile |= !options.trace.empty() || !options.report.empty();
  if (options.profile)
    options.stages.includeKeys.push_back(kProfileKey.str());
  if (failed(checkPaths(options)))
    return failure();
  if (isArtifact(options.model))
    return bench(Runnable::open(options), options, nullptr);

  Compilation compilation(options);
  if (failed(compilation.load()) ||
      failed(checkPaths(options, compilation.getDataFiles())))
    return failure();
  Report report(compilation, options);
  return bench(Runnable::finish(compilation), options, &report);
}

} // namespace ingot
