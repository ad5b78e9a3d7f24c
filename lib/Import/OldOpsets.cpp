#include "OldOpsets.h"

#include "GraphImporter.h"
#include "llvm/ADT/StringSwitch.h"

#include <cmath>

using namespace llvm;

namespace ingot::importer {

/// Lines input 1 up with the axes of input 0 from `axis` on.
static void alignSecondInput(NodeState &state, int64_t axis) {
  Node node(state);
  Tensor x = node.input(0), y = node.input(1);
  int64_t after = x.rank() - normalizeAxis(axis, x.rank()) - y.rank();
  if (after < 0)
    refuse("{0} has the shape {1}, which does not fit in {2} from axis {3}",
           node.describeInput(1), listed(y.shape()), listed(x.shape()), axis);
  Shape shape(y.shape());
  shape.append(after, 1);
  state.inputs[1] = state.builder.reshape(y, shape);
}

static void upgradeCast(NodeState &state) {
  Node node(state);
  if (node.opset() >= 6)
    return;
  StringRef given = node.getString("to");
  std::string name = given == "FLOAT"    ? "float32"
                     : given == "DOUBLE" ? "float64"
                                         : given.lower();
  const DataType *type = find_if(
      DataType::all(), [&](const DataType &each) { return each.name == name; });
  if (type == DataType::all().end())
    refuse("attribute 'to' is '{0}', which is not supported", given);
  state.attributes["to"] = int64_t(type->code);
}

static void upgradeConcat(NodeState &state) {
  if (Node(state).opset() < 4)
    state.attributes.insert({"axis", int64_t(1)});
}

static void upgradeLpPool(NodeState &state) {
  Node node(state);
  if (node.opset() >= 2)
    return;
  double p = node.getFloat("p", 2);
  if (p != std::floor(p) || std::abs(p) > INT32_MAX)
    refuse("attribute 'p' is {0}, but must be a whole number", p);
  state.attributes["p"] = int64_t(p);
}

static void upgradePad(NodeState &state) {
  if (Node node(state); node.opset() < 2)
    state.attributes["pads"] = node.getInts("paddings").vec();
}

/// A vector of slopes has one for each channel.
static void upgradePRelu(NodeState &state) {
  if (Node node(state); node.input(0).rank() > 2 && node.input(1).rank() == 1)
    alignSecondInput(state, 1);
}

static void upgradeReshape(NodeState &state) {
  if (Node node(state); node.opset() < 5) {
    ArrayRef<int64_t> shape = node.getInts("shape");
    state.inputs.emplace_back(state.builder.integers(std::ssize(shape), shape));
  }
}

/// The first versions of Split and Tile give counts in the type of the data.
static std::vector<int64_t> countsIn(const Node &node, size_t index) {
  std::vector<int64_t> counts;
  for (double count : node.constantFloats(index)) {
    if (count != std::floor(count) || std::abs(count) > INT32_MAX)
      refuse("{0} holds {1}, but must hold whole numbers",
             node.describeInput(index), count);
    counts.push_back(int64_t(count));
  }
  return counts;
}

static void upgradeSplit(NodeState &state) {
  if (Node node(state); node.opset() < 2 && node.numInputs() == 2) {
    if (node.hasInput(1))
      state.attributes["split"] = countsIn(node, 1);
    state.inputs.pop_back();
  }
}

static void upgradeTile(NodeState &state) {
  Node node(state);
  if (node.opset() >= 6)
    return;
  std::vector<int64_t> tiles = countsIn(node, 1), axis = countsIn(node, 2);
  if (tiles.size() != 1 || axis.size() != 1)
    refuse("the inputs 'tiles' and 'axis' must each have one element");
  Tensor x = node.input(0);
  Ints repeats(x.rank(), 1);
  repeats[normalizeAxis(axis[0], x.rank())] = tiles[0];
  state.inputs = {x, state.builder.integers(x.rank(), repeats)};
}

static void upgradeUpsample(NodeState &state) {
  Node node(state);
  state.attributes["scales"] =
      std::vector{1.0F, 1.0F, float(node.getFloat("height_scale")),
                  float(node.getFloat("width_scale"))};
  if (node.has("mode") && node.getString("mode") == "bilinear")
    state.attributes["mode"] = std::string("linear");
}

static bool hasAttribute(const OpSchema &schema, StringRef name) {
  return any_of(schema.attributes,
                [&](const AttributeSchema &each) { return each.name == name; });
}

void upgradeNode(NodeState &state, const OpSchema &old) {
  Node node(state);
  if (hasAttribute(old, "is_test") && node.getInt("is_test", 1) == 0)
    refuse("attribute 'is_test' is 0, but training is not supported; export "
           "the model for inference");
  if (node.getInt("broadcast", 0) && node.has("axis"))
    alignSecondInput(state, node.getInt("axis"));
  if (auto *upgrade = StringSwitch<void (*)(NodeState &)>(state.def.op)
                          .Case("Cast", upgradeCast)
                          .Case("Concat", upgradeConcat)
                          .Cases({"GlobalLpPool", "LpPool"}, upgradeLpPool)
                          .Case("Pad", upgradePad)
                          .Case("PRelu", upgradePRelu)
                          .Case("Reshape", upgradeReshape)
                          .Case("Split", upgradeSplit)
                          .Case("Tile", upgradeTile)
                          .Case("Upsample", upgradeUpsample)
                          .Default(nullptr))
    upgrade(state);
  // The rest of what opset 7 dropped, such as `consumed_inputs`, were hints.
  for (const AttributeSchema &attribute : old.attributes)
    if (!hasAttribute(*state.schema, attribute.name))
      state.attributes.erase(attribute.name);
}

} // namespace ingot::importer
