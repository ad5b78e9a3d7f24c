#include "Microsoft.h"

using namespace mlir;

namespace ingot::importer {

Outputs microsoft::buildAs(StringRef op, const Node &node, TensorBuilder &b) {
  return OpRegistry::global().find("", op)->build(node, b);
}

void microsoft::refuseInputs(const Node &node, ArrayRef<size_t> indices) {
  for (size_t index : indices)
    if (node.hasInput(index))
      refuse("{0} is not supported", node.describeInput(index));
}

void microsoft::refuseFlags(const Node &node, ArrayRef<StringRef> attributes) {
  for (StringRef attribute : attributes)
    if (int64_t value = node.getInt(attribute))
      refuse("attribute '{0}' is {1}, but only 0 is supported", attribute,
             value);
}

void addMicrosoftOps(OpRegistry &ops) {
  microsoft::addAttentionOps(ops);
  microsoft::addFusedOps(ops);
  microsoft::addGroupQueryAttention(ops);
  microsoft::addNormalizationOps(ops);
  microsoft::addRotaryEmbedding(ops);
}

} // namespace ingot::importer
