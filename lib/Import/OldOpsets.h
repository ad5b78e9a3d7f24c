// Restates a node of opsets 1 to 6 as opset 7 has it, which is the first that
// the builders know.
//
//   Add<broadcast = 1, axis = 1>(x: [2,3,4,5], y: [3,4])
//     ->   Add(x, reshape(y, [3,4,1]))
//
// ONNX's version converter has the same job. It lacks a dozen of these ops,
// misplaces an operand such as `y`, and leaves PRelu's slope as it is.

#ifndef INGOT_LIB_IMPORT_OLDOPSETS_H
#define INGOT_LIB_IMPORT_OLDOPSETS_H

#include <cstdint>

namespace ingot::importer {

struct NodeState;
struct OpSchema;

constexpr int64_t kFirstBuiltOpset = 7;

/// `old` is the node's own schema, and `node` has the one of opset 7.
void upgradeNode(NodeState &node, const OpSchema &old);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_OLDOPSETS_H
