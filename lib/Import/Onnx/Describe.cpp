// Reads from the protobuf what the importer has no use for, or normalises.

#include "Describe.h"

#include "Bridge.h"

#include <set>

using namespace onnx;
namespace json = llvm::json;

namespace ingot::importer {

/// Protobuf does not check that ONNX's strings are UTF-8.
static std::string text(const std::string &bytes) {
  return json::isUTF8(bytes) ? bytes : json::fixUTF8(bytes);
}

/// As ONNX's schemas write it, such as "seq(tensor(float))".
static std::string spell(const TypeProto &type) {
  if (type.has_tensor_type())
    return "tensor(" + standardTypeName(type.tensor_type().elem_type()) + ")";
  if (type.has_sparse_tensor_type())
    return "sparse_tensor(" +
           standardTypeName(type.sparse_tensor_type().elem_type()) + ")";
  if (type.has_sequence_type())
    return "seq(" + spell(type.sequence_type().elem_type()) + ")";
  if (type.has_optional_type())
    return "optional(" + spell(type.optional_type().elem_type()) + ")";
  if (type.has_map_type())
    return "map(" + standardTypeName(type.map_type().key_type()) + "," +
           spell(type.map_type().value_type()) + ")";
  return "";
}

static json::Object describeValue(const ValueInfoProto &value) {
  json::Object object{{"name", text(value.name())},
                      {"type", spell(value.type())},
                      {"shape", nullptr}};
  if (!value.type().tensor_type().has_shape())
    return object;
  json::Array shape, denotations;
  bool isDenoted = false;
  for (const auto &dim : value.type().tensor_type().shape().dim()) {
    if (dim.has_dim_value() && dim.dim_value() >= 0)
      shape.push_back(dim.dim_value());
    else if (!dim.dim_param().empty())
      shape.push_back(text(dim.dim_param()));
    else
      shape.push_back(nullptr);
    denotations.push_back(text(dim.denotation()));
    isDenoted |= !dim.denotation().empty();
  }
  object["shape"] = std::move(shape);
  if (isDenoted)
    object["denotations"] = std::move(denotations);
  return object;
}

namespace {
/// Where the tensors that are outside the model's file lie.
struct Locations {
  void add(const TensorProto &tensor) {
    if (tensor.data_location() == TensorProto::EXTERNAL)
      for (const StringStringEntryProto &entry : tensor.external_data())
        if (entry.key() == "location")
          found.insert(text(entry.value()));
  }
  void add(const AttributeProto &attribute) {
    add(attribute.t());
    if (attribute.has_g())
      add(attribute.g());
  }
  void add(const NodeProto &node) { addAll(node.attribute()); }
  void add(const GraphProto &graph) {
    addAll(graph.initializer());
    addAll(graph.node());
  }
  void add(const FunctionProto &function) {
    addAll(function.attribute_proto());
    addAll(function.node());
  }
  void addAll(const auto &protos) {
    for (const auto &proto : protos)
      add(proto);
  }

  std::set<std::string> found;
};
} // namespace

json::Object describeModel(const ModelProto &proto) {
  const GraphProto &graph = proto.graph();
  std::set<std::string> initialized;
  for (const TensorProto &tensor : graph.initializer())
    initialized.insert(tensor.name());
  for (const SparseTensorProto &tensor : graph.sparse_initializer())
    initialized.insert(tensor.values().name());

  json::Array inputs, defaulted, outputs;
  for (const ValueInfoProto &value : graph.input())
    (initialized.contains(value.name()) ? defaulted : inputs)
        .push_back(describeValue(value));
  for (const ValueInfoProto &value : graph.output())
    outputs.push_back(describeValue(value));

  json::Object opsets, metadata;
  for (const OperatorSetIdProto &opset : proto.opset_import())
    opsets[text(opset.domain())] = opset.version();
  for (const StringStringEntryProto &entry : proto.metadata_props())
    metadata[text(entry.key())] = text(entry.value());

  Locations locations;
  locations.add(graph);
  locations.addAll(proto.functions());

  return json::Object{{"ir_version", proto.ir_version()},
                      {"opsets", std::move(opsets)},
                      {"producer_name", text(proto.producer_name())},
                      {"producer_version", text(proto.producer_version())},
                      {"domain", text(proto.domain())},
                      {"model_version", proto.has_model_version()
                                            ? json::Value(proto.model_version())
                                            : json::Value(nullptr)},
                      {"description", text(proto.doc_string())},
                      {"graph_name", text(graph.name())},
                      {"graph_description", text(graph.doc_string())},
                      {"metadata", std::move(metadata)},
                      {"inputs", std::move(inputs)},
                      {"initialized_inputs", std::move(defaulted)},
                      {"outputs", std::move(outputs)},
                      {"external_data", json::Array(locations.found)}};
}

} // namespace ingot::importer
