// Loops that an op's builder leaves to run time.

#ifndef INGOT_LIB_IMPORT_OPS_LOOPS_H
#define INGOT_LIB_IMPORT_OPS_LOOPS_H

#include "ingot/Import/Node.h"

namespace ingot::importer {

/// One turn. It gets the turn's number as a rank-0 int64, the states and the
/// slices. It returns the new states, and then a slice of each stacked result.
using ScanBody = llvm::function_ref<std::vector<Tensor>(
    TensorBuilder &, Tensor turn, llvm::ArrayRef<Tensor> states,
    llvm::ArrayRef<Tensor> slices)>;

/// Runs `body` `count` times, each with the next slice along axis 0 of each of
/// `scanned`. Returns the last states, and then the stacked results. With
/// `reverse`, slices are read and written from the last to the first, while the
/// turn still counts up. `body` may use any tensor from outside, and may be
/// called more than once to find which extents of the states change.
std::vector<Tensor> scan(TensorBuilder &b, Dim count,
                         llvm::ArrayRef<Tensor> states,
                         llvm::ArrayRef<Tensor> scanned, bool reverse,
                         ScanBody body);

/// A loop in full.
struct LoopHeader {
  /// The most turns. It is the first extent of each of `scanned`.
  Dim count = Dim::kMaxSymbol;
  /// 0 if there is to be no first turn, and else 1.
  Dim proceeds = 1;
  std::vector<GraphValue> states;
  std::vector<Tensor> scanned;
  /// Which of the scanned tensors, and which of the stacked results, go from
  /// the last slice to the first. The last flag serves for the rest.
  llvm::SmallVector<bool> readsBackwards, writesBackwards;
};

/// What a turn gives.
struct Turn {
  /// The new states, and then a slice of each stacked result.
  Outputs results;
  /// 0 if it is the last, and else 1.
  Dim proceeds = 1;
};

using LoopBody =
    llvm::function_ref<Turn(Dim turn, llvm::ArrayRef<GraphValue> states,
                            llvm::ArrayRef<Tensor> slices)>;

/// As `scan`. The states may be sequences and optionals too.
Outputs loop(TensorBuilder &b, const LoopHeader &header, LoopBody body);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_OPS_LOOPS_H
