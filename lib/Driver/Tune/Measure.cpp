#include "Measure.h"

#include "../Median.h"
#include "../Verify/Difference.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FormatVariadic.h"

#include <chrono>
#include <cmath>
#include <csignal>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace ingot::tune {

//===----------------------------------------------------------------------===//
// Numbers
//===----------------------------------------------------------------------===//

std::optional<std::string> findMismatch(const Array &got, const Array &want,
                                        StringRef precision) {
  if (got.bytes() == want.bytes())
    return std::nullopt;
  // Tighter than a whole model's limits, since only schedules differ.
  double tolerance = StringSwitch<double>(want.elementType())
                         .Case("float64", 1e-9)
                         .Case("float16", 2e-3)
                         .Case("bfloat16", 2e-2)
                         .Default(1e-4);
  // Another order of summing may round a narrow operand the other way.
  if (precision != "f32")
    tolerance = std::max(tolerance, verification::toleranceOf(precision));
  verification::Difference found = verification::compare(got, want);
  if (!found.isFloat || !found.wantedForm.empty())
    return "has other values";
  if (found.mismatches)
    return "has other infinities or NaNs";
  if (found.isBlank && found.error > 0)
    return "is not all zero";
  if (found.error <= tolerance)
    return std::nullopt;
  return formatv("has a relative error of {0:E1}", found.error);
}

bool crashes(function_ref<void()> work) {
  pid_t child = fork();
  if (child == 0) {
    // Neither LLVM's bug report nor a core file is wanted.
    for (int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT})
      std::ignore = signal(number, SIG_DFL);
    rlimit none{};
    setrlimit(RLIMIT_CORE, &none);
    work();
    _exit(0);
  }
  int status = 0;
  if (child > 0)
    sys::RetryAfterSignal(-1, waitpid, child, &status, 0);
  return WIFSIGNALED(status);
}

bool isInformative(const Array &array) {
  return !verification::compare(array, array).isBlank;
}

//===----------------------------------------------------------------------===//
// Times
//===----------------------------------------------------------------------===//

static constexpr size_t kPairs = 15;
/// Of two equals, one wins this many pairs by luck 4 times in 1,000.
static constexpr size_t kPairsToWin = 13;
static constexpr size_t kPairsToPromise = 10;
/// A smaller gain may come from where the buffers happen to lie.
static constexpr double kMinGain = 0.03;
/// What the timers can resolve.
static constexpr double kMinSeconds = 1e-7;
/// A turn lasts until the rival's threads are asleep and the caches are taken.
static constexpr double kTurnSeconds = 5e-3;

static bool wins(const Duel &duel, size_t pairs) {
  std::vector<double> gains;
  for (auto [holder, challenger] : zip_equal(duel.holder, duel.challenger))
    gains.push_back(holder - challenger);
  size_t won = count_if(gains, [](double gain) { return gain > 0; });
  return won * kPairs >= pairs * gains.size() &&
         median(gains) >= std::max(kMinGain * median(duel.holder), kMinSeconds);
}

bool Duel::isPromising() const { return wins(*this, kPairsToPromise); }
bool Duel::isWon() const { return wins(*this, kPairsToWin); }

Duel Race::whole() const {
  Duel duel;
  for (auto [first, second] : zip_equal(holder, challenger)) {
    duel.holder.push_back(first.whole);
    duel.challenger.push_back(second.whole);
  }
  return duel;
}

static std::vector<double> timeIn(ArrayRef<Timing> runs,
                                  ArrayRef<size_t> calls) {
  std::vector<double> seconds(runs.size());
  for (auto [total, run] : zip_equal(seconds, runs))
    for (size_t call : calls)
      total += run.calls[call];
  return seconds;
}

Duel Race::of(ArrayRef<size_t> holderCalls,
              ArrayRef<size_t> challengerCalls) const {
  return {timeIn(holder, holderCalls), timeIn(challenger, challengerCalls)};
}

namespace {

struct Runner {
  Instance instance;
  std::vector<Array> outputs;
  std::vector<Timing> timings;

  /// Keeps the least times of the turn's runs: a disturbance only adds time.
  Error takeTurn(ArrayRef<Array> inputs) {
    using Clock = std::chrono::steady_clock;
    constexpr double kNever = std::numeric_limits<double>::infinity();
    Timing timing{kNever, std::vector(instance.profile().size(), kNever)};
    // Time in which another process had the core does not count.
    for (int runs = 0; runs == 0 || runs * timing.whole < kTurnSeconds;
         ++runs) {
      instance.resetProfile();
      Clock::time_point start = Clock::now();
      if (Error error = instance.run(inputs, outputs))
        return error;
      std::chrono::duration<double> elapsed = Clock::now() - start;
      timing.whole =
          std::min(timing.whole, std::max(elapsed.count(), kMinSeconds));
      for (auto [least, call] : zip_equal(timing.calls, instance.profile()))
        least = std::min(least, call.seconds);
    }
    timings.push_back(std::move(timing));
    return Error::success();
  }
};

} // namespace

Expected<std::optional<Race>> race(const LoadedModel &holder,
                                   const LoadedModel &challenger,
                                   ArrayRef<Array> inputs, int threads,
                                   function_ref<bool()> mustStop) {
  // New instances for every race, so that no luck in placement lasts.
  std::vector<Runner> runners;
  for (const LoadedModel *model : {&holder, &challenger}) {
    Expected<Instance> instance = model->create(threads);
    if (!instance)
      return instance.takeError();
    // The first run pages the memory in.
    Expected<std::vector<Array>> outputs = instance->run(inputs);
    if (!outputs)
      return outputs.takeError();
    runners.push_back({std::move(*instance), std::move(*outputs), {}});
  }
  for (size_t turn = 0; turn < 2 * kPairs; ++turn) {
    if (mustStop())
      return std::nullopt;
    if (Error error = runners[turn % 2].takeTurn(inputs))
      return error;
  }
  return Race{std::move(runners[0].timings), std::move(runners[1].timings)};
}

} // namespace ingot::tune
