#ifndef INGOT_LIB_IMPORT_ORDERING_H
#define INGOT_LIB_IMPORT_ORDERING_H

#include "Model.h"

namespace ingot::importer {

/// Puts every node of a main graph or a function, and of their subgraphs, after
/// those that it reads from. Nodes that are in order stay as they are. Refuses
/// a cycle, and names that are defined twice or never.
void orderNodes(Graph &graph);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_ORDERING_H
