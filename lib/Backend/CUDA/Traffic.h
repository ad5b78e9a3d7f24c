// How a stage's loops move through memory. A warp's access costs one transfer
// for each 32-byte sector that it touches, which decides the loop that runs
// across threads, and how many elements each thread takes at once.

#ifndef INGOT_LIB_BACKEND_CUDA_TRAFFIC_H
#define INGOT_LIB_BACKEND_CUDA_TRAFFIC_H

#include "ingot/Schedule/Analysis.h"

namespace ingot::cuda {

/// A load or a store that a stage makes in each iteration.
struct Transfer {
  const Node *tensor;
  /// From the stage's loops to the tensor's axes.
  mlir::AffineMap map;
  /// In elements: where the first iteration is, and how far each loop's first
  /// step moves.
  Dim start;
  Shape strides;

  bool isContiguous(unsigned loop) const { return strides[loop] == 1; }
  /// Whether each step of `loop` goes to another part of memory.
  bool isScattered(unsigned loop) const {
    return strides[loop] != 0 && strides[loop] != 1;
  }
  /// Whether `loop` carries on where the loop after it ends.
  bool runsOn(const Node &stage, unsigned loop) const {
    return strides[loop] == strides[loop + 1] * stage.extents[loop + 1];
  }
};

Transfer transferOf(const Node &tensor, mlir::AffineMap map);

/// The arguments and the results of reductions among `accesses`.
std::vector<Transfer> loadsAmong(const Algorithm &algorithm,
                                 llvm::ArrayRef<Access> accesses);
std::vector<Transfer> loadsOf(const Algorithm &algorithm, unsigned stage);
/// Those of `out` go to the outputs, and any other stage's to its own buffer.
std::vector<Transfer> storesOf(const Algorithm &algorithm, unsigned stage);

/// The loop along which a warp's transfers touch the fewest sectors, unless no
/// loop has more than one iteration.
std::optional<unsigned> densestLoop(const Node &stage,
                                    llvm::ArrayRef<Transfer> transfers);

/// How many iterations fill a vector of the widest type that `loop` moves over.
int64_t widestLanes(llvm::ArrayRef<Transfer> transfers, unsigned loop);

/// The greatest divisor of `lanes` that divides `x` in every run.
int64_t commonFactor(int64_t lanes, Dim x);

/// The most iterations for which each transfer of a stage is one aligned
/// access, with the loops from `first` to `last` run as one.
int64_t alignedLanes(const Algorithm &algorithm, unsigned stage, unsigned first,
                     unsigned last);

} // namespace ingot::cuda

#endif // INGOT_LIB_BACKEND_CUDA_TRAFFIC_H
