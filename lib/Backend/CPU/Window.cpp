// Schedules a sliding window that treats each channel on its own.
//
//   parallel h, cb         a row of the result, and a block of channels
//     for wt               a run of pixels; the first and last meet padding
//       for cv             a vector of channels
//         for kh           skipped where the row is padding
//           wi × kw taps, which share the loads of neighbouring pixels
//         the epilogue, on the registers
//
// The padding is never stored.

#include "Schedulers.h"
#include "ingot/Support/Constant.h"

using namespace mlir;

namespace ingot::cpu {

constexpr int64_t kMaxUnrolledTaps = 11;

static std::vector<std::string> write(const Algorithm &algorithm, unsigned id,
                                      int64_t lanes, int64_t pixels,
                                      bool streams) {
  constexpr int64_t kEnoughTasks = 24, kMinBlockVectors = 8;
  const Node &stage = algorithm.nodes[id], &out = algorithm.nodes.back();
  unsigned channel = stage.rank() - 1, pixel = channel - 1;
  int64_t rows = sizeOf(ArrayRef(stage.shape).take_front(pixel));
  int64_t vectors = llvm::divideCeilSigned(sizeOf(stage.shape[channel]), lanes);
  int64_t blocks = std::min<int64_t>(
      llvm::PowerOf2Ceil(llvm::divideCeilSigned(kEnoughTasks, rows)),
      llvm::bit_floor<uint64_t>(
          std::max<int64_t>(vectors / kMinBlockVectors, 1)));

  ScheduleBuilder schedule;
  Names tasks(out.loops.begin(), out.loops.begin() + pixel);
  tasks.emplace_back("cb");
  schedule.stage(out.name)
      .split(out.loops[pixel], "wt", "wi", pixels)
      .split(out.loops[channel], "cb", "cr",
             llvm::divideCeilSigned(vectors, blocks) * lanes)
      .split("cr", "cv", "cl", lanes)
      .reorder(tasks + Names{"wt", "cv", "wi", "cl"})
      .parallel(tasks)
      .unroll({"wi"})
      .vectorize("cl");
  if (meetsPadding(algorithm, id, pixel))
    schedule.peel("wt");
  if (meetsPadding(algorithm, id, channel))
    schedule.peel("cv");

  Names rolled(stage.loops.begin() + stage.rank(), stage.loops.end());
  Names unrolled = {stage.loops[pixel]};
  if (!rolled.empty() && sizeOf(stage.extents.back()) <= kMaxUnrolledTaps) {
    unrolled.push_back(rolled.back());
    rolled.pop_back();
  }
  schedule.stage(stage.name)
      .computeAt("out.cv")
      .reorder(rolled + unrolled + Names{stage.loops[channel]})
      .unroll(unrolled)
      .vectorize(stage.loops[channel]);
  if (streams && blocks == 1)
    schedule.prefetch("activations", "out.cb");
  return schedule.lines();
}

/// Whether nothing in the kernel is wider than a byte, as in a maximum of them.
static bool hasOnlyBytes(const Algorithm &algorithm) {
  auto isNarrow = [](Type type) {
    return type.isInteger(8) || type.isInteger(1);
  };
  return llvm::all_of(algorithm.nodes, [&](const Node &node) {
    return isNarrow(node.elementType) &&
           (!node.body || llvm::all_of(*node.body, [&](Operation &op) {
             return llvm::all_of(op.getResultTypes(), isNarrow);
           }));
  });
}

static double activationBytes(const Algorithm &algorithm) {
  double bytes = 0;
  for (auto [id, node] : llvm::enumerate(algorithm.nodes))
    if (id == algorithm.root() ||
        (node.kind == Node::Argument && !node.isConstant))
      bytes +=
          double(sizeOf(node.shape)) * double(elementBytes(node.elementType));
  return bytes;
}

Schedules scheduleWindow(const Algorithm &algorithm, const Target &target,
                         size_t limit) {
  // More pixels would share more loads, but stream from memory less well.
  constexpr int64_t kMaxPixels = 8;
  std::vector<unsigned> reductions = reductionsOf(algorithm);
  if (reductions.size() != 1 || !isAlignedWithOutput(algorithm, reductions[0]))
    return {};
  const Node &stage = algorithm.nodes[reductions[0]];
  if (stage.rank() < 2 || stage.shape.back() == 1)
    return {};

  // Beside the accumulators, a row of taps keeps its weights and its pixels.
  int64_t taps = std::min(sizeOf(stage.extents.back()), kMaxUnrolledTaps);
  int64_t room = std::max(target.vectorRegisters - 2 * taps - 1,
                          target.vectorRegisters / 2 - 1);
  int64_t lanes =
      hasOnlyBytes(algorithm) ? target.lanes(1) : lanesOf(algorithm, target);
  // A window's rows are fetched several times each, which pays only if they
  // come from memory.
  bool streams = activationBytes(algorithm) > double(target.l3Bytes) / 2;
  Schedules schedules;
  int64_t width = sizeOf(stage.shape[stage.rank() - 2]);
  for (int64_t pixels = std::min(room, kMaxPixels);
       pixels > 0 && schedules.size() < limit; --pixels) {
    pixels = evenBlock(width, pixels);
    schedules.push_back(
        write(algorithm, reductions[0], lanes, pixels, streams));
  }
  return schedules;
}

} // namespace ingot::cpu
