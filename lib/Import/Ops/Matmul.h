// MatMul, for the ops that prepare its operands first.

#ifndef INGOT_LIB_IMPORT_OPS_MATMUL_H
#define INGOT_LIB_IMPORT_OPS_MATMUL_H

#include "ingot/Import/Node.h"

namespace ingot::importer {

/// NumPy's matmul. A refusal names inputs 0 and 1 of the node.
Tensor multiplyAnyRanks(const Node &node, TensorBuilder &b, Tensor lhs,
                        Tensor rhs);
Tensor scaled(TensorBuilder &b, Tensor x, double factor);
/// Input `index`, transposed if the attribute `flag` is set.
Tensor inputMatrix(const Node &node, TensorBuilder &b, size_t index,
                   llvm::StringRef flag);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_OPS_MATMUL_H
