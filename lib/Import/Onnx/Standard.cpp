// The schemas and function bodies of ONNX's standard ops.

#include "Bridge.h"
#include "Convert.h"
#include "Schemas.h"
#include "ingot/Import/Refusal.h"
#include "onnx/defs/attr_proto_util.h"
#include "llvm/ADT/STLExtras.h"

namespace ingot::importer {

static AttributeKind kindOf(onnx::AttributeProto::AttributeType type) {
  onnx::AttributeProto empty;
  empty.set_type(type);
  return static_cast<AttributeKind>(convertAttribute(empty).index());
}

static InputSchema convertInput(const onnx::OpSchema::FormalParameter &input) {
  InputSchema result{input.GetName()};
  if (input.GetIsHomogeneous())
    result.typeGroup = input.GetTypeStr();
  for (const DataType &type : DataType::all())
    if (input.GetTypes().contains(onnx::Utils::DataTypeUtils::ToType(
            "tensor(" + standardTypeName(type.code) + ")")))
      result.types.push_back(type.name.str());
  return result;
}

std::optional<OpSchema> standardSchema(const std::string &op, int64_t opset) {
  try {
    const onnx::OpSchema *standard = findSchema(op, opset);
    if (!standard)
      return std::nullopt;
    OpSchema schema{standard->min_input(), standard->max_input(),
                    standard->min_output(), standard->max_output()};
    for (const auto &input : standard->inputs())
      schema.inputs.push_back(convertInput(input));
    for (const auto &[name, attribute] : standard->attributes()) {
      onnx::AttributeProto fallback = attribute.default_value;
      schema.attributes.push_back({name, kindOf(attribute.type),
                                   attribute.required,
                                   convertAttribute(fallback)});
    }
    llvm::sort(schema.attributes,
               [](const auto &a, const auto &b) { return a.name < b.name; });
    return schema;
  } catch (const std::exception &error) {
    refuse("ONNX's schema cannot be read: {0}", error.what());
  }
}

bool hasStandardFunction(const std::string &op) {
  const onnx::OpSchema *schema = findSchema(op);
  return schema &&
         (schema->HasFunction() || schema->HasContextDependentFunction());
}

static onnx::NodeProto toProto(const NodeDef &node,
                               const Attributes &attributes) {
  onnx::NodeProto proto;
  proto.set_op_type(node.op);
  for (const std::string &name : node.inputs)
    proto.add_input(name);
  for (const std::string &name : node.outputs)
    proto.add_output(name);
  for (const auto &[name, value] : attributes) {
    auto add = [&](const auto &typed) {
      if constexpr (requires { onnx::MakeAttribute(name, typed); })
        *proto.add_attribute() = onnx::MakeAttribute(name, typed);
    };
    std::visit(add, value);
  }
  return proto;
}

static onnx::TypeProto toProto(const Declaration &input) {
  onnx::TypeProto proto;
  if (!input.shape)
    return proto;
  proto.mutable_tensor_type()->set_elem_type(input.dataType);
  auto *shape = proto.mutable_tensor_type()->mutable_shape();
  for (const Declaration::Dimension &dim : *input.shape) {
    auto *added = shape->add_dim();
    if (dim.extent >= 0)
      added->set_dim_value(dim.extent);
  }
  return proto;
}

Function standardFunction(const NodeDef &node, const Attributes &attributes,
                          llvm::ArrayRef<Declaration> inputs, int64_t opset) {
  try {
    const onnx::OpSchema &schema = *findSchema(node.op, opset);
    // A body is written in one opset, which may be older than the model's.
    std::vector<int> versions =
        schema.HasFunction()
            ? schema.function_opset_versions()
            : schema.context_dependent_function_opset_versions();
    if (versions.empty())
      refuse("this version of the operator is not supported");
    auto later = llvm::upper_bound(versions, opset);
    int version = later == versions.begin() ? *later : *std::prev(later);

    onnx::FunctionProto body;
    if (schema.HasFunction()) {
      body = *schema.GetFunction(version);
    } else {
      std::vector<onnx::TypeProto> types;
      for (const Declaration &input : inputs)
        types.push_back(toProto(input));
      onnx::NodeProto proto = toProto(node, attributes);
      if (!schema.BuildContextDependentFunction(
              onnx::FunctionBodyBuildContextImpl(proto, types), body, version))
        refuse("ONNX defines no result for these inputs and attributes");
    }
    Function function = convertFunction(body);
    function.opsets[""] = version;
    return function;
  } catch (const std::exception &error) {
    refuseWith(error.what());
  }
}

} // namespace ingot::importer
