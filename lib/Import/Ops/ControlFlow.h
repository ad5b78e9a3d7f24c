// What the files of the control-flow family share.

#ifndef INGOT_LIB_IMPORT_OPS_CONTROLFLOW_H
#define INGOT_LIB_IMPORT_OPS_CONTROLFLOW_H

#include "ingot/Import/Registry.h"

namespace ingot::importer {

/// 1 or 0. It is a late symbol if it depends on data.
Dim truthOf(const Node &node, TensorBuilder &b, Tensor condition);

Outputs buildIf(const Node &node, TensorBuilder &b);
/// Those of optionals too.
void addSequenceOps(OpRegistry &ops);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_OPS_CONTROLFLOW_H
