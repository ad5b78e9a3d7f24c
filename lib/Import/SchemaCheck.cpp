#include "GraphImporter.h"
#include "llvm/ADT/StringExtras.h"

#include <array>
#include <climits>

using namespace llvm;

namespace ingot::importer {

static void checkCount(size_t count, int least, int most, StringRef noun) {
  if (count >= size_t(least) && count <= size_t(most))
    return;
  std::string range = least == most     ? std::to_string(least)
                      : most == INT_MAX ? formatv("at least {0}", least).str()
                                        : formatv("{0} to {1}", least, most);
  refuse("it has {0}, but the operator has {1}", counted(count, noun), range);
}

static StringRef describeKind(size_t kind) {
  constexpr std::array<StringLiteral, std::variant_size_v<AttributeValue>>
      names = {"of another kind",   "an integer",         "a float",
               "a string",          "a list of integers", "a list of floats",
               "a list of strings", "a tensor",           "a graph"};
  return names[kind];
}

static void checkAttributes(NodeState &node) {
  const std::vector<AttributeSchema> &known = node.schema->attributes;
  for (const auto &[name, value] : node.attributes) {
    // ONNX leaves these names to tools.
    if (name.starts_with("__"))
      continue;
    auto schema = find_if(known, [&](auto &a) { return a.name == name; });
    if (schema == known.end())
      refuse("the operator has no attribute '{0}' at opset {1}", name,
             Node(node).opset());
    if (value.index() != size_t(schema->kind))
      refuse("attribute '{0}' is {1}, but must be {2}", name,
             describeKind(value.index()), describeKind(size_t(schema->kind)));
  }
  for (const AttributeSchema &schema : known) {
    if (schema.required && !node.attributes.contains(schema.name))
      refuse("the required attribute '{0}' is missing", schema.name);
    if (!std::holds_alternative<std::monostate>(schema.fallback))
      node.attributes.insert({schema.name, schema.fallback});
  }
}

static void checkInputs(const NodeState &state) {
  Node node(state);
  const std::vector<InputSchema> &schemas = state.schema->inputs;
  StringMap<size_t> firstOfGroup;
  for (auto [index, value] : enumerate(state.inputs)) {
    const auto *tensor = std::get_if<Tensor>(&value);
    if (schemas.empty() || !tensor || !*tensor)
      continue;
    const InputSchema &schema = schemas[std::min(index, schemas.size() - 1)];
    std::string type = tensor->element().name();
    // ONNX's bodies use some ops in types that only later versions admit.
    if (!state.scope.isStandardBody && !schema.types.empty() &&
        !is_contained(schema.types, type))
      refuse("{0} is {1}, but at opset {2} it must be one of: {3}",
             node.describeInput(index), type, node.opset(),
             join(schema.types, ", "));
    if (schema.typeGroup.empty())
      continue;
    size_t first =
        firstOfGroup.try_emplace(schema.typeGroup, index).first->second;
    if (node.input(first).element() != tensor->element())
      refuse("{0} is {1} and {2} is {3}, but they must have the same type",
             node.describeInput(first), node.input(first).element().name(),
             node.describeInput(index), type);
  }
}

void applySchema(NodeState &node) {
  const OpSchema &schema = *node.schema;
  checkCount(node.inputs.size(), schema.minInputs, schema.maxInputs, "input");
  checkCount(node.def.outputs.size(), schema.minOutputs, schema.maxOutputs,
             "output");
  checkAttributes(node);
  checkInputs(node);
}

} // namespace ingot::importer
