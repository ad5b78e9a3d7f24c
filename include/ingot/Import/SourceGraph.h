// A model's nodes as its author wrote them, with the types that the importer
// worked out.

#ifndef INGOT_IMPORT_SOURCEGRAPH_H
#define INGOT_IMPORT_SOURCEGRAPH_H

#include <string>
#include <vector>

namespace ingot {

struct SourceGraph {
  struct Tensor {
    std::string name;
    /// Such as "float32[batch, 3, 224, 224]".
    std::string type;
  };
  struct Node {
    /// What locations call it.
    std::string name;
    std::string op;
    std::vector<Tensor> inputs, outputs;
    /// The node whose subgraph it is in, if any.
    std::string parent;
  };
  /// Each comes after those that it reads, and after those of its subgraphs.
  std::vector<Node> nodes;
};

} // namespace ingot

#endif // INGOT_IMPORT_SOURCEGRAPH_H
