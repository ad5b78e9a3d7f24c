#include "Tiling.h"

#include "ingot/Schedule/Analysis.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <numeric>
#include <set>

using llvm::divideCeilSigned;

namespace ingot::cpu {

constexpr int64_t kMaxRows = 12, kMaxVectors = 8;
/// Rows at unrelated addresses need a general register each, and a dynamic
/// count of rows needs a tile of each smaller height.
constexpr int64_t kMaxScatteredRows = 8;
/// Entering and leaving a register tile, and taking a task.
constexpr double kTileCycles = 16, kTaskCycles = 60;
/// For one vector of weights.
constexpr double kDequantiseCycles = 2;
/// The share of a transfer from beyond L2 that arithmetic does not hide.
constexpr double kExposed = 0.4;

double imbalance(int64_t tasks, double largest) {
  constexpr std::pair<int64_t, double> kThreadCounts[] = {
      {1, 0.42}, {2, 0.46}, {4, 0.09}, {8, 0.025}, {16, 0.005}};
  double mean = 0;
  for (auto [threads, weight] : kThreadCounts) {
    double busiest = largest * double(divideCeilSigned(tasks, threads));
    mean += weight * std::min(busiest, 1.0) * double(threads);
  }
  return mean;
}

static bool fitsRegisters(const Target &target, int64_t rows, int64_t vectors) {
  // The accumulators, a row of the panel, one broadcast, and perhaps a product.
  return rows * vectors + (rows > 1 ? vectors : 1) + 1 + !target.hasFma <=
         target.vectorRegisters;
}

bool canUnroll(const Target &target, int64_t rows, int64_t vectors) {
  return rows == 1 ||
         fitsRegisters(target, rows + (target.hasFma ? 1 : 2), vectors);
}

/// Whether rows `strideBytes` apart would push each other out of L1.
static bool rowsConflict(const Target &target, int64_t rows,
                         int64_t strideBytes) {
  // An L1 that is indexed within a page has a page in each way.
  constexpr int64_t kWayBytes = 4096;
  int64_t ways = target.l1Bytes / kWayBytes;
  int64_t sets = kWayBytes / std::gcd(kWayBytes, strideBytes);
  // The panel streams through the same sets.
  return strideBytes != 0 && divideCeilSigned(rows, sets) > ways - 2;
}

/// The cycles of one register tile over `k` steps, of which each reads
/// `streamedBytes` from L2.
static double tileCycles(const Target &target, int64_t rows, int64_t vectors,
                         int64_t k, double streamedBytes) {
  auto results = double(rows * vectors);
  // With only just enough accumulators, any late load stalls the next step.
  double arithmetic =
      std::max(results / target.fmaPerCycle, 1.2 * double(target.fmaLatency));
  double loads = double(rows + vectors) / target.loadsPerCycle;
  double stream = streamedBytes / target.l2BytesPerCycle;
  // What does not bound a step still gets in its way now and then.
  double step = std::max({arithmetic, loads, stream}) + 0.06 * (loads + stream);
  return double(k) * step + results + kTileCycles;
}

/// Sums `cost(size)` over the blocks of `size` that cover `extent`.
template <typename Cost>
static double overBlocks(int64_t extent, int64_t size, Cost cost) {
  int64_t whole = extent / size, rest = extent % size;
  return (whole ? double(whole) * cost(size) : 0) + (rest ? cost(rest) : 0);
}

/// The arithmetic of [m, k] × [k, n], with all operands in L2 or nearer.
static double productCycles(const Target &target, int64_t rows, int64_t vectors,
                            int64_t m, int64_t n, int64_t k, int64_t lanes,
                            int64_t bytes) {
  int64_t room = target.l1Bytes * 3 / 4;
  bool lhsStays = (m + 2 * vectors * lanes) * k * bytes <= room ||
                  (m <= rows && m * k * bytes <= room / 2);
  return overBlocks(n, vectors * lanes, [&](int64_t width) {
    bool panelStays = (width + 2 * rows) * k * bytes <= room;
    // A panel that stays in L1 is read once for all of the rows.
    double share = panelStays ? 1.0 / double(divideCeilSigned(m, rows)) : 1.0;
    return overBlocks(m, rows, [&](int64_t height) {
      double streamed = double(bytes) *
                        (double(width) * share + double(lhsStays ? 0 : height));
      return tileCycles(target, height, divideCeilSigned(width, lanes), k,
                        streamed);
    });
  });
}

/// The exposed cycles of reading `bytes` again, after `between` bytes in all.
static double rereadCycles(const Target &target, double bytes, double between) {
  // A cache starts to miss well before it is full.
  double missed =
      std::clamp(between / double(target.l2Bytes) * 2 - 1.2, 0.0, 1.0);
  double rate = between > double(target.l3Bytes) ? target.memoryBytesPerCycle
                                                 : target.l3BytesPerCycle;
  return kExposed * bytes * missed / rate;
}

/// Adds the weights' one trip from memory, which overlaps the arithmetic.
static double withColdBytes(const Target &target, double cycles, double bytes) {
  double trip = bytes / target.memoryBytesPerCycle;
  return std::max(cycles, trip) + kExposed * std::min(cycles, trip);
}

/// Sizes that cut `count` into 1, 2, 3, 4, 6, 8, 12, ... nearly equal blocks.
static std::set<int64_t> blockSizes(int64_t count) {
  std::set<int64_t> sizes = {1};
  for (int64_t blocks = 1; blocks <= count; blocks *= 2) {
    sizes.insert(divideCeilSigned(count, blocks));
    sizes.insert(divideCeilSigned(count, blocks * 3));
  }
  return sizes;
}

/// Calls `visit(rows, vectors)` for each register tile worth considering.
template <typename Visit>
static void forEachTile(const Target &target, int64_t m, int64_t n,
                        int64_t lanes, int64_t panelDivides, Visit visit) {
  for (int64_t vectors = 1;
       vectors <= std::min(kMaxVectors, divideCeilSigned(n, lanes));
       ++vectors) {
    if (vectors > 1 && panelDivides % (vectors * lanes) != 0)
      continue;
    for (int64_t rows = 1; rows <= std::min(kMaxRows, m); ++rows)
      if (fitsRegisters(target, rows, vectors))
        visit(rows, vectors);
  }
}

template <typename Tiling>
static std::vector<Tiling> bestFirst(std::vector<Tiling> tilings) {
  std::ranges::sort(tilings, {}, &Tiling::cycles);
  return tilings;
}

//===----------------------------------------------------------------------===//
// Matrix products
//===----------------------------------------------------------------------===//

static double estimate(const Target &target, const GemmShape &shape,
                       const GemmTiling &tiling) {
  auto bytes = double(shape.elementBytes);
  int64_t width = tiling.vectors * shape.lanes;
  int64_t rowBlocks = divideCeilSigned(shape.m, tiling.blockRows);
  int64_t panels = divideCeilSigned(shape.n, width);
  int64_t columnBlocks = divideCeilSigned(panels, tiling.blockPanels);

  double cycles = overBlocks(shape.m, tiling.blockRows, [&](int64_t m) {
    return overBlocks(shape.k, tiling.blockK, [&](int64_t k) {
      return overBlocks(m, shape.isDynamic && shape.rowRun ? shape.rowRun : m,
                        [&](int64_t run) {
                          return productCycles(target, tiling.rows,
                                               tiling.vectors, run, shape.n, k,
                                               shape.lanes, shape.elementBytes);
                        });
    });
  });

  double rowBytes =
      double(shape.rowElements ? shape.rowElements : shape.k) * bytes;
  double lhsBytes = double(shape.m) * rowBytes;
  double rhsBytes = double(shape.k * shape.n) *
                    (shape.quantisedBytes > 0 ? shape.quantisedBytes : bytes);
  double blockBytes = double(tiling.blockRows) * rowBytes;
  double slabBytes = double(tiling.blockK * width) * bytes;
  double resultBytes = double(tiling.blockRows * shape.n) * bytes;
  cycles += double(rowBlocks - 1) *
            rereadCycles(target, rhsBytes, rhsBytes + blockBytes + resultBytes);
  cycles += double(panels - 1) *
            rereadCycles(target, lhsBytes, blockBytes + 2 * slabBytes);
  if (shape.copiesLhs)
    cycles += double(columnBlocks) * lhsBytes * 2 / target.l2BytesPerCycle *
              (1 + double(shape.rowRun) / double(tiling.blockRows));
  cycles += double(rowBlocks * columnBlocks) * kTaskCycles;
  // Each block of rows goes over the rhs once more, to dequantise or to sum it.
  double rhsVectors =
      double(rowBlocks * shape.k * shape.n) / double(shape.lanes);
  if (shape.quantisedBytes > 0)
    cycles += rhsVectors * kDequantiseCycles;
  if (shape.group > 1 && target.dot.isLeftUnsigned)
    cycles += rhsVectors;
  cycles *= double(shape.batch);
  if (shape.isRhsCold)
    cycles = withColdBytes(target, cycles, rhsBytes);

  double largest =
      double(tiling.blockRows) / double(shape.m) *
      std::min(double(tiling.blockPanels * width) / double(shape.n), 1.0) /
      double(shape.batch);
  double share = imbalance(shape.batch * rowBlocks * columnBlocks, largest);
  // A run may bring only a few rows, and must then share out large weights.
  if (shape.isDynamic && rhsBytes > double(target.l2Bytes) / 4)
    share = (share + imbalance(columnBlocks, 1 / double(columnBlocks))) / 2;
  return cycles * share;
}

static std::vector<GemmTiling> rankProducts(const Target &target,
                                            const GemmShape &shape) {
  std::vector<GemmTiling> tilings;
  // Without a dot product, bytes are widened in registers of their own.
  bool needsSpareRow = shape.sumsRhs || shape.elementBytes == 1;
  auto consider = [&](int64_t rows, int64_t vectors) {
    if (((shape.isDynamic || shape.rowRun % rows != 0) &&
         rows > kMaxScatteredRows) ||
        (needsSpareRow && !fitsRegisters(target, rows + 1, vectors)) ||
        (shape.hasShortLoop && !canUnroll(target, rows, vectors)) ||
        rowsConflict(target, rows, shape.rowStride * shape.elementBytes))
      return;
    int64_t width = vectors * shape.lanes;
    // A slab of the rhs shares L2 with the next one and with the lhs.
    int64_t stepBytes = shape.kStep * width * shape.elementBytes;
    int64_t blockK =
        shape.m <= rows
            ? shape.k
            : shape.kStep * evenBlock(shape.k / shape.kStep,
                                      target.l2Bytes / 4 / stepBytes);
    // A copy of whole runs has no more halo than it must.
    int64_t unit = (shape.copiesLhs || shape.isDynamic) && shape.rowRun
                       ? shape.rowRun
                       : rows;
    for (int64_t units : blockSizes(divideCeilSigned(shape.m, unit)))
      for (int64_t panels : blockSizes(divideCeilSigned(shape.n, width))) {
        GemmTiling tiling{rows, vectors, std::min(units * unit, shape.m),
                          panels, blockK};
        tiling.cycles = estimate(target, shape, tiling);
        tilings.push_back(tiling);
      }
  };
  forEachTile(target, shape.m, shape.n, shape.lanes, shape.panelDivides,
              consider);
  return bestFirst(std::move(tilings));
}

Target withDotProducts(const Target &target) {
  Target integers = target;
  integers.hasFma = target.dot.accumulates;
  integers.fmaPerCycle = std::min(target.dot.perCycle, target.fmaPerCycle);
  return integers;
}

std::vector<GemmTiling> rankTilings(const Target &target,
                                    const GemmShape &shape) {
  if (shape.group == 1)
    return rankProducts(target, shape);
  // A group costs what one term of 32 bits does.
  GemmShape words = shape;
  int64_t step = std::max(shape.kStep, shape.group);
  words.elementBytes = sizeof(int32_t);
  words.kStep = divideCeilSigned(step, shape.group);
  words.k = divideCeilSigned(shape.k, step) * words.kStep;
  words.rowElements = divideCeilSigned(shape.rowElements, shape.group);
  words.rowStride = shape.rowStride / words.elementBytes;
  std::vector<GemmTiling> tilings =
      rankProducts(withDotProducts(target), words);
  int64_t unit = shape.kStep == 1 ? shape.group : shape.kStep;
  for (GemmTiling &tiling : tilings)
    tiling.blockK =
        tiling.blockK == words.k ? shape.k : tiling.blockK / words.kStep * unit;
  return tilings;
}

//===----------------------------------------------------------------------===//
// Winograd
//===----------------------------------------------------------------------===//

static double estimate(const Target &target, const WinogradShape &shape,
                       const WinogradTiling &tiling) {
  constexpr int64_t kBytes = sizeof(float);
  int64_t lanes = target.lanes(kBytes), width = tiling.vectors * lanes;
  int64_t side = shape.tile + 2, points = side * side;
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
      return double(shape.batch * points * runs) *
             productCycles(target, tiling.rows, tiling.vectors, h * w / runs, o,
                           c, lanes, kBytes);
    });
  });
  // A transform takes about `side` operations for each point.
  double transform = double(points) * (double(side) / target.fmaPerCycle + 0.5);
  cycles += transform * double(tiles) *
            double(divideCeilSigned(c, lanes) + divideCeilSigned(o, lanes));

  auto weightBytes = double(points * c * o * kBytes);
  auto inputBytes = double(points * blockTiles * c * kBytes);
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
  cycles = withColdBytes(target, cycles, weightBytes);

  double largest = double(blockTiles) / double(tiles);
  if (!tiling.sharesInput)
    return cycles * imbalance(blocks, largest);
  return cycles * imbalance(blocks * panels,
                            largest * std::min(double(width) / double(o), 1.0));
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
  for (auto [blockRows, blockColumns] : blocks)
    forEachTile(target, blockRows * blockColumns, shape.outputChannels,
                target.lanes(sizeof(float)), shape.panelDivides,
                [&](int64_t rows, int64_t vectors) {
                  if ((shape.hasDynamicColumns || shape.hasDynamicRows) &&
                      rows > kMaxScatteredRows)
                    return;
                  for (bool sharesInput : {false, true}) {
                    WinogradTiling tiling{rows, vectors, blockRows,
                                          blockColumns, sharesInput};
                    tiling.cycles = estimate(target, shape, tiling);
                    tilings.push_back(tiling);
                  }
                });
  return bestFirst(std::move(tilings));
}

} // namespace ingot::cpu
