#include "ingot/Import/Node.h"

#include "GraphImporter.h"
#include "ingot/Support/Constant.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace ingot::importer {

StringRef kindOf(const GraphValue &value) {
  if (std::holds_alternative<Tensor>(value))
    return "a tensor";
  return std::holds_alternative<Optional>(value) ? "an optional" : "a sequence";
}

int64_t Node::opset() const { return state.scope.opsets.at(state.def.domain); }

size_t Node::numInputs() const { return state.inputs.size(); }

bool Node::hasInput(size_t index) const {
  if (index >= numInputs())
    return false;
  const auto *tensor = std::get_if<Tensor>(&state.inputs[index]);
  return !tensor || *tensor;
}

std::string Node::describeInput(size_t index) const {
  const std::vector<InputSchema> &formals = state.schema->inputs;
  std::string formal = index < formals.size() ? formals[index].name : "";
  // Upgrading an old node may have added inputs, which have no names.
  const std::vector<std::string> &names = state.def.inputs;
  std::string actual = index < names.size() ? names[index] : "";
  std::string text =
      "input " + (actual.empty() ? std::to_string(index) : "'" + actual + "'");
  return formal.empty() || formal == actual ? text : text + " (" + formal + ")";
}

const GraphValue &Node::value(size_t index) const {
  if (!hasInput(index))
    refuse("{0} is required, but missing", describeInput(index));
  return state.inputs[index];
}

Tensor Node::input(size_t index) const {
  const auto *tensor = std::get_if<Tensor>(&value(index));
  if (!tensor)
    refuse("{0} is {1}, but must be a tensor", describeInput(index),
           kindOf(value(index)));
  return *tensor;
}

std::vector<Tensor> Node::inputs() const {
  std::vector<Tensor> tensors;
  tensors.reserve(numInputs());
  for (size_t index = 0; index < numInputs(); ++index)
    tensors.push_back(input(index));
  return tensors;
}

size_t Node::numOutputs() const { return state.def.outputs.size(); }

bool Node::hasOutput(size_t index) const {
  return index < numOutputs() && !state.def.outputs[index].empty();
}

ElementsAttr Node::evaluate(Tensor tensor, StringRef what) const {
  return state.importer.evaluate(tensor, what);
}

/// An input whose every element a builder reads.
static ConstantData readOperand(const Node &node, size_t index) {
  Tensor tensor = node.input(index);
  if (Dim size = tensor.size();
      size.isStatic() && size.getStatic() > limits::kOperandElements)
    refuse("{0} has {1} elements, but the limit for one that is read at "
           "compile time is {2}",
           node.describeInput(index), size, limits::kOperandElements);
  return ConstantData(node.evaluate(tensor, node.describeInput(index)));
}

Ints Node::constantInts(size_t index) const {
  Tensor tensor = input(index);
  if (tensor.element().isFloat())
    refuse("{0} is {1}, but must hold integers", describeInput(index),
           tensor.typeName());
  ConstantData data = readOperand(*this, index);
  Ints values;
  for (int64_t i = 0; i < tensor.size().getStatic(); ++i) {
    APInt bits = cast<IntegerAttr>(data.at(i)).getValue();
    values.push_back(tensor.isUnsigned ? int64_t(bits.getZExtValue())
                                       : bits.getSExtValue());
  }
  return values;
}

std::vector<double> Node::constantFloats(size_t index) const {
  Tensor tensor = input(index);
  if (!tensor.element().isFloat()) {
    Ints values = constantInts(index);
    return {values.begin(), values.end()};
  }
  ConstantData data = readOperand(*this, index);
  std::vector<double> values(tensor.size().getStatic());
  for (auto [i, value] : llvm::enumerate(values))
    value = cast<FloatAttr>(data.at(i)).getValueAsDouble();
  return values;
}

static void checkScalar(const Node &node, size_t index) {
  if (Tensor tensor = node.input(index); tensor.size() != 1)
    refuse("{0} is {1}, but must have one element", node.describeInput(index),
           tensor.typeName());
}

int64_t Node::constantInt(size_t index) const {
  checkScalar(*this, index);
  return constantInts(index).front();
}

double Node::constantFloat(size_t index) const {
  checkScalar(*this, index);
  return constantFloats(index).front();
}

bool Node::isConstant(size_t index) const {
  return state.importer.isConstantInput(input(index));
}

std::optional<Shape> Node::knownDims(size_t index) const {
  if (std::optional<Shape> known = state.builder.knownDims(input(index)))
    return known;
  if (isConstant(index) || input(index).element().isFloat())
    return toShape(constantInts(index));
  return std::nullopt;
}

Shape Node::dims(size_t index) const {
  constexpr int64_t kTypical = 16;
  if (std::optional<Shape> known = knownDims(index))
    return *known;
  const std::vector<InputSchema> &formals = state.schema->inputs;
  return state.builder.bindExtents(
      input(index), index < formals.size() ? formals[index].name : "extent",
      kTypical);
}

Dim Node::dim(size_t index) const {
  checkScalar(*this, index);
  return dims(index).front();
}

std::optional<Ints> Node::intsFrom(StringRef attribute, size_t index) const {
  if (has(attribute))
    return Ints(getInts(attribute));
  if (hasInput(index))
    return constantInts(index);
  return std::nullopt;
}

bool Node::has(StringRef attribute) const {
  return state.attributes.contains(attribute);
}

template <typename T>
static const T &attributeOf(const NodeState &state, StringRef name) {
  auto found = state.attributes.find(name);
  if (found == state.attributes.end())
    refuse("the required attribute '{0}' is missing", name);
  const auto *value = std::get_if<T>(&found->second);
  if (!value)
    refuse("attribute '{0}' is of the wrong kind", name);
  return *value;
}

int64_t Node::getInt(StringRef attribute,
                     std::optional<int64_t> fallback) const {
  return fallback && !has(attribute) ? *fallback
                                     : attributeOf<int64_t>(state, attribute);
}

double Node::getFloat(StringRef attribute,
                      std::optional<double> fallback) const {
  return fallback && !has(attribute) ? *fallback
                                     : attributeOf<float>(state, attribute);
}

StringRef Node::getString(StringRef attribute) const {
  return attributeOf<std::string>(state, attribute);
}

ArrayRef<int64_t> Node::getInts(StringRef attribute) const {
  return attributeOf<std::vector<int64_t>>(state, attribute);
}

ArrayRef<float> Node::getFloats(StringRef attribute) const {
  return attributeOf<std::vector<float>>(state, attribute);
}

ArrayRef<std::string> Node::getStrings(StringRef attribute) const {
  return attributeOf<std::vector<std::string>>(state, attribute);
}

Tensor Node::getTensor(StringRef attribute) const {
  return state.importer.load(
      attributeOf<std::shared_ptr<StoredTensor>>(state, attribute),
      state.builder);
}

StringRef Node::getChoice(StringRef attribute,
                          ArrayRef<StringRef> choices) const {
  StringRef choice = has(attribute) ? getString(attribute) : choices.front();
  if (!llvm::is_contained(choices, choice))
    refuse("attribute '{0}' is '{1}', but the supported values are: {2}",
           attribute, choice, llvm::join(choices, ", "));
  return choice;
}

Outputs Node::inlineGraph(StringRef attribute,
                          ArrayRef<GraphValue> arguments) const {
  const Graph &graph = *attributeOf<std::shared_ptr<Graph>>(state, attribute);
  if (graph.inputs.size() != arguments.size())
    refuse("graph '{0}' has {1}, but must have {2}", attribute,
           counted(graph.inputs.size(), "input"), arguments.size());
  const Scope &outer = state.scope;
  return state.importer.importNested(graph,
                                     {outer.opsets, &outer, outer.arguments,
                                      outer.caller, outer.isStandardBody},
                                     arguments);
}

int64_t normalizeAxis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank)
    refuse("axis {0} is out of range for a tensor of {1}", axis,
           counted(rank, "dimension"));
  return axis < 0 ? axis + rank : axis;
}

Ints normalizeAxes(ArrayRef<int64_t> axes, int64_t rank) {
  if (std::ssize(axes) > limits::kRank)
    refuse("it names {0} axes, but the limit on dimensions is {1}", axes.size(),
           limits::kRank);
  Ints result;
  for (int64_t given : axes) {
    int64_t axis = normalizeAxis(given, rank);
    if (llvm::is_contained(result, axis))
      refuse("{0} names axis {1} twice", listed(axes), axis);
    result.push_back(axis);
  }
  return result;
}

Ints axisRange(int64_t first, int64_t end) {
  return llvm::to_vector(llvm::seq(first, std::max(first, end)));
}

} // namespace ingot::importer
