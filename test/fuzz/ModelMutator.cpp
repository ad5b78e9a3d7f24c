// Mutates a model's structure. Nearly every change to its bytes would only make
// protobuf refuse it, or leave a name undefined.

#include "onnx/defs/schema.h"
#include "onnx/onnx_pb.h"

#include <array>
#include <cmath>
#include <cstring>
#include <random>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

using namespace onnx;

namespace {

constexpr auto kEdges = std::to_array<int64_t>(
    {INT64_MIN, INT64_MIN + 1, INT32_MIN, -1000, 255, 1 << 16, INT32_MAX,
     int64_t{1} << 31, int64_t{1} << 32, int64_t{1} << 62, INT64_MAX});
constexpr auto kFloats = std::to_array<float>(
    {0, -0.0F, 0.5, 1, -1, 2, 1e-30F, 1e10F, 1e30F, -1e30F, INFINITY, NAN});
constexpr std::array kWords = {
    "",        "SAME_UPPER", "SAME_LOWER", "VALID",   "constant",
    "reflect", "edge",       "wrap",       "linear",  "cubic",
    "nearest", "add",        "max",        "reverse", "bidirectional"};

class Mutator {
public:
  Mutator(ModelProto &model, unsigned seed) : model(model), random(seed) {}

  void mutate() {
    if (oneIn(16))
      return mutateOpset();
    std::vector<GraphProto *> graphs;
    collectGraphs(*model.mutable_graph(), graphs);
    if (model.functions_size() && oneIn(2)) {
      FunctionProto &function = pick(*model.mutable_functions());
      if (function.node_size())
        mutate(pick(*function.mutable_node()), *graphs.front());
      return;
    }
    mutate(*pick(graphs));
  }

  bool oneIn(size_t count) { return below(count) == 0; }

private:
  size_t below(size_t count) { return random() % count; }

  template <typename List>
  auto pick(List &list) -> decltype(*list.begin()) {
    return *std::next(list.begin(), below(list.size()));
  }

  /// Removes, repeats, swaps or changes an element.
  template <typename List, typename Change>
  void mutateList(List &list, Change change) {
    if (list.empty())
      return change(*list.Add());
    switch (below(10)) {
    case 0:
      list.erase(list.begin() + below(list.size()));
      return;
    case 1: {
      auto copy = pick(list);
      *list.Add() = std::move(copy);
      return;
    }
    case 2:
      return list.SwapElements(below(list.size()), below(list.size()));
    case 3:
      return oneIn(3) ? list.Clear() : change(*list.Add());
    default:
      return change(pick(list));
    }
  }

  /// Mostly small, since those get past the first checks.
  int64_t integerNear(int64_t old) {
    if (oneIn(5))
      return pick(kEdges);
    if (oneIn(3))
      return static_cast<int64_t>(static_cast<uint64_t>(old) + below(3) - 1);
    return static_cast<int64_t>(below(9)) - 3;
  }

  template <typename List>
  void mutateIntegers(List &list) {
    mutateList(list, [&](auto &value) { value = integerNear(value); });
  }

  template <typename List>
  void mutateFloats(List &list) {
    mutateList(list, [&](auto &value) { value = pick(kFloats); });
  }

  void mutateText(std::string &text) {
    if (oneIn(2)) {
      text = pick(kWords);
      return;
    }
    size_t size = text.size();
    text.resize(size + 16);
    text.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t *>(text.data()), size,
                                 text.size()));
  }

  int elementType() {
    constexpr std::array kCommon = {TensorProto::FLOAT, TensorProto::INT64,
                                    TensorProto::BOOL};
    return oneIn(2) ? pick(kCommon) : below(TensorProto::DataType_MAX + 2);
  }

  static void collectGraphs(GraphProto &graph, std::vector<GraphProto *> &all) {
    all.push_back(&graph);
    for (NodeProto &node : *graph.mutable_node())
      for (AttributeProto &attribute : *node.mutable_attribute())
        if (attribute.has_g())
          collectGraphs(*attribute.mutable_g(), all);
  }

  std::string nameIn(const GraphProto &graph) {
    std::vector<std::string> names = {""};
    for (const ValueInfoProto &input : graph.input())
      names.push_back(input.name());
    for (const TensorProto &tensor : graph.initializer())
      names.push_back(tensor.name());
    for (const NodeProto &node : graph.node())
      names.insert(names.end(), node.output().begin(), node.output().end());
    return pick(names);
  }

  std::string newName() { return "v" + std::to_string(below(10000)); }

  void mutateOpset() {
    if (oneIn(8) || model.opset_import().empty())
      return model.set_ir_version(below(16));
    pick(*model.mutable_opset_import()).set_version(below(30));
  }

  void mutate(TypeProto &type) {
    if (type.has_sequence_type() && !oneIn(4))
      return mutate(*type.mutable_sequence_type()->mutable_elem_type());
    if (type.has_optional_type() && !oneIn(4))
      return mutate(*type.mutable_optional_type()->mutable_elem_type());
    if (oneIn(20)) {
      TypeProto element = type;
      *(oneIn(2) ? type.mutable_sequence_type()->mutable_elem_type()
                 : type.mutable_optional_type()->mutable_elem_type()) = element;
      return;
    }
    TypeProto::Tensor &tensor = *type.mutable_tensor_type();
    if (oneIn(5))
      return tensor.set_elem_type(elementType());
    mutateList(*tensor.mutable_shape()->mutable_dim(), [&](auto &dim) {
      if (oneIn(3))
        dim.set_dim_param(oneIn(2) ? "n" : "m");
      else
        dim.set_dim_value(integerNear(dim.dim_value()));
    });
  }

  /// Changes a tensor's elements as a list, and keeps it well formed.
  template <typename List, typename Change>
  void mutateElements(TensorProto &tensor, List &list, Change change) {
    const std::string &raw = tensor.raw_data();
    if (size_t count = raw.size() / sizeof list[0]) {
      list.Resize(count, 0);
      std::memcpy(list.mutable_data(), raw.data(), count * sizeof list[0]);
    }
    tensor.clear_raw_data();
    int before = list.size();
    change(list);
    if (list.size() != before) {
      tensor.clear_dims();
      tensor.add_dims(list.size());
    }
  }

  /// Fills a small tensor whose shape or type has changed.
  void refill(TensorProto &tensor) {
    double count = 1;
    for (int64_t extent : tensor.dims())
      count *= static_cast<double>(extent);
    if (!(count >= 0 && count <= 512))
      return;
    TensorProto filled;
    filled.set_name(tensor.name());
    filled.set_data_type(tensor.data_type());
    *filled.mutable_dims() = tensor.dims();
    for (int i = 0; i < count; ++i)
      if (tensor.data_type() == TensorProto::FLOAT)
        filled.add_float_data(pick(kFloats));
      else if (tensor.data_type() == TensorProto::DOUBLE)
        filled.add_double_data(pick(kFloats));
      else if (tensor.data_type() == TensorProto::INT64)
        filled.add_int64_data(integerNear(1));
      else
        filled.add_int32_data(below(4));
    tensor = filled;
  }

  void makeExternal(TensorProto &tensor) {
    tensor.set_data_location(TensorProto::EXTERNAL);
    tensor.clear_external_data();
    auto add = [&](const char *key, const std::string &value) {
      StringStringEntryProto &entry = *tensor.add_external_data();
      entry.set_key(key);
      entry.set_value(value);
    };
    // Importer.cpp makes this file.
    add("location", "weights");
    for (const char *key : {"offset", "length"})
      if (oneIn(2))
        add(key, std::to_string(integerNear(0)));
  }

  void mutate(TensorProto &tensor) {
    auto integers = [&](auto &list) { mutateIntegers(list); };
    if (oneIn(30))
      return makeExternal(tensor);
    if (oneIn(3)) {
      if (oneIn(4))
        tensor.set_data_type(elementType());
      else
        mutateIntegers(*tensor.mutable_dims());
      if (!oneIn(8))
        refill(tensor);
    } else if (tensor.data_type() == TensorProto::INT64) {
      mutateElements(tensor, *tensor.mutable_int64_data(), integers);
    } else if (tensor.data_type() == TensorProto::INT32) {
      mutateElements(tensor, *tensor.mutable_int32_data(), integers);
    } else if (tensor.data_type() == TensorProto::FLOAT) {
      mutateElements(tensor, *tensor.mutable_float_data(),
                     [&](auto &list) { mutateFloats(list); });
    } else if (!tensor.raw_data().empty()) {
      pick(*tensor.mutable_raw_data()) = static_cast<char>(random());
    }
  }

  void mutate(AttributeProto &attribute) {
    switch (attribute.type()) {
    case AttributeProto::INT:
      return attribute.set_i(oneIn(8) ? elementType()
                                      : integerNear(attribute.i()));
    case AttributeProto::INTS:
      return mutateIntegers(*attribute.mutable_ints());
    case AttributeProto::FLOAT:
      return attribute.set_f(pick(kFloats));
    case AttributeProto::FLOATS:
      return mutateFloats(*attribute.mutable_floats());
    case AttributeProto::STRING:
      return mutateText(*attribute.mutable_s());
    case AttributeProto::STRINGS:
      return mutateList(*attribute.mutable_strings(),
                        [&](std::string &text) { mutateText(text); });
    case AttributeProto::TENSOR:
      return mutate(*attribute.mutable_t());
    case AttributeProto::GRAPH:
      return mutate(*attribute.mutable_g());
    default:
      return attribute.set_type(AttributeProto::INT);
    }
  }

  /// Adds an attribute that the op has in some opset.
  void addAttribute(NodeProto &node) {
    const OpSchema *schema =
        OpSchemaRegistry::Schema(node.op_type(), 1 + below(30));
    if (!schema || schema->attributes().empty())
      return;
    const auto &[name, declared] = pick(schema->attributes());
    AttributeProto &attribute = *node.add_attribute();
    attribute.set_name(name);
    attribute.set_type(declared.type);
    do
      mutate(attribute);
    while (!oneIn(3));
  }

  /// Makes it another op that takes as many inputs, if one is soon drawn.
  void changeOp(NodeProto &node) {
    static const std::vector<OpSchema> all =
        OpSchemaRegistry::get_all_schemas();
    const OpSchema *schema = &pick(all);
    for (int tries = 0; tries < 8 && (node.input_size() < schema->min_input() ||
                                      node.input_size() > schema->max_input());
         ++tries)
      schema = &pick(all);
    node.set_op_type(schema->Name());
    node.set_domain(schema->domain());
    auto &attributes = *node.mutable_attribute();
    for (int i = attributes.size(); i-- > 0;)
      if (!schema->attributes().contains(attributes[i].name()))
        attributes.DeleteSubrange(i, 1);
  }

  std::string addConstant(GraphProto &graph) {
    TensorProto &tensor = *graph.add_initializer();
    tensor.set_name(newName());
    tensor.set_data_type(elementType());
    for (size_t rank = below(3); rank > 0; --rank)
      tensor.add_dims(below(5));
    refill(tensor);
    return tensor.name();
  }

  void mutate(NodeProto &node, GraphProto &graph) {
    switch (below(10)) {
    case 0:
      return changeOp(node);
    case 1:
      return mutateList(*node.mutable_output(), [&](std::string &name) {
        name = oneIn(3) ? "" : newName();
      });
    case 2:
    case 3:
      return mutateList(*node.mutable_input(), [&](std::string &name) {
        name = oneIn(3) ? addConstant(graph) : nameIn(graph);
      });
    case 4:
    case 5:
      return addAttribute(node);
    default:
      if (node.attribute().empty())
        return addAttribute(node);
      return mutateList(*node.mutable_attribute(),
                        [&](AttributeProto &each) { mutate(each); });
    }
  }

  /// Makes a constant an input, or an input a constant.
  void changeWhatIsKnown(GraphProto &graph) {
    if (graph.initializer_size() && oneIn(2)) {
      int index = below(graph.initializer_size());
      const TensorProto &tensor = graph.initializer(index);
      ValueInfoProto &input = *graph.add_input();
      input.set_name(tensor.name());
      TypeProto::Tensor &type = *input.mutable_type()->mutable_tensor_type();
      type.set_elem_type(tensor.data_type());
      TensorShapeProto &shape = *type.mutable_shape();
      for (int64_t extent : tensor.dims())
        shape.add_dim()->set_dim_value(extent);
      graph.mutable_initializer()->DeleteSubrange(index, 1);
    } else if (graph.input_size()) {
      const ValueInfoProto &input = pick(graph.input());
      TensorProto &tensor = *graph.add_initializer();
      tensor.set_name(input.name());
      tensor.set_data_type(input.type().tensor_type().elem_type());
      for (const auto &dim : input.type().tensor_type().shape().dim())
        tensor.add_dims(dim.dim_value());
      refill(tensor);
    }
  }

  void appendNode(GraphProto &graph) {
    NodeProto node;
    do
      node.add_input(oneIn(3) ? addConstant(graph) : nameIn(graph));
    while (oneIn(2));
    node.add_output(newName());
    changeOp(node);
    graph.add_output()->set_name(node.output(0));
    *graph.add_node() = node;
  }

  void mutate(GraphProto &graph) {
    size_t choice = below(20);
    if (choice < 8 && graph.node_size())
      mutate(pick(*graph.mutable_node()), graph);
    else if (choice < 12 && graph.initializer_size())
      mutate(pick(*graph.mutable_initializer()));
    else if (choice < 16 && graph.input_size())
      mutate(*pick(*graph.mutable_input()).mutable_type());
    else if (choice < 17)
      changeWhatIsKnown(graph);
    else if (choice < 18)
      appendNode(graph);
    else if (choice < 19)
      mutateList(*(oneIn(4) ? graph.mutable_input() : graph.mutable_output()),
                 [&](ValueInfoProto &value) { value.set_name(nameIn(graph)); });
    else
      mutateList(*graph.mutable_node(),
                 [&](NodeProto &node) { mutate(node, graph); });
  }

  ModelProto &model;
  std::mt19937 random;
};

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                          size_t room, unsigned seed) {
  ModelProto model;
  Mutator mutator(model, seed);
  if (mutator.oneIn(10) || !model.ParseFromArray(data, size))
    return LLVMFuzzerMutate(data, size, room);
  do
    mutator.mutate();
  while (mutator.oneIn(3));
  if (model.ByteSizeLong() > room)
    return size;
  model.SerializeToArray(data, room);
  return model.ByteSizeLong();
}
