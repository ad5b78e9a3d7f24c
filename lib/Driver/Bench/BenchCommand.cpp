#include "../Diagnostics.h"
#include "../Median.h"
#include "../Runnable.h"
#include "../Table.h"
#include "ingot/Dispatch/Keys.h"
#include "ingot/Driver/Commands.h"
#include "llvm/Support/FormatVariadic.h"

#include <algorithm>
#include <chrono>

using namespace llvm;

namespace ingot {

/// Unless the runs are counted out, they fill this time, within these bounds.
static constexpr double kBudgetSeconds = 2;
static constexpr size_t kMinRuns = 3;
static constexpr size_t kMaxRuns = 10000;

namespace {

/// Seconds, with an entry for each run.
using Samples = std::vector<double>;

struct Measurement {
  /// The number of threads, or the name of the GPU.
  std::string runsOn;
  Samples whole;
  /// Empty unless a profile was asked for.
  std::vector<Samples> kernels;
};

} // namespace

static std::string rate(double flops, double seconds) {
  return seconds > 0 ? formatv("{0:F1}", flops / seconds * 1e-9).str() : "-";
}

static Expected<Measurement> measure(const LoadedModel &model,
                                     ArrayRef<Array> inputs,
                                     const Options &options) {
  Expected<Instance> instance = model.create(options.threads);
  if (!instance)
    return instance.takeError();
  // The first run also pages the weights in, so it is not timed.
  Expected<std::vector<Array>> outputs = instance->run(inputs);
  if (!outputs)
    return outputs.takeError();

  Measurement result{.runsOn = instance->gpuName().empty()
                                   ? countOf(instance->info().threads, "thread")
                                   : instance->gpuName().str()};
  if (options.profile) {
    std::vector<KernelProfile> profile = instance->profile();
    if (!profile.empty() && all_of(profile, [](const KernelProfile &kernel) {
          return kernel.calls == 0;
        }))
      return createStringError("it was compiled without timers; compile it "
                               "again with --include-key profile");
    result.kernels.resize(profile.size());
  }

  double total = 0;
  auto isDone = [&] {
    size_t runs = result.whole.size();
    if (options.runs > 0)
      return runs == static_cast<size_t>(options.runs);
    return runs == kMaxRuns || (runs >= kMinRuns && total >= kBudgetSeconds);
  };
  while (!isDone()) {
    instance->resetProfile();
    auto start = std::chrono::steady_clock::now();
    if (Error error = instance->run(inputs, *outputs))
      return error;
    std::chrono::duration<double> elapsed =
        std::chrono::steady_clock::now() - start;
    result.whole.push_back(elapsed.count());
    total += elapsed.count();
    if (options.profile)
      for (auto [samples, kernel] :
           zip_equal(result.kernels, instance->profile()))
        samples.push_back(kernel.seconds);
  }
  return result;
}

/// `hasFlops` says whether the kernels' counts hold for the sizes that ran.
static void printProfile(const Runnable &runnable, ArrayRef<Samples> samples,
                         bool hasFlops) {
  SmallVector<double> seconds = map_to_vector(samples, median);
  double total = sum_of(seconds);
  // An artifact does not record its kernels' problems.
  bool isDescribed = !runnable.kernels.empty();
  Table table(/*numberColumns=*/4);
  table.add({"#", "ms", "%", "GFLOP/s", "kernel", "algorithm",
             isDescribed ? "problem" : "", "nodes"});
  for (auto [index, kernel] : enumerate(runnable.model.kernels())) {
    const KernelCall *call = isDescribed ? &runnable.kernels[index] : nullptr;
    table.add({std::to_string(index), formatv("{0:F3}", seconds[index] * 1e3),
               formatv("{0:F1}", total > 0 ? 100 * seconds[index] / total : 0),
               hasFlops ? rate(kernel.flops, seconds[index]) : "-", kernel.name,
               kernel.algorithm + (call && call->fallback ? " (fallback)" : ""),
               call ? call->problem : "", listBriefly(kernel.nodes)});
  }
  table.print(outs());
}

static void printSummary(const LoadedModel &model, const Measurement &times,
                         bool hasFlops) {
  double flops = 0;
  for (const KernelSpec &kernel : model.kernels())
    flops += kernel.flops;
  double middle = median(times.whole);
  outs() << formatv("median {0:F3} ms, min {1:F3} ms{2} ({3}, {4})\n",
                    middle * 1e3, *min_element(times.whole) * 1e3,
                    hasFlops ? ", " + rate(flops, middle) + " GFLOP/s" : "",
                    countOf(std::ssize(times.whole), "run"), times.runsOn);
}

LogicalResult benchCommand(const Options &options) {
  Options compiled = options;
  if (options.profile)
    compiled.stages.includeKeys.push_back(kProfileKey.str());
  FailureOr<Runnable> runnable = Runnable::open(compiled);
  if (failed(runnable))
    return failure();

  const LoadedModel &model = runnable->model;
  Expected<std::vector<Array>> inputs = options.inputs.empty()
                                            ? model.sampleInputs()
                                            : model.readInputs(options.inputs);
  if (!inputs)
    return refuse(inputs.takeError());
  Expected<Measurement> times = measure(model, *inputs, options);
  if (!times)
    return refuse(options.model + ": " + toString(times.takeError()));

  std::vector<SymbolValue> symbols = model.symbols(*inputs);
  bool isTypical = all_of(symbols, [](const SymbolValue &symbol) {
    return symbol.value == symbol.typical;
  });
  if (options.profile)
    printProfile(*runnable, times->kernels, isTypical);
  if (!symbols.empty())
    outs() << "at " << describeValues(symbols)
           << (isTypical ? ""
                         : " (operations are counted only at " +
                               describeValues(model.symbols()) + ")")
           << "\n";
  printSummary(model, *times, isTypical);
  return success();
}

} // namespace ingot
