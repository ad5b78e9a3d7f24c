#include "Ceiling.h"

#include "../../Runtime/Pool.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <chrono>

using namespace llvm;
using namespace std::chrono_literals;

// MultiplyAdd.c, once for each instruction set.
extern "C" {
using MultiplyAdd = double(long steps, float x, volatile float *result);
MultiplyAdd multiplyAddBaseline, multiplyAddAvx, multiplyAddFma,
    multiplyAddAvx512;
}

namespace ingot {

static constexpr auto kDuration = 200ms;
/// A round lasts about a millisecond, so that some pass undisturbed.
static constexpr long kSteps = 50000;
static constexpr int64_t kTasksForAThread = 8;

static MultiplyAdd *chooseLoop([[maybe_unused]] const IngotTargetInfo &target) {
#ifdef __x86_64__
  auto has = [&](StringRef feature) {
    return is_contained(ArrayRef(target.features, target.feature_count),
                        feature);
  };
  if (has("avx512f"))
    return multiplyAddAvx512;
  if (has("fma"))
    return multiplyAddFma;
  if (has("avx"))
    return multiplyAddAvx;
#endif
  return multiplyAddBaseline;
}

static double runSteps(MultiplyAdd *loop) {
  volatile float result = 0;
  return loop(kSteps, 0.5F, &result);
}

Expected<double> measureCeiling(const IngotInstanceInfo &instance) {
  IngotPool *pool = nullptr;
  IngotError error;
  if (ingot_rt_create_pool(static_cast<int32_t>(instance.threads), &pool,
                           &error) != INGOT_OK)
    return createStringError(Twine(error.message));

  MultiplyAdd *loop = chooseLoop(*instance.target);
  char scratch = 0;
  IngotLoop round = {[](void *chosen, int64_t, char *) {
                       runSteps(*static_cast<MultiplyAdd **>(chosen));
                     },
                     static_cast<void *>(&loop),
                     kTasksForAThread * instance.threads, &scratch, 0};
  double flops = runSteps(loop) * static_cast<double>(round.count);

  using Clock = std::chrono::steady_clock;
  Clock::duration fastest = Clock::duration::max();
  pool->prepare(pool);
  for (auto end = Clock::now() + kDuration; Clock::now() < end;) {
    Clock::time_point start = Clock::now();
    pool->run(pool, &round);
    fastest = std::min(fastest, Clock::now() - start);
  }
  ingot_rt_release_pool(pool);
  return flops / std::chrono::duration<double, std::nano>(fastest).count();
}

} // namespace ingot
