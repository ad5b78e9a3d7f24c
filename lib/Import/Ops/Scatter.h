#ifndef INGOT_LIB_IMPORT_OPS_SCATTER_H
#define INGOT_LIB_IMPORT_OPS_SCATTER_H

#include "ingot/Import/Node.h"

namespace ingot::importer {

/// `data`, with row `i` of `updates` combined into the row that the tuple
/// `indices[i]` names, as the node's `reduction` says. The tuples index the
/// leading axes, and `updates` has as many elements as those rows.
Tensor scatterRows(const Node &node, TensorBuilder &b, Tensor data,
                   Tensor indices, Tensor updates);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_OPS_SCATTER_H
