// Branches, loops and sequences whose course is known at compile time. None of
// them reaches the IR: a branch is chosen, a loop is unrolled, and a sequence
// is a list in the importer.

#include "Families.h"
#include "ingot/Support/Constant.h"

using namespace mlir;

namespace ingot::importer {

static Outputs buildIf(const Node &node, TensorBuilder &b) {
  StringRef branch = node.constantInt(0) ? "then_branch" : "else_branch";
  Outputs outputs = node.inlineGraph(branch, {});
  if (outputs.size() != node.numOutputs())
    refuse("it has {0}, but graph '{1}' has {2}",
           counted(node.numOutputs(), "output"), branch, outputs.size());
  return outputs;
}

static Tensor tensorFromBody(const GraphValue &value) {
  const auto *tensor = std::get_if<Tensor>(&value);
  if (!tensor || !*tensor)
    refuse("the body's condition and scan outputs must be tensors");
  return *tensor;
}

static bool holds(const Node &node, Tensor condition) {
  if (condition.size() != 1 || !condition.element().isBool())
    refuse("the loop's condition is {0}, but must be one bool",
           condition.typeName());
  return ConstantData(node.evaluate(condition, "the loop's condition"))
      .bytes()
      .front();
}

static Outputs buildLoop(const Node &node, TensorBuilder &b) {
  constexpr int64_t kMostIterations = 4096;
  int64_t tripCount = node.hasInput(0) ? node.constantInt(0) : INT64_MAX;
  bool hasCondition = node.hasInput(1);
  Tensor condition = hasCondition ? node.input(1) : b.splat({}, b.boolean(), 1);
  Outputs carried;
  for (size_t index = 2; index < node.numInputs(); ++index)
    carried.push_back(node.value(index));
  if (node.numOutputs() < carried.size())
    refuse("it carries {0}, but has only {1}", counted(carried.size(), "value"),
           counted(node.numOutputs(), "output"));

  std::vector<Sequence> scans(node.numOutputs() - carried.size());
  for (int64_t i = 0; i < tripCount; ++i) {
    if (hasCondition && !holds(node, condition))
      break;
    if (i == kMostIterations)
      refuse("loops are unrolled, and this one runs more than {0} times", i);
    std::vector<GraphValue> arguments = {b.integers({}, i), condition};
    llvm::append_range(arguments, carried);
    Outputs results = node.inlineGraph("body", arguments);
    if (results.size() != 1 + node.numOutputs())
      refuse("graph 'body' has {0}, but must have {1}",
             counted(results.size(), "output"), 1 + node.numOutputs());
    condition = tensorFromBody(results.front());
    std::copy_n(results.begin() + 1, carried.size(), carried.begin());
    for (auto [index, scan] : llvm::enumerate(scans))
      scan.push_back(tensorFromBody(results[1 + carried.size() + index]));
  }
  for (const Sequence &scan : scans) {
    if (scan.empty())
      refuse("the loop never runs, so its scan outputs have no shape");
    carried.push_back(concatenate(b, scan, 0, /*isNewAxis=*/true));
  }
  return carried;
}

/// The position that input `index` gives, which may be at most `last`.
static int64_t position(const Node &node, size_t index, int64_t last) {
  int64_t length = std::ssize(node.sequence(0));
  int64_t at = node.hasInput(index) ? node.constantInt(index) : last;
  if (at < -length || at > last)
    refuse("position {0} is out of range for a sequence of {1}", at,
           counted(length, "tensor"));
  return at < 0 ? at + length : at;
}

static Tensor buildSequenceAt(const Node &node, TensorBuilder &b) {
  const Sequence &sequence = node.sequence(0);
  return sequence[position(node, 1, std::ssize(sequence) - 1)];
}

static Outputs buildSequenceInsert(const Node &node, TensorBuilder &b) {
  Sequence sequence = node.sequence(0);
  sequence.insert(sequence.begin() + position(node, 2, std::ssize(sequence)),
                  node.input(1));
  return {sequence};
}

static Outputs buildSequenceErase(const Node &node, TensorBuilder &b) {
  Sequence sequence = node.sequence(0);
  sequence.erase(sequence.begin() +
                 position(node, 1, std::ssize(sequence) - 1));
  return {sequence};
}

static Outputs buildSplitToSequence(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  int64_t axis = normalizeAxis(node.getInt("axis"), x.rank());
  if (node.hasInput(1) && node.input(1).rank() > 0)
    return {split(b, x, axis, node.dims(1))};

  int64_t chunk = node.hasInput(1) ? node.constantInt(1) : 1;
  if (chunk <= 0)
    refuse("{0} is {1}, but must be positive", node.describeInput(1), chunk);
  int64_t extent = fixed(x.dim(axis), "the length of the sequence");
  Shape sizes(extent / chunk, chunk);
  if (int64_t rest = extent % chunk)
    sizes.push_back(rest);
  Sequence pieces = split(b, x, axis, sizes);
  if (!node.hasInput(1) && !node.getInt("keepdims")) {
    Shape shape(x.shape());
    shape.erase(shape.begin() + axis);
    for (Tensor &piece : pieces)
      piece = b.reshape(piece, shape);
  }
  return {pieces};
}

static Tensor buildConcatFromSequence(const Node &node, TensorBuilder &b) {
  if (node.sequence(0).empty())
    refuse("{0} is an empty sequence", node.describeInput(0));
  return concatenate(b, node.sequence(0), node.getInt("axis"),
                     node.getInt("new_axis"));
}

void addControlFlowOps(OpRegistry &ops) {
  ops.add("If", buildIf);
  ops.add("Loop", buildLoop);
  ops.add("ConcatFromSequence", buildConcatFromSequence);
  ops.add("SequenceAt", buildSequenceAt);
  ops.add("SequenceConstruct", [](const Node &node, TensorBuilder &) {
    return Outputs{node.inputs()};
  });
  ops.add("SequenceEmpty",
          [](const Node &, TensorBuilder &) { return Outputs{Sequence()}; });
  ops.add("SequenceErase", buildSequenceErase);
  ops.add("SequenceInsert", buildSequenceInsert);
  ops.add("SequenceLength", [](const Node &node, TensorBuilder &b) {
    return b.integers({}, std::ssize(node.sequence(0)));
  });
  ops.add("SplitToSequence", buildSplitToSequence);
}

} // namespace ingot::importer
