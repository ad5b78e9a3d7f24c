// Ranks the register tiles and blocks of a matrix product.

#include "TileCost.h"

#include "ingot/Schedule/Analysis.h"

#include <numeric>

using llvm::divideCeilSigned;

namespace ingot::cpu {

/// For one vector of weights.
constexpr double kDequantiseCycles = 2;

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

/// What one row takes of the lhs and of the result.
static double activationBytes(const GemmShape &shape) {
  return double(((shape.rowElements ? shape.rowElements : shape.k) + shape.n) *
                shape.elementBytes);
}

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
  cycles +=
      passCycles(target, double(shape.batch * shape.m) * activationBytes(shape),
                 tiling.streams);
  if (shape.isRhsCold)
    cycles = withColdBytes(target, cycles, rhsBytes, rowBlocks * shape.batch);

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
        double rowBytes = activationBytes(shape);
        // Two blocks and the rhs share L2.
        tiling.streams =
            panels * width >= shape.n &&
            outgrowsL2(target, double(shape.batch * shape.m) * rowBytes) &&
            double(tiling.blockRows) * rowBytes <= double(target.l2Bytes) / 3;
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

} // namespace ingot::cpu
