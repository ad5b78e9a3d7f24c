// A step of a block takes as long as the busiest of its multiprocessor's units:
// arithmetic, shared memory, instruction issue, or its share of L2. The blocks
// that are resident together hide each other's waits.

#include "Tiling.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

using llvm::divideCeilSigned;

namespace ingot::cuda {

/// What one multiprocessor does in a cycle.
constexpr double kSharedBytesPerCycle = 128, kPortBytesPerCycle = 64,
                 kThreadInstructionsPerCycle = 128;
/// The part of L2's peak rate that a kernel can expect.
constexpr double kL2Efficiency = 0.65;
constexpr double kLoadLatency = 500, kBarrierCycles = 60;

static bool isAsync(const Gpu &gpu, const GemmSide &side) {
  return gpu.hasAsyncCopy && !side.isComputed && side.width * side.bytes >= 4;
}

/// The loads that each thread makes of an operand in a step.
static int64_t piecesOf(const GemmShape &shape, const GemmTiling &tiling,
                        unsigned side) {
  return divideCeilSigned(tiling.tile[side] * tiling.step,
                          shape.sides[side].width * tiling.threads);
}

static int64_t registersOf(const Gpu &gpu, const GemmShape &shape,
                           const GemmTiling &tiling) {
  constexpr int64_t kBookkeeping = 32;
  int64_t edge = tiling.part[0] + tiling.part[1], words = shape.sumBytes / 4;
  // Fragments are read one round ahead of their use.
  int64_t count = kBookkeeping +
                  tiling.tile[0] * tiling.tile[1] / tiling.threads * words +
                  (shape.isTensor ? edge / 2 : edge * 4);
  for (auto [i, side] : llvm::enumerate(shape.sides)) {
    int64_t each = side.isPadded ? 5 : 2;
    if (!isAsync(gpu, side))
      each += divideCeilSigned(side.width * side.sourceBytes, 4) + 1;
    count += each * piecesOf(shape, tiling, i);
  }
  return count;
}

/// The bytes of both operands for one term.
static int64_t bytesPerTerm(const GemmShape &shape,
                            const std::array<int64_t, 2> &counts) {
  return counts[0] * shape.sides[0].bytes + counts[1] * shape.sides[1].bytes;
}

static int64_t sharedBytesOf(const GemmShape &shape, const GemmTiling &tiling) {
  // The gap after each row, and what reductions may need.
  constexpr int64_t kGapBytes = 32, kSpareBytes = 512;
  int64_t bytes = tiling.depth * tiling.step * bytesPerTerm(shape, tiling.tile);
  if (shape.sharesResult && !tiling.share)
    bytes = std::max(bytes, tiling.tile[0] *
                                (tiling.tile[1] * shape.sumBytes + kGapBytes));
  return bytes + shape.otherSharedBytes + kSpareBytes;
}

/// The cycles for which one step of one block keeps a multiprocessor busy.
static double stepCycles(const Gpu &gpu, const GemmShape &shape,
                         const GemmTiling &tiling, double l2Rate) {
  auto products = double(tiling.tile[0] * tiling.tile[1] * tiling.step);
  double rate = shape.isTensor
                    ? gpu.tensorFmaPerCycle * 2 / double(shape.sides[0].bytes)
                    : gpu.fmaPerCycle;
  // A warp of single threads reads each vector once for all that share it.
  int64_t warps = tiling.threads / gpu.warpThreads;
  auto read = double(bytesPerTerm(shape, tiling.part) * tiling.step * warps *
                     (shape.isTensor ? 1 : 16));
  auto staged = double(bytesPerTerm(shape, tiling.tile) * tiling.step);
  double instructions =
      shape.isTensor ? products / 64 + read / 16 : products + read / 8;
  double loaded = 0;
  for (auto [i, side] : llvm::enumerate(shape.sides)) {
    int64_t each = (isAsync(gpu, side) ? 4 : 8) + (side.isPadded ? 8 : 0);
    instructions += double(each * piecesOf(shape, tiling, i) * tiling.threads);
    loaded += double(std::min(tiling.tile[i], side.extent) * tiling.step *
                     side.sourceBytes);
  }
  std::array<double, 4> units = {
      products / rate, (read + staged) / kSharedBytesPerCycle,
      instructions / kThreadInstructionsPerCycle, loaded / l2Rate};
  // They never overlap perfectly.
  return *llvm::max_element(units) * 0.9 +
         std::accumulate(units.begin(), units.end(), 0.0) * 0.1;
}

std::optional<double> estimateCycles(const Gpu &gpu, const GemmShape &shape,
                                     const GemmTiling &tiling) {
  constexpr int64_t kMaxRegisters = 248;
  int64_t registers = registersOf(gpu, shape, tiling);
  int64_t shared = sharedBytesOf(shape, tiling);
  if (registers > kMaxRegisters || shared > gpu.maxSharedBytes)
    return std::nullopt;
  int64_t resident = std::min(
      {gpu.residentThreads / tiling.threads, gpu.residentSharedBytes / shared,
       gpu.residentRegisters / (registers * tiling.threads)});

  int64_t terms = tiling.share ? tiling.share : shape.terms;
  int64_t shares = divideCeilSigned(shape.terms, terms);
  int64_t blocks = shape.batch * shares, results = blocks;
  for (auto [side, tile] : llvm::zip(shape.sides, tiling.tile)) {
    blocks *= divideCeilSigned(side.extent, tile);
    results *= side.extent;
  }
  double l2 = gpu.l2BytesPerCycle * kL2Efficiency;
  double l2Rate = std::min(kPortBytesPerCycle,
                           l2 / double(std::min(blocks, gpu.multiprocessors)));
  double step = stepCycles(gpu, shape, tiling, l2Rate);
  auto steps = double(divideCeilSigned(terms, tiling.step));
  double busy =
      steps * step +
      double(tiling.tile[0] * tiling.tile[1] * shape.sumBytes) / l2Rate;

  // A load through registers has one step to arrive.
  bool runsAhead = isAsync(gpu, shape.sides[0]) && isAsync(gpu, shape.sides[1]);
  double latency = kLoadLatency / double(runsAhead ? tiling.depth - 1 : 1);
  double waits = 2 * kLoadLatency + steps * kBarrierCycles +
                 (steps - 1) * std::max(latency - step, 0.0);
  int64_t turns = divideCeilSigned(blocks, gpu.multiprocessors);
  int64_t together = std::min(resident, turns);
  double cycles =
      double(turns) / double(together) *
      std::max(double(together) * busy + waits / double(2 * together),
               busy + waits);
  for (const GemmSide &side : shape.sides)
    if (side.preparedBytes)
      cycles += kLaunchCycles + double(side.preparedBytes) / l2;
  if (tiling.share)
    cycles += kLaunchCycles + double(results * shape.sumBytes) / l2;
  return cycles;
}

/// The ways to deal a tile out to 128 or 256 threads.
static std::vector<GemmTiling> divisionsOf(const Gpu &gpu,
                                           const GemmShape &shape,
                                           std::array<int64_t, 2> tile) {
  int64_t least = shape.isTensor ? 16 : 1, most = shape.isTensor ? 64 : 8;
  std::vector<GemmTiling> tilings;
  for (int64_t rows = least; rows <= std::min(most, tile[0]); rows *= 2)
    for (int64_t columns = least; columns <= std::min(most, tile[1]);
         columns *= 2) {
      int64_t threads = tile[0] / rows * (tile[1] / columns) *
                        (shape.isTensor ? gpu.warpThreads : 1);
      if (threads == 128 || threads == 256)
        tilings.push_back({tile, {rows, columns}, threads});
    }
  return tilings;
}

/// The terms that a block might take: all, or whole steps of an equal share.
static std::vector<int64_t> sharesOf(const GemmShape &shape, int64_t step) {
  constexpr int64_t kMaxShares = 32, kMinSteps = 4;
  std::vector<int64_t> shares = {0};
  for (int64_t count = 2; shape.canSplit && count <= kMaxShares;
       count += std::max<int64_t>(count / 3, 1)) {
    int64_t steps = divideCeilSigned(shape.terms, count * step);
    if (steps >= kMinSteps && steps * step != shares.back())
      shares.push_back(steps * step);
  }
  return shares;
}

std::vector<GemmTiling> rankTilings(const Gpu &gpu, const GemmShape &shape) {
  std::vector<GemmTiling> divisions, ranked;
  for (int64_t rows : {16, 32, 64, 128, 256})
    for (int64_t columns : {16, 32, 64, 128, 256})
      if (shape.sides[0].group % rows == 0 &&
          shape.sides[1].group % columns == 0)
        llvm::append_range(divisions, divisionsOf(gpu, shape, {rows, columns}));

  // A line of 32 bytes is one sector.
  int64_t shortest = 32 / shape.sides[0].bytes;
  int64_t longest = shape.isTensor ? 4 * shortest : 16;
  int64_t deepest =
      isAsync(gpu, shape.sides[0]) && isAsync(gpu, shape.sides[1]) ? 4 : 2;
  for (GemmTiling tiling : divisions)
    for (tiling.step = std::min(shortest, longest); tiling.step <= longest;
         tiling.step *= 2)
      for (int64_t share : sharesOf(shape, tiling.step))
        for (tiling.depth = 2; tiling.depth <= deepest; ++tiling.depth) {
          tiling.share = share;
          if (std::optional<double> cycles =
                  estimateCycles(gpu, shape, tiling)) {
            // Of tilings that the model cannot tell apart, one that fetches two
            // steps ahead stands a slow load best.
            tiling.cycles = *cycles * (tiling.depth == 3 ? 1 : 1.02);
            ranked.push_back(tiling);
          }
        }
  llvm::sort(ranked, [](const GemmTiling &a, const GemmTiling &b) {
    return std::tie(a.cycles, a.tile, a.part, a.step, a.depth, a.share) <
           std::tie(b.cycles, b.tile, b.part, b.step, b.depth, b.share);
  });
  return ranked;
}

} // namespace ingot::cuda
