// The terms that the estimates of matrix products and of Winograd share.

#ifndef INGOT_LIB_BACKEND_CPU_TILECOST_H
#define INGOT_LIB_BACKEND_CPU_TILECOST_H

#include "Tiling.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <set>

namespace ingot::cpu {

inline constexpr int64_t kMaxRows = 12, kMaxVectors = 8;
/// Rows at unrelated addresses need a general register each, and a dynamic
/// count of rows needs a tile of each smaller height.
inline constexpr int64_t kMaxScatteredRows = 8;
/// Entering and leaving a register tile, and taking a task.
inline constexpr double kTileCycles = 16, kTaskCycles = 60;
/// The share of a transfer from beyond L2 that arithmetic does not hide.
inline constexpr double kExposed = 0.4;

bool fitsRegisters(const Target &target, int64_t rows, int64_t vectors);

/// The arithmetic of [m, k] × [k, n], with all operands in L2 or nearer.
double productCycles(const Target &target, int64_t rows, int64_t vectors,
                     int64_t m, int64_t n, int64_t k, int64_t lanes,
                     int64_t bytes);

/// The exposed cycles of reading `bytes` again, after `between` bytes in all.
double rereadCycles(const Target &target, double bytes, double between);

/// Adds the weights' one trip from memory. It overlaps the arithmetic of the
/// first of `passes` over them.
double withColdBytes(const Target &target, double cycles, double bytes,
                     int64_t passes);

/// The exposed cycles of one pass over activations, which the last kernel left
/// in some cache.
double passCycles(const Target &target, double bytes, bool streams);

/// Sizes that cut `count` into 1, 2, 3, 4, 6, 8, 12, ... nearly equal blocks.
std::set<int64_t> blockSizes(int64_t count);

/// Whether activations of so many bytes are mostly beyond L2 when they are
/// read.
bool outgrowsL2(const Target &target, double bytes);

/// Sums `cost(size)` over the blocks of `size` that cover `extent`.
template <typename Cost>
double overBlocks(int64_t extent, int64_t size, Cost cost) {
  int64_t whole = extent / size, rest = extent % size;
  return (whole ? double(whole) * cost(size) : 0) + (rest ? cost(rest) : 0);
}

/// Calls `visit(rows, vectors)` for each register tile worth considering.
template <typename Visit>
void forEachTile(const Target &target, int64_t m, int64_t n, int64_t lanes,
                 int64_t panelDivides, Visit visit) {
  for (int64_t vectors = 1;
       vectors <= std::min(kMaxVectors, llvm::divideCeilSigned(n, lanes));
       ++vectors) {
    if (vectors > 1 && panelDivides % (vectors * lanes) != 0)
      continue;
    for (int64_t rows = 1; rows <= std::min(kMaxRows, m); ++rows)
      if (fitsRegisters(target, rows, vectors))
        visit(rows, vectors);
  }
}

template <typename Tiling>
std::vector<Tiling> bestFirst(std::vector<Tiling> tilings) {
  std::ranges::sort(tilings, {}, &Tiling::cycles);
  return tilings;
}

} // namespace ingot::cpu

#endif // INGOT_LIB_BACKEND_CPU_TILECOST_H
