// Running totals, and what follows from them: where each part of a result
// starts, and how large that result is.

#ifndef INGOT_LIB_IMPORT_OPS_COUNTING_H
#define INGOT_LIB_IMPORT_OPS_COUNTING_H

#include "ingot/Import/Node.h"
#include "ingot/Import/Routine.h"

namespace ingot::importer {

struct Accumulation {
  bool isProduct = false, isExclusive = false, isReversed = false;
};

/// The running sums or products along `axis`.
Tensor accumulate(TensorBuilder &b, Tensor x, int64_t axis, Accumulation how);

/// Replaces each of the first `parts` counts with the sum of those before it.
/// Returns the sum of all.
Scalar countsToOffsets(Routine &r, Buffer counts, Dim parts);

/// The positions of the elements of a vector that are not zero, in order. Their
/// number is a late symbol called `name`, unless the vector `isConstant`.
Tensor nonzeroPositions(const Node &node, TensorBuilder &b, Tensor vector,
                        llvm::StringRef name, bool isConstant);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_OPS_COUNTING_H
