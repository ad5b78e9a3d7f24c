// The stage that ends every kernel, and writes all its results.

#ifndef INGOT_LIB_CONVERSION_OUTSTAGE_H
#define INGOT_LIB_CONVERSION_OUTSTAGE_H

#include "ingot/Conversion/StageBuilder.h"

namespace ingot {

/// For each result of a kernel, the permutation that `out` writes it through.
using Permutations = llvm::SmallVector<llvm::SmallVector<int64_t>>;

/// Takes the transposes directly before `terminator` out of its way, which
/// leaves it operands of one shape.
Permutations absorbTransposes(mlir::Operation *terminator);

/// Puts `out` between `terminator` and its operands.
void buildOutStage(StageBuilder &stages, mlir::Operation *terminator,
                   Permutations permutations);

} // namespace ingot

#endif // INGOT_LIB_CONVERSION_OUTSTAGE_H
