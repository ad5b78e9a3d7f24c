// Ranks the register tiles and blocks of a Winograd kernel.

#include "TileCost.h"
#include "ingot/Dialect/Ingot/IR/Winograd.h"

using llvm::divideCeilSigned;

namespace ingot::cpu {

static constexpr int64_t kFilterPoints = kWinogradTaps * kWinogradTaps;

/// The points on each side of a transformed tile.
static int64_t sideOf(const WinogradShape &shape) {
  return shape.tile + kWinogradTaps - 1;
}

/// What a block of tiles of the input takes once it is transformed.
static double transformedBytes(const WinogradShape &shape, int64_t tiles) {
  return double(sideOf(shape) * sideOf(shape) * tiles * shape.inputChannels) *
         sizeof(float);
}

/// What one tile takes of the two images.
static double activationBytes(const WinogradShape &shape) {
  return double(shape.tile * shape.tile *
                (shape.inputChannels + shape.outputChannels)) *
         sizeof(float);
}

/// All points' products for `m` tiles, with each filter transformed in
/// registers.
static double leanCycles(const Target &target, const WinogradShape &shape,
                         const WinogradTiling &tiling, int64_t m) {
  int64_t side = sideOf(shape);
  int64_t tiles =
      side * side / tiling.points *
      divideCeilSigned(shape.outputChannels, target.lanes(sizeof(float)));
  return overBlocks(m, tiling.rows, [&](int64_t rows) {
    int64_t results = rows * tiling.points;
    // Two operations make each of a row's three taps, and one each point.
    double arithmetic = double(results + 2 * kWinogradTaps + tiling.points) /
                        target.fmaPerCycle;
    double loads = double(results + kFilterPoints) / target.loadsPerCycle;
    double step =
        std::max(arithmetic, loads) + 0.15 * std::min(arithmetic, loads);
    return double(tiles) *
           overBlocks(shape.inputChannels, kLeanChannels, [&](int64_t k) {
             return double(k) * step + 2 * double(results) + kTileCycles;
           });
  });
}

static double estimate(const Target &target, const WinogradShape &shape,
                       const WinogradTiling &tiling) {
  constexpr int64_t kBytes = sizeof(float);
  int64_t lanes = target.lanes(kBytes), width = tiling.vectors * lanes;
  int64_t side = sideOf(shape), points = side * side;
  int64_t c = shape.inputChannels, o = shape.outputChannels;
  int64_t tiles = shape.batch * shape.tileRows * shape.tileColumns;
  int64_t blockTiles = tiling.blockRows * tiling.blockColumns;
  int64_t blocks = shape.batch *
                   divideCeilSigned(shape.tileRows, tiling.blockRows) *
                   divideCeilSigned(shape.tileColumns, tiling.blockColumns);
  int64_t panels = divideCeilSigned(o, width);

  double cycles = overBlocks(shape.tileRows, tiling.blockRows, [&](int64_t h) {
    return overBlocks(shape.tileColumns, tiling.blockColumns, [&](int64_t w) {
      int64_t runs = shape.hasDynamicColumns ? h : 1;
      if (shape.isLean)
        return double(shape.batch * runs) *
               leanCycles(target, shape, tiling, h * w / runs);
      return double(shape.batch * points * runs) *
             productCycles(target, tiling.rows, tiling.vectors, h * w / runs, o,
                           c, lanes, kBytes);
    });
  });
  // A transform takes about `side` operations for each point.
  double transform = double(points) * (double(side) / target.fmaPerCycle + 0.5);
  cycles += transform * double(tiles) *
            double(divideCeilSigned(c, lanes) + divideCeilSigned(o, lanes));

  auto weightBytes =
      double((shape.isLean ? kFilterPoints : points) * c * o * kBytes);
  double inputBytes = transformedBytes(shape, blockTiles);
  auto productBytes = double(points * blockTiles * width * kBytes);
  double perPanel = inputBytes + productBytes + weightBytes / double(panels);
  cycles += double(blocks - 1) *
            rereadCycles(target, weightBytes,
                         weightBytes + inputBytes + productBytes);
  cycles += double(blocks * panels) *
            rereadCycles(target, inputBytes + 2 * productBytes, perPanel);
  if (tiling.sharesInput)
    cycles +=
        2 * kExposed * double(blocks) * inputBytes / target.l3BytesPerCycle;
  cycles += passCycles(target, double(tiles) * activationBytes(shape),
                       tiling.streams);
  cycles = withColdBytes(target, cycles, weightBytes, blocks);

  double largest = double(blockTiles) / double(tiles);
  if (!tiling.sharesInput)
    return cycles * imbalance(blocks, largest);
  return cycles * imbalance(blocks * panels,
                            largest * std::min(double(width) / double(o), 1.0));
}

/// Calls `visit(rows, vectors, points)` for each register tile of a lean
/// kernel.
template <typename Visit>
static void forEachLeanTile(const Target &target, int64_t m, int64_t side,
                            Visit visit) {
  // For a row of the filter, its sums, a point of it and a broadcast.
  constexpr int64_t kSpareRegisters = 7;
  for (int64_t points = 1; points <= side; ++points)
    for (int64_t rows = 1; rows <= std::min(kMaxRows, m); ++rows)
      if (side % points == 0 &&
          rows * points + kSpareRegisters <= target.vectorRegisters)
        visit(rows, 1, points);
}

std::vector<WinogradTiling> rankTilings(const Target &target,
                                        const WinogradShape &shape) {
  // The scratch of larger blocks would be far outside any cache.
  constexpr int64_t kMaxBlockTiles = 112;
  std::set<std::pair<int64_t, int64_t>> blocks;
  for (int64_t columns : blockSizes(shape.tileColumns))
    if (columns <= kMaxBlockTiles)
      blocks.insert({1, columns});
  for (int64_t rows : blockSizes(shape.tileRows))
    if (rows * shape.tileColumns <= kMaxBlockTiles)
      blocks.insert({rows, shape.tileColumns});

  std::vector<WinogradTiling> tilings;
  int64_t side = sideOf(shape);
  auto tiles = double(shape.batch * shape.tileRows * shape.tileColumns);
  double tileBytes = activationBytes(shape);
  for (auto [blockRows, blockColumns] : blocks) {
    int64_t blockTiles = blockRows * blockColumns;
    auto consider = [&](int64_t rows, int64_t vectors, int64_t points = 1) {
      if ((shape.hasDynamicColumns || shape.hasDynamicRows) &&
          rows > kMaxScatteredRows)
        return;
      for (bool sharesInput : {false, true}) {
        WinogradTiling tiling{rows,         vectors,     blockRows,
                              blockColumns, sharesInput, points};
        tiling.streams =
            !sharesInput && outgrowsL2(target, tiles * tileBytes) &&
            double(blockTiles) * tileBytes <= double(target.l2Bytes);
        tiling.prefetchesInput =
            transformedBytes(shape, blockTiles) > 1.5 * double(target.l2Bytes);
        tiling.cycles = estimate(target, shape, tiling);
        tilings.push_back(tiling);
      }
    };
    if (shape.isLean)
      forEachLeanTile(target, blockTiles, side, consider);
    else
      forEachTile(target, blockTiles, shape.outputChannels,
                  target.lanes(sizeof(float)), shape.panelDivides, consider);
  }
  return bestFirst(std::move(tilings));
}

} // namespace ingot::cpu
