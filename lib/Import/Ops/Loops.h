// Loops that an op's builder leaves to run time.

#ifndef INGOT_LIB_IMPORT_OPS_LOOPS_H
#define INGOT_LIB_IMPORT_OPS_LOOPS_H

#include "ingot/Import/TensorBuilder.h"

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

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_OPS_LOOPS_H
