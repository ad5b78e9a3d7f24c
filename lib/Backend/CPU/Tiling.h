// The analytic model that chooses register tiles and blocks. It sees only sizes
// and the target, so the conv stage and the schedulers get the same answers.

#ifndef INGOT_LIB_BACKEND_CPU_TILING_H
#define INGOT_LIB_BACKEND_CPU_TILING_H

#include "ingot/Target/Target.h"

#include <map>
#include <vector>

namespace ingot::cpu {

/// `batch` products of [m, k] and [k, n], with vectors along n. The rhs is the
/// operand that varies along n.
struct GemmShape {
  int64_t batch = 1, m = 1, n = 1, k = 1;
  int64_t elementBytes = 4;
  int64_t lanes = 1;
  /// If not 0, the lhs's rows are evenly spaced only in runs this long, as an
  /// image's pixels are under a stride or a window.
  int64_t rowRun = 0;
  /// Whether `m` is only typical. A register tile then ends with its run.
  bool isDynamic = false;
  /// From one row of the lhs to the next, if it is read in place.
  int64_t rowStride = 0;
  /// If not 0, a panel's width must divide this.
  int64_t panelDivides = 0;
  /// Blocks of k are multiples of this.
  int64_t kStep = 1;
  /// The distinct elements of the lhs for each row: fewer than k under a
  /// window.
  int64_t rowElements = 0;
  /// Whether the innermost reduced loop is so short that it will be unrolled.
  bool hasShortLoop = false;
  /// Whether each task first copies its rows of the lhs.
  bool copiesLhs = false;
  /// Whether the rhs is a weight, which comes from memory.
  bool isRhsCold = true;
  /// If above 1, the operands are bytes, of which a dot product takes so many.
  int64_t group = 1;
  /// Whether the register tile has a further row, which sums the rhs.
  bool sumsRhs = false;
  /// If not 0, each task dequantises its panels, from so many bytes an element.
  double quantisedBytes = 0;
};

struct GemmTiling {
  /// The register tile, in rows and in vectors. Its width is a panel's.
  int64_t rows, vectors;
  /// What one task computes, in rows and in panels.
  int64_t blockRows, blockPanels;
  int64_t blockK;
  /// Whether a task fetches the next one's rows of the lhs and of the result.
  bool streams;
  double cycles;
};

/// Best first, and never empty.
std::vector<GemmTiling> rankTilings(const Target &target,
                                    const GemmShape &shape);

/// The target, with its dot product in the place of its multiply-add.
Target withDotProducts(const Target &target);

/// F(tile × tile, 3 × 3) over `tileRows` × `tileColumns` tiles of each image.
struct WinogradShape {
  int64_t tile, batch, tileRows, tileColumns, inputChannels, outputChannels;
  /// If not 0, a panel's width must divide this.
  int64_t panelDivides = 0;
  bool hasDynamicColumns = false, hasDynamicRows = false;
  /// Whether the kernel transforms the weights.
  bool isLean = false;
};

/// A lean kernel takes so many input channels through all points, while their
/// filters are in L1.
inline constexpr int64_t kLeanChannels = 32;

struct WinogradTiling {
  int64_t rows, vectors;
  /// A block of tiles: whole rows of them, or part of one row.
  int64_t blockRows, blockColumns;
  /// Whether all tiles are transformed first, and each task then takes one
  /// panel of a block. Otherwise a task takes a block through all three steps.
  bool sharesInput;
  /// The points in a register tile, which only a lean kernel has several of.
  int64_t points = 1;
  /// Whether a block fetches the next one's rows of the images.
  bool streams = false;
  /// Whether the product for one point fetches the next one's transformed
  /// input.
  bool prefetchesInput = false;
  double cycles = 0;
};

std::vector<WinogradTiling> rankTilings(const Target &target,
                                        const WinogradShape &shape);

/// The first `limit` of the ranked `tilings`, with only a few for each register
/// tile, since the model's errors are alike for those.
template <typename Tiling>
std::vector<Tiling> varied(const std::vector<Tiling> &tilings, size_t limit) {
  constexpr int kPerTile = 4;
  std::map<std::pair<int64_t, int64_t>, int> taken;
  std::vector<Tiling> chosen;
  for (const Tiling &tiling : tilings)
    if (chosen.size() < limit &&
        taken[{tiling.rows, tiling.vectors}]++ < kPerTile)
      chosen.push_back(tiling);
  return chosen;
}

/// Whether several steps of a register tile fit in one loop body. LLVM loads a
/// step's row of the panel early, and spills if there is no room for it.
bool canUnroll(const Target &target, int64_t rows, int64_t vectors);

/// What work costs, relative to a perfect share, when it is cut into pieces of
/// at most `largest` of the whole. The thread count is unknown until the run,
/// so this is a mean over usual ones.
double imbalance(int64_t tasks, double largest);

} // namespace ingot::cpu

#endif // INGOT_LIB_BACKEND_CPU_TILING_H
