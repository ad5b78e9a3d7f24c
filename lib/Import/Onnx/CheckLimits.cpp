#include "CheckLimits.h"

#include "../Model.h"
#include "ingot/Import/Refusal.h"
#include "ingot/Support/Limits.h"

using namespace onnx;

namespace ingot::importer {
namespace {

class Checker {
public:
  void check(const GraphProto &graph, int64_t depth) {
    if (depth > limits::kNesting)
      refuse("graph '{0}' is nested more than {1} deep, which is the limit",
             graph.name(), limits::kNesting);
    for (const SparseTensorProto &tensor : graph.sparse_initializer())
      check(tensor);
    for (const NodeProto &node : graph.node())
      checkAll(node.attribute(), depth);
  }

  template <typename Attributes>
  void checkAll(const Attributes &attributes, int64_t depth) {
    for (const AttributeProto &attribute : attributes) {
      if (attribute.has_g())
        check(attribute.g(), depth + 1);
      if (attribute.has_sparse_tensor())
        check(attribute.sparse_tensor());
    }
  }

private:
  void check(const SparseTensorProto &tensor) {
    const std::string &name = tensor.values().name();
    const DataType *type = DataType::find(tensor.values().data_type());
    Shape shape(tensor.dims().begin(), tensor.dims().end());
    if (std::optional<std::string> problem = limits::checkShape(shape))
      refuse("the sparse tensor '{0}' {1}", name, *problem);
    if (llvm::any_of(tensor.dims(), [](int64_t extent) { return extent < 0; }))
      refuse("the sparse tensor '{0}' has a negative extent", name);
    if (!type)
      return;
    dense += product(shape).getStatic() * ((type->bits + 7) / 8);
    allowed += limits::kSparseGrowth *
               static_cast<int64_t>(tensor.values().ByteSizeLong());
    if (dense > allowed)
      refuse("the sparse tensor '{0}' is too large: stored dense, such tensors "
             "take {1} bytes up to here, but the limit is {2}",
             name, dense, allowed);
  }

  int64_t dense = 0, allowed = limits::kTableBytes;
};

} // namespace

void checkLimits(const ModelProto &model) {
  Checker checker;
  checker.check(model.graph(), 0);
  for (const FunctionProto &function : model.functions()) {
    checker.checkAll(function.attribute_proto(), 0);
    for (const NodeProto &node : function.node())
      checker.checkAll(node.attribute(), 0);
  }
}

} // namespace ingot::importer
