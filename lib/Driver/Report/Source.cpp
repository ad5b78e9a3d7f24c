// The graph before compilation.

#include "../ElementTypes.h"
#include "Details.h"
#include "Json.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Support/Location.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
namespace json = llvm::json;

namespace ingot {

std::string typeName(Type element, ArrayRef<Dim> shape) {
  auto extents = llvm::map_to_vector(shape, [](Dim extent) {
    std::optional<StringRef> symbol = extent.symbolName();
    return symbol ? symbol->str() : extent.str();
  });
  return elementTypeName(element, /*isUnsigned=*/false) + "[" +
         llvm::join(extents, ", ") + "]";
}

SourceGraph listOps(ModuleOp module) {
  auto entry = module.lookupSymbol<func::FuncOp>(kEntryName);
  if (!entry || entry.isExternal() || entry.getNumResults() == 0 ||
      !entry.getOps<func::CallOp>().empty())
    return {};
  DenseMap<Value, std::string> names;
  for (BlockArgument input : entry.getArguments()) {
    unsigned number = input.getArgNumber();
    auto name = entry.getArgAttrOfType<StringAttr>(number, kNameAttr);
    names[input] = name ? name.str() : "input" + std::to_string(number);
  }
  for (auto [number, output] :
       llvm::enumerate(entry.front().getTerminator()->getOperands())) {
    auto name = entry.getResultAttrOfType<StringAttr>(number, kNameAttr);
    names.try_emplace(output,
                      name ? name.str() : "output" + std::to_string(number));
  }
  auto tensors = [&](ValueRange values) {
    std::vector<SourceGraph::Tensor> list;
    for (Value value : values)
      if (hasKnownShape(value.getType()))
        list.push_back(
            {names.try_emplace(value, "%" + std::to_string(names.size()))
                 .first->second,
             typeName(cast<ShapedType>(value.getType()).getElementType(),
                      shapeOf(value))});
    return list;
  };

  SourceGraph graph;
  for (Operation &op : entry.front().without_terminator()) {
    if (isa<ConstantOp>(op))
      continue;
    std::string kind = op.getName().stripDialect().str();
    std::vector<std::string> nodes = nodeNames(op.getLoc());
    graph.nodes.push_back(
        {nodes.empty() ? kind + "#" + std::to_string(graph.nodes.size())
                       : nodes.front(),
         kind, tensors(op.getOperands()), tensors(op.getResults())});
  }
  return graph;
}

json::Value describeSource(const SourceGraph &graph) {
  json::Array nodes, tensors;
  // Sibling subgraphs may use a name again, so the last definition counts.
  llvm::StringMap<size_t> numbers;
  auto define = [&](const SourceGraph::Tensor &tensor) {
    tensors.push_back(
        json::Object{{"name", text(tensor.name)}, {"type", text(tensor.type)}});
    return numbers[tensor.name] = tensors.size() - 1;
  };
  for (const SourceGraph::Node &node : graph.nodes) {
    json::Array inputs, outputs;
    for (const SourceGraph::Tensor &input : node.inputs)
      inputs.push_back(numbers.contains(input.name) ? numbers.at(input.name)
                                                    : define(input));
    for (const SourceGraph::Tensor &output : node.outputs)
      outputs.push_back(define(output));
    json::Object fields{{"name", text(node.name)},
                        {"op", text(node.op)},
                        {"inputs", std::move(inputs)},
                        {"outputs", std::move(outputs)}};
    if (!node.parent.empty())
      fields["parent"] = text(node.parent);
    nodes.push_back(std::move(fields));
  }
  return json::Object{{"nodes", std::move(nodes)},
                      {"tensors", std::move(tensors)}};
}

} // namespace ingot
