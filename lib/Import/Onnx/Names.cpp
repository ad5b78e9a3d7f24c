#include "Names.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

using namespace onnx;

namespace ingot::importer {

static void escape(std::string &name) {
  if (llvm::all_of(name, [](char c) { return llvm::isPrint(c); }))
    return;
  std::string text;
  for (llvm::StringRef rest = name; !rest.empty();) {
    unsigned length =
        rest.front()
            ? llvm::getUTF8SequenceSize(rest.bytes_begin(), rest.bytes_end())
            : 0;
    llvm::StringRef next = rest.take_front(std::max(length, 1U));
    text += length ? next.str() : "\\x" + llvm::toHex(next, /*LowerCase=*/true);
    rest = rest.drop_front(next.size());
  }
  name = std::move(text);
}

static void escape(ValueInfoProto &value) {
  escape(*value.mutable_name());
  if (!value.type().tensor_type().has_shape())
    return;
  auto *shape = value.mutable_type()->mutable_tensor_type()->mutable_shape();
  for (auto &dim : *shape->mutable_dim())
    if (dim.has_dim_param())
      escape(*dim.mutable_dim_param());
}

static void escape(TensorProto &tensor) { escape(*tensor.mutable_name()); }

static void escape(SparseTensorProto &tensor) {
  escape(*tensor.mutable_values());
}

static void escape(NodeProto &node);
static void escape(FunctionProto &function);

static void escapeAll(auto *...lists) {
  auto escapeList = [](auto &list) {
    for (auto &item : list)
      escape(item);
  };
  (escapeList(*lists), ...);
}

static void escape(GraphProto &graph) {
  escapeAll(graph.mutable_input(), graph.mutable_output(),
            graph.mutable_value_info(), graph.mutable_initializer(),
            graph.mutable_sparse_initializer(), graph.mutable_node());
}

static void escape(NodeProto &node) {
  escape(*node.mutable_name());
  escapeAll(node.mutable_input(), node.mutable_output());
  for (AttributeProto &attribute : *node.mutable_attribute())
    if (attribute.has_g())
      escape(*attribute.mutable_g());
}

static void escape(FunctionProto &function) {
  escapeAll(function.mutable_input(), function.mutable_output(),
            function.mutable_node());
}

void escapeNames(ModelProto &model) {
  if (model.has_graph())
    escape(*model.mutable_graph());
  escapeAll(model.mutable_functions());
}

} // namespace ingot::importer
