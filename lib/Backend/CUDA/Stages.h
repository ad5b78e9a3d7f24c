// The pieces from which a GPU's schedules of single stages are put together.

#ifndef INGOT_LIB_BACKEND_CUDA_STAGES_H
#define INGOT_LIB_BACKEND_CUDA_STAGES_H

#include "Schedulers.h"
#include "Traffic.h"

namespace ingot::cuda {

/// What the helpers below call their loops over blocks, warps and threads.
inline const std::string kBlock = "bx", kWarp = "wx", kThread = "tx";

/// What all the schedules of a launch share.
struct Launch {
  const Algorithm &algorithm;
  const Gpu &gpu;
  /// The size of a block, where the work does not decide it.
  int64_t threads;

  /// Fewer threads than these leave the chip waiting for memory.
  int64_t enoughThreads() const { return gpu.multiprocessors * 256; }
};

inline constexpr int64_t kDefaultThreads = 256;

/// Gives each iteration of the current stage's outermost `loops` a thread.
void spreadOverThreads(ScheduleBuilder &schedule, const Names &loops,
                       int64_t threads);

/// Cuts `loop` of the current stage into vectors "l", and returns the loop over
/// them. With one lane that is `loop` itself. The caller puts "l" innermost.
std::string splitIntoVectors(ScheduleBuilder &schedule, const std::string &loop,
                             int64_t lanes);
/// "l", if there is such a loop.
inline Names laneLoop(int64_t lanes) {
  return lanes > 1 ? Names{"l"} : Names{};
}

Names parallelLoops(const Node &stage);
Names reducedLoops(const Node &stage);

/// Makes `reader` read a copy of an operand, which becomes the current stage.
/// Returns the copy's loops.
Names cacheOperand(ScheduleBuilder &schedule, const Node &reader, unsigned read,
                   const std::string &site);

/// Schedules a root stage that reduces nothing.
void scheduleElementwise(ScheduleBuilder &schedule, const Launch &launch,
                         unsigned stage);

/// Schedules `out` by tiles in shared memory, if it stores across the axis
/// along which some of its operands are contiguous. With `reduction`, which is
/// aligned with `out`, that is the operand, and it is computed into the tile.
bool scheduleTransposing(ScheduleBuilder &schedule, const Launch &launch,
                         std::optional<unsigned> reduction = std::nullopt);

/// Schedules a reduction at the root, in two launches if it has few results.
void scheduleWholeReduction(ScheduleBuilder &schedule, const Launch &launch,
                            unsigned stage);

/// Schedules `out` and all `reductions` as one launch, if they keep the same
/// axes and have results enough for the chip.
bool scheduleFusedReductions(ScheduleBuilder &schedule, const Launch &launch,
                             llvm::ArrayRef<unsigned> reductions);

} // namespace ingot::cuda

#endif // INGOT_LIB_BACKEND_CUDA_STAGES_H
