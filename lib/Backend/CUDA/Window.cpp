// Schedules a sliding window that treats each channel on its own.
//
//   thread                 a vector of channels, for a run of pixels
//     for kh
//       the row of the image under the run, or its padding, in registers
//       wi × kw taps
//     the epilogue, on the registers
//
// Neighbouring threads take neighbouring channels. Only one row of taps is
// unrolled, so a 7×7 window fits in registers too.

#include "Stages.h"

using namespace mlir;

namespace ingot::cuda {
namespace {

/// The reduced loop that slides along the row of pixels.
struct Taps {
  unsigned loop;
  /// The padded image, if there is padding.
  const Node *padded;
};

} // namespace

/// Finds taps that neighbouring pixels share.
static std::optional<Taps> sharedTaps(const Algorithm &algorithm,
                                      const Node &stage, unsigned pixel) {
  constexpr int64_t kMaxUnrolledTaps = 7;
  if (stage.reads.empty() || !stage.reads[0].map)
    return std::nullopt;
  auto [id, map] = sourceOf(algorithm, stage.reads[0]);
  const Node &image = algorithm.nodes[id];
  if (image.rank() != stage.rank())
    return std::nullopt;
  MLIRContext *context = map.getContext();
  for (unsigned loop = stage.rank(); loop < stage.loops.size(); ++loop) {
    Dim taps = stage.extents[loop];
    if (!taps.isStatic() || taps.getStatic() > kMaxUnrolledTaps)
      continue;
    for (int64_t stride = 1; stride < taps.getStatic(); ++stride)
      if (map.getResult(pixel) == getAffineDimExpr(pixel, context) * stride +
                                      getAffineDimExpr(loop, context))
        return Taps{loop, image.guards.empty() ? nullptr : &image};
  }
  return std::nullopt;
}

static std::vector<std::string> write(const Node &out, const Node &stage,
                                      std::optional<Taps> taps, int64_t lanes,
                                      int64_t pixels) {
  constexpr int64_t kThreads = 128;
  unsigned channel = stage.rank() - 1, pixel = channel - 1;
  ScheduleBuilder schedule;
  Names threads =
      ArrayRef(out.loops).take_front(pixel).vec() + Names{"wt", "cv"};
  schedule.stage(out.name)
      .split(out.loops[pixel], "wt", "wi", pixels)
      .split(out.loops[channel], "cv", "cl", lanes)
      .reorder(threads + Names{"wi", "cl"})
      .unroll({"wi"})
      .vectorize("cl");
  spreadOverThreads(schedule, threads, kThreads);

  Names rolled = reducedLoops(stage), unrolled = {stage.loops[pixel]};
  if (taps) {
    rolled = without(rolled, taps->loop - stage.rank());
    unrolled.push_back(stage.loops[taps->loop]);
  }
  std::string site = "out." + kThread;
  schedule.stage(stage.name)
      .computeAt(site)
      .reorder(rolled + unrolled + Names{stage.loops[channel]})
      .unroll(unrolled)
      .vectorize(stage.loops[channel]);
  // Inline, each tap would test for padding and load on its own.
  if (taps && taps->padded && pixels > 1)
    schedule.stage(taps->padded->name)
        .computeAt(rolled.empty() ? site : stage.name + "." + rolled.back())
        .unroll({taps->padded->loops[pixel]})
        .vectorize(taps->padded->loops[channel]);
  return schedule.lines();
}

Schedules scheduleWindow(const Algorithm &algorithm, const Target &target,
                         size_t limit) {
  constexpr int64_t kMaxTerms = 256, kMaxAccumulators = 16;
  std::vector<unsigned> reductions = reductionsOf(algorithm);
  if (reductions.size() != 1 || !isAlignedWithOutput(algorithm, reductions[0]))
    return {};
  unsigned id = reductions[0], root = algorithm.root();
  const Node &stage = algorithm.nodes[id], &out = algorithm.nodes[root];
  // Other kernels are better shared out as reductions, or transposed.
  unsigned channel = stage.rank() - 1, pixel = channel - 1;
  if (stage.rank() < 2 || termsOf(stage) > kMaxTerms ||
      densestLoop(stage, loadsOf(algorithm, id)) != channel ||
      densestLoop(out, storesOf(algorithm, root)) != channel)
    return {};

  int64_t lanes = std::min(alignedLanes(algorithm, id, channel, channel),
                           alignedLanes(algorithm, root, channel, channel));
  std::optional<Taps> taps = sharedTaps(algorithm, stage, pixel);
  // Longer runs share more loads, but a small image needs all its threads.
  Launch launch{algorithm, *target.gpu, kDefaultThreads};
  SmallVector<int64_t> runs = {2, 4, 1};
  if (sizeOf(stage.shape) / (4 * lanes) >= launch.enoughThreads())
    runs = {4, 2, 1};
  Schedules schedules;
  for (int64_t pixels : runs) {
    Dim width = stage.shape[pixel];
    bool fits = taps && pixels * lanes <= kMaxAccumulators &&
                (!width.isStatic() || pixels <= width.getStatic());
    if (schedules.size() < limit && (fits || pixels == 1))
      schedules.push_back(write(out, stage, taps, lanes, pixels));
  }
  return schedules;
}

} // namespace ingot::cuda
