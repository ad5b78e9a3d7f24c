// Reads a contraction as a matrix product, and writes its block product.

#ifndef INGOT_LIB_BACKEND_CUDA_GEMM_H
#define INGOT_LIB_BACKEND_CUDA_GEMM_H

#include "Schedulers.h"
#include "Tiling.h"

namespace ingot::cuda {

/// Neighbouring axes of a result that count as one, and the operand that varies
/// along them.
struct AxisRun {
  unsigned begin = 0, end = 0;
  unsigned read = 0;
  /// A stage of the operand that gets a launch of its own, so that the blocks
  /// that share an element only copy it.
  std::optional<unsigned> prepared;

  bool contains(unsigned axis) const { return begin <= axis && axis < end; }
};

/// The rows, then the columns.
using GemmAxes = std::array<AxisRun, 2>;

/// The last stage of an operand that does more than move or pad it.
std::optional<unsigned> computedPartOf(const Algorithm &algorithm,
                                       const Node::Read &read);

/// Nothing if a block product cannot compute the stage.
std::optional<GemmShape> describeGemm(const Algorithm &algorithm,
                                      const Gpu &gpu, unsigned id,
                                      const GemmAxes &axes);

/// Cuts the current stage's `loops`, which run over one block's rows and
/// columns, and its terms into a block product. `serial` gives the sides that
/// get a loop over tiles, since the block may not have just one whole tile.
void writeBlockProduct(ScheduleBuilder &schedule, const GemmShape &shape,
                       const GemmTiling &tiling, Names loops,
                       const std::string &terms, Names outside,
                       std::array<bool, 2> serial);

/// Deals the rows and columns of one block of `out`, which is the current
/// stage, out to its threads, so that their stores coalesce. `column` is the
/// last axis of the columns.
void writeEpilogue(ScheduleBuilder &schedule, const Algorithm &algorithm,
                   const Names &blocks, const Names &loops, unsigned column);

} // namespace ingot::cuda

#endif // INGOT_LIB_BACKEND_CUDA_GEMM_H
