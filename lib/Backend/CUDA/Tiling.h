// Estimates what each way to tile a matrix product costs on a GPU.

#ifndef INGOT_LIB_BACKEND_CUDA_TILING_H
#define INGOT_LIB_BACKEND_CUDA_TILING_H

#include "ingot/Target/Target.h"

#include <array>

namespace ingot::cuda {

/// What one more launch costs.
inline constexpr double kLaunchCycles = 2000;

/// The rows of a product or its columns, and the operand that varies along
/// them.
struct GemmSide {
  int64_t extent = 1;
  /// What a tile must divide, or 0.
  int64_t group = 0;
  /// Of an element in shared memory, and of what it is made from.
  int64_t bytes = 4, sourceBytes = 4;
  /// The elements that one load can take.
  int64_t width = 1;
  bool isComputed = false, isPadded = false;
  /// What a launch that computes the operand beforehand moves, or 0.
  int64_t preparedBytes = 0;
};

struct GemmShape {
  int64_t batch = 1, terms = 1;
  std::array<GemmSide, 2> sides;
  int64_t sumBytes = 4;
  bool isTensor = false;
  /// Whether several blocks may share the terms of one tile.
  bool canSplit = false;
  /// Whether the sums go to their readers through shared memory, and what else
  /// the block keeps there.
  bool sharesResult = true;
  int64_t otherSharedBytes = 0;
};

struct GemmTiling {
  /// A block's rows and columns, and those of one of its warps or threads.
  std::array<int64_t, 2> tile, part;
  int64_t threads = 0;
  /// The terms of a step, and how many steps are in flight.
  int64_t step = 0, depth = 0;
  /// The terms that one block takes, or 0 for all of them.
  int64_t share = 0;
  double cycles = 0;
};

/// Nothing if the tiling does not fit in registers and shared memory.
std::optional<double> estimateCycles(const Gpu &gpu, const GemmShape &shape,
                                     const GemmTiling &tiling);

/// The tilings that fit, the fastest first.
std::vector<GemmTiling> rankTilings(const Gpu &gpu, const GemmShape &shape);

} // namespace ingot::cuda

#endif // INGOT_LIB_BACKEND_CUDA_TILING_H
