#include "Convert.h"

#include "../PackedTypes.h"
#include "Bridge.h"
#include "CheckLimits.h"
#include "Describe.h"
#include "Names.h"
#include "google/protobuf/io/coded_stream.h"
#include "ingot/Import/Refusal.h"
#include "ingot/Support/Limits.h"
#include "onnx/defs/parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"

#include <bit>

using namespace onnx;

namespace ingot::importer {

static_assert(std::endian::native == std::endian::little,
              "weights are used in the byte order of the file");

static Graph convertGraph(GraphProto &proto);

static std::string convertDomain(const std::string &domain) {
  return domain == "ai.onnx" ? "" : domain;
}

template <typename Imports>
static Opsets convertOpsets(const Imports &imports) {
  Opsets opsets;
  for (const OperatorSetIdProto &opset : imports)
    opsets[convertDomain(opset.domain())] = opset.version();
  return opsets;
}

template <typename Field>
static auto toVector(const Field &field) {
  return std::vector(field.begin(), field.end());
}

/// The typed fields hold narrow elements in the low bytes of wide entries.
template <typename Field>
static void appendElements(std::string &bytes, const Field &field,
                           size_t width) {
  for (auto entry : field)
    bytes.append(reinterpret_cast<const char *>(&entry),
                 std::min(width, sizeof(entry)));
}

static std::shared_ptr<StoredTensor> convertTensor(TensorProto &proto) {
  auto tensor = std::make_shared<StoredTensor>(
      StoredTensor{proto.name(), proto.data_type(), toVector(proto.dims())});
  const DataType *type = DataType::find(proto.data_type());
  if (proto.data_location() == TensorProto::EXTERNAL) {
    auto &external = tensor->external.emplace();
    for (const StringStringEntryProto &entry : proto.external_data())
      external[entry.key()] = entry.value();
  } else if (!proto.raw_data().empty()) {
    tensor->bytes = std::move(*proto.mutable_raw_data());
  } else if (PackedType::find(proto.data_type())) {
    appendElements(tensor->bytes, proto.int32_data(), 1);
  } else if (type) {
    size_t width = (type->bits + 7) / 8;
    if (type->code == TensorProto::FLOAT)
      appendElements(tensor->bytes, proto.float_data(), width);
    else if (type->code == TensorProto::DOUBLE)
      appendElements(tensor->bytes, proto.double_data(), width);
    else if (type->code == TensorProto::INT64)
      appendElements(tensor->bytes, proto.int64_data(), width);
    else if (type->kind == DataType::Unsigned && type->bits >= 32)
      appendElements(tensor->bytes, proto.uint64_data(), width);
    else
      appendElements(tensor->bytes, proto.int32_data(), width);
  }
  return tensor;
}

/// Fills in the zeros. An index is a position, or a row of coordinates.
static std::shared_ptr<StoredTensor> convertSparse(SparseTensorProto &proto) {
  auto tensor = convertTensor(*proto.mutable_values());
  auto indices = convertTensor(*proto.mutable_indices());
  const DataType *type = DataType::find(tensor->dataType);
  if (!type)
    return tensor;
  auto fail = [&](llvm::StringRef reason) {
    refuse("the sparse tensor '{0}' {1}", tensor->name, reason);
  };
  if (tensor->external || indices->external)
    fail("is in an external file, which is not supported");
  uint64_t width = (type->bits + 7) / 8, size = width;
  tensor->shape = toVector(proto.dims());
  tensor->isSparse = true;
  for (int64_t extent : tensor->shape)
    size *= extent;

  std::vector<int64_t> extents = tensor->shape;
  if (indices->shape.size() != 2)
    extents = {static_cast<int64_t>(size / width)};
  std::string values = std::exchange(tensor->bytes, std::string(size, '\0'));
  size_t count = values.size() / width;
  if (values.size() % width != 0 ||
      indices->bytes.size() != count * extents.size() * sizeof(int64_t) ||
      (count > 0 && indices->dataType != TensorProto::INT64))
    fail("must have an int64 index for each of its values");
  const char *next = indices->bytes.data();
  for (size_t i = 0; i < count; ++i) {
    int64_t position = 0;
    for (int64_t extent : extents) {
      auto at = llvm::support::endian::readNext<int64_t>(
          next, llvm::endianness::little);
      if (at < 0 || at >= extent)
        fail("has an index out of range");
      position = position * extent + at;
    }
    tensor->bytes.replace(position * width, width, values, i * width, width);
  }
  return tensor;
}

AttributeValue convertAttribute(AttributeProto &proto) {
  switch (proto.type()) {
  case AttributeProto::INT:
    return proto.i();
  case AttributeProto::FLOAT:
    return proto.f();
  case AttributeProto::STRING:
    return proto.s();
  case AttributeProto::INTS:
    return toVector(proto.ints());
  case AttributeProto::FLOATS:
    return toVector(proto.floats());
  case AttributeProto::STRINGS:
    return toVector(proto.strings());
  case AttributeProto::TENSOR:
    return convertTensor(*proto.mutable_t());
  case AttributeProto::SPARSE_TENSOR:
    return convertSparse(*proto.mutable_sparse_tensor());
  case AttributeProto::GRAPH:
    return std::make_shared<Graph>(convertGraph(*proto.mutable_g()));
  default:
    return {};
  }
}

static Declaration convertDeclaration(const ValueInfoProto &proto) {
  const TypeProto &type = proto.type();
  Declaration declaration{proto.name()};
  if (type.has_sequence_type())
    declaration.container = "sequence";
  else if (type.has_map_type())
    declaration.container = "map";
  else if (type.has_optional_type())
    declaration.container = "optional";
  else if (type.has_sparse_tensor_type())
    declaration.container = "sparse tensor";
  declaration.dataType = type.tensor_type().elem_type();
  if (type.tensor_type().has_shape()) {
    auto &shape = declaration.shape.emplace();
    // Exporters write "?" for dimensions that have nothing in common.
    for (const auto &dim : type.tensor_type().shape().dim())
      shape.push_back({dim.has_dim_value() ? dim.dim_value() : -1,
                       dim.dim_param() == "?" ? "" : dim.dim_param()});
  }
  return declaration;
}

template <typename Protos>
static std::vector<NodeDef> convertNodes(Protos &protos) {
  std::vector<NodeDef> nodes;
  for (NodeProto &proto : protos) {
    NodeDef node{.name = proto.name(),
                 .domain = convertDomain(proto.domain()),
                 .op = proto.op_type(),
                 .overload = proto.overload(),
                 .index = static_cast<int>(nodes.size()),
                 .inputs = toVector(proto.input()),
                 .outputs = toVector(proto.output())};
    for (AttributeProto &attribute : *proto.mutable_attribute()) {
      const std::string &name = attribute.name();
      if (node.attributes.contains(name) || node.references.contains(name))
        refuse("{0}: attribute '{1}' is given twice", node.label(), name);
      if (attribute.ref_attr_name().empty())
        node.attributes[name] = convertAttribute(attribute);
      else
        node.references[name] = attribute.ref_attr_name();
    }
    nodes.push_back(std::move(node));
  }
  return nodes;
}

static Graph convertGraph(GraphProto &proto) {
  Graph graph{.nodes = convertNodes(*proto.mutable_node())};
  for (const ValueInfoProto &value : proto.input())
    graph.inputs.push_back(convertDeclaration(value));
  for (const ValueInfoProto &value : proto.output())
    graph.outputs.push_back(convertDeclaration(value));
  for (const ValueInfoProto &value : proto.value_info())
    graph.intermediates.push_back(convertDeclaration(value));
  for (TensorProto &tensor : *proto.mutable_initializer())
    graph.initializers.push_back(convertTensor(tensor));
  for (SparseTensorProto &tensor : *proto.mutable_sparse_initializer())
    graph.initializers.push_back(convertSparse(tensor));
  return graph;
}

Function convertFunction(FunctionProto &proto) {
  Function function{.body = {.nodes = convertNodes(*proto.mutable_node())},
                    .opsets = convertOpsets(proto.opset_import())};
  for (const std::string &name : proto.input())
    function.body.inputs.push_back({name});
  for (const std::string &name : proto.output())
    function.body.outputs.push_back({name});
  for (AttributeProto &attribute : *proto.mutable_attribute_proto())
    function.defaults[attribute.name()] = convertAttribute(attribute);
  return function;
}

static Model convertModel(ModelProto &proto, llvm::json::Object *description) {
  checkLimits(proto);
  escapeNames(proto);
  if (description)
    *description = describeModel(proto);
  Model model{proto.ir_version(), convertOpsets(proto.opset_import())};
  if (proto.has_graph())
    model.graph = convertGraph(*proto.mutable_graph());
  for (FunctionProto &function : *proto.mutable_functions())
    model.functions[{convertDomain(function.domain()), function.name(),
                     function.overload()}] = convertFunction(function);
  return model;
}

std::optional<Model> parseBinaryModel(llvm::StringRef bytes,
                                      llvm::json::Object *description) {
  google::protobuf::io::CodedInputStream stream(bytes.bytes_begin(),
                                                static_cast<int>(bytes.size()));
  // A graph takes three levels. Far past the limit, a file counts as corrupt.
  stream.SetRecursionLimit(16 * limits::kNesting);
  ModelProto proto;
  if (!proto.ParseFromCodedStream(&stream) || !stream.ConsumedEntireMessage())
    return std::nullopt;
  return convertModel(proto, description);
}

std::shared_ptr<StoredTensor> parseBinaryTensor(llvm::StringRef bytes) {
  TensorProto proto;
  if (!proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    return nullptr;
  return convertTensor(proto);
}

Model parseTextModel(llvm::StringRef text, llvm::json::Object *description) {
  if (std::optional<std::string> problem = limits::checkBrackets(text, "#"))
    refuseWith(*problem);
  std::string terminated = text.str();
  OnnxParser parser(terminated.c_str());
  ModelProto proto;
  std::string reason;
  try {
    Common::Status status = parser.Parse(proto);
    if (status.IsOK())
      return convertModel(proto, description);
    // The lines before the last repeat the position and the text.
    reason = llvm::StringRef(status.ErrorMessage()).rsplit('\n').second;
  } catch (const std::out_of_range &) {
    reason = "a number is out of range";
  } catch (const std::exception &error) {
    reason = error.what();
  }
  refuse("not valid ONNX text {0}: {1}", parser.GetCurrentPos(), reason);
}

std::string standardTypeName(int64_t dataType) {
  int code = static_cast<int>(dataType);
  if (code != dataType || !TensorProto::DataType_IsValid(code))
    return "type " + std::to_string(dataType);
  return llvm::StringRef(TensorProto::DataType_Name(code)).lower();
}

} // namespace ingot::importer
