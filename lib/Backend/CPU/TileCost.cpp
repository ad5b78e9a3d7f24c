#include "TileCost.h"

using llvm::divideCeilSigned;

namespace ingot::cpu {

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

bool fitsRegisters(const Target &target, int64_t rows, int64_t vectors) {
  // The accumulators, a row of the panel, one broadcast, and perhaps a product.
  return rows * vectors + (rows > 1 ? vectors : 1) + 1 + !target.hasFma <=
         target.vectorRegisters;
}

bool canUnroll(const Target &target, int64_t rows, int64_t vectors) {
  return rows == 1 ||
         fitsRegisters(target, rows + (target.hasFma ? 1 : 2), vectors);
}

/// The cycles of one register tile over `k` steps, of which each reads
/// `streamedBytes` from L2.
static double tileCycles(const Target &target, int64_t rows, int64_t vectors,
                         int64_t k, double streamedBytes) {
  auto results = double(rows * vectors);
  // With only just enough accumulators, any late load stalls the next step.
  double arithmetic =
      std::max(results / target.fmaPerCycle, 1.5 * double(target.fmaLatency));
  double loads = double(rows + vectors) / target.loadsPerCycle;
  double stream = streamedBytes / target.l2BytesPerCycle;
  // What does not bound a step still gets in its way now and then.
  double step = std::max({arithmetic, loads, stream}) + 0.06 * (loads + stream);
  return double(k) * step + results + kTileCycles;
}

double productCycles(const Target &target, int64_t rows, int64_t vectors,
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

double rereadCycles(const Target &target, double bytes, double between) {
  // A cache starts to miss well before it is full.
  double missed =
      std::clamp(between / double(target.l2Bytes) * 2 - 1.2, 0.0, 1.0);
  double rate = between > double(target.l3Bytes) ? target.memoryBytesPerCycle
                                                 : target.l3BytesPerCycle;
  return kExposed * bytes * missed / rate;
}

double withColdBytes(const Target &target, double cycles, double bytes,
                     int64_t passes) {
  double trip = bytes / target.memoryBytesPerCycle;
  double hidden = std::min(cycles / double(passes), trip);
  return cycles + trip - (1 - kExposed) * hidden;
}

bool outgrowsL2(const Target &target, double bytes) {
  return bytes > double(target.l2Bytes) / 2;
}

double passCycles(const Target &target, double bytes, bool streams) {
  return rereadCycles(target, bytes, bytes) * (streams ? 0.5 : 1);
}

std::set<int64_t> blockSizes(int64_t count) {
  std::set<int64_t> sizes = {1};
  for (int64_t blocks = 1; blocks <= count; blocks *= 2) {
    sizes.insert(divideCeilSigned(count, blocks));
    sizes.insert(divideCeilSigned(count, blocks * 3));
  }
  return sizes;
}

} // namespace ingot::cpu
