// ONNX's loops. One is unrolled if it is short, or if its body cannot be built
// without knowing the turn. Any other is left to run time.

#include "ControlFlow.h"

#include "../Body.h"
#include "Families.h"
#include "Loops.h"
#include "Packing.h"
#include "ingot/Support/Constant.h"

using namespace mlir;

namespace ingot::importer {

static constexpr int64_t kShortLoop = 4;

static Tensor tensorFromBody(const GraphValue &value) {
  const auto *tensor = std::get_if<Tensor>(&value);
  if (!tensor || !*tensor)
    refuse("the body's condition and scan outputs must be tensors");
  return *tensor;
}

static Outputs importBody(const Node &node, ArrayRef<GraphValue> arguments,
                          size_t expected) {
  Outputs results = node.inlineGraph("body", arguments);
  if (results.size() != expected)
    refuse("graph 'body' has {0}, but must have {1}",
           counted(results.size(), "output"), expected);
  return results;
}

static Outputs carriedBy(const Node &node) {
  Outputs carried;
  for (size_t index = 2; index < node.numInputs(); ++index)
    carried.push_back(node.value(index));
  return carried;
}

/// With only a trip count, the body's condition is ignored.
static bool hasCondition(const Node &node) {
  return node.hasInput(1) || !node.hasInput(0);
}

static Tensor firstCondition(const Node &node, TensorBuilder &b) {
  return node.hasInput(1) ? node.input(1) : b.splat({}, b.boolean(), 1);
}

static bool holds(const Node &node, Tensor condition) {
  if (condition.size() != 1 || !condition.element().isBool())
    refuse("the loop's condition is {0}, but must be one bool",
           condition.typeName());
  return ConstantData(node.evaluate(condition, "the loop's condition"))
      .bytes()
      .front();
}

static Outputs unroll(const Node &node, TensorBuilder &b, int64_t mostTurns) {
  int64_t tripCount = node.hasInput(0) ? node.constantInt(0) : INT64_MAX;
  Tensor condition = firstCondition(node, b);
  Outputs carried = carriedBy(node);
  std::vector<Sequence> scans(node.numOutputs() - carried.size());
  for (int64_t i = 0; i < tripCount; ++i) {
    if (hasCondition(node) && !holds(node, condition))
      break;
    if (i == mostTurns)
      refuse("it runs more than {0} times", i);
    std::vector<GraphValue> arguments = {b.integers({}, i), condition};
    llvm::append_range(arguments, carried);
    Outputs results = importBody(node, arguments, 1 + node.numOutputs());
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

static Dim tripCount(const Node &node, TensorBuilder &b) {
  if (!node.hasInput(0))
    return Dim::kMaxSymbol;
  Tensor count = scalarInput(node, b, 0);
  if (std::optional<Shape> known = node.knownDims(0))
    return known->front().isStatic()
               ? std::clamp<int64_t>(known->front().getStatic(), 0,
                                     Dim::kMaxSymbol)
               : b.max(known->front(), 0);
  Tensor clamped = b.map(count, [](Scalar n) {
    return atMost(atLeast(n, 0.0), double{Dim::kMaxSymbol});
  });
  return b.bindExtents(clamped, "turns", 16).front();
}

static Outputs loopAtRunTime(const Node &node, TensorBuilder &b) {
  Tensor first = firstCondition(node, b);
  LoopHeader header{.count = tripCount(node, b),
                    .proceeds = truthOf(node, b, first),
                    .states = carriedBy(node)};
  auto body = [&](Dim turn, ArrayRef<GraphValue> states, ArrayRef<Tensor>) {
    Tensor yes = b.splat(Shape(first.rank(), 1), b.boolean(), 1);
    std::vector<GraphValue> arguments = {b.dims({}, turn, b.int64()), yes};
    llvm::append_range(arguments, states);
    Outputs results = importBody(node, arguments, 1 + node.numOutputs());
    Dim proceeds =
        hasCondition(node) ? truthOf(node, b, tensorFromBody(results[0])) : 1;
    // Only a failure ends this loop, and a GPU tells of one when it is read.
    if (proceeds == 1 && header.count == Dim::kMaxSymbol) {
      proceeds = b.lateSymbol("condition", 1);
      b.bind(proceeds, yes);
    }
    return Turn{{results.begin() + 1, results.end()}, proceeds};
  };
  return loop(b, header, body);
}

static Outputs buildLoop(const Node &node, TensorBuilder &b) {
  if (size_t carried = carriedBy(node).size(); node.numOutputs() < carried)
    refuse("it carries {0}, but has only {1}", counted(carried, "value"),
           counted(node.numOutputs(), "output"));
  Outputs outputs;
  auto unrolls = [&](int64_t mostTurns) {
    return !attempt(b, [&] { outputs = unroll(node, b, mostTurns); });
  };
  bool isLong = node.hasInput(0) && node.isConstant(0) &&
                node.constantInt(0) > kShortLoop &&
                node.constantInt(0) < Dim::kMaxSymbol;
  if (!isLong && unrolls(kShortLoop))
    return outputs;
  std::optional<Refusal> refusal =
      attempt(b, [&] { outputs = loopAtRunTime(node, b); });
  if (refusal && !unrolls(limits::kUnrolled))
    throw Refusal(*refusal);
  return outputs;
}

/// A list with an entry for each of `count` tensors, which are 0 if absent.
static Ints entriesOf(const Node &node, StringRef attribute, size_t count) {
  Ints entries =
      node.has(attribute) ? Ints(node.getInts(attribute)) : Ints(count, 0);
  if (entries.size() != count)
    refuse("attribute '{0}' is {1}, but must have {2}", attribute,
           listed(entries), counted(count, "element"));
  return entries;
}

static SmallVector<bool> directionsOf(const Node &node, StringRef attribute,
                                      size_t count) {
  return llvm::map_to_vector(entriesOf(node, attribute, count),
                             [](int64_t direction) { return direction != 0; });
}

static Outputs scanWith(const Node &node, TensorBuilder &b,
                        const LoopHeader &header) {
  return loop(b, header,
              [&](Dim, ArrayRef<GraphValue> states, ArrayRef<Tensor> slices) {
                std::vector<GraphValue> arguments = states;
                llvm::append_range(arguments, slices);
                return Turn{importBody(node, arguments, node.numOutputs())};
              });
}

/// At opset 8, every tensor has a batch axis, and each sequence its own length.
static Outputs scanBatches(const Node &node, TensorBuilder &b, size_t states) {
  LoopHeader batches;
  for (size_t index = 1; index < node.numInputs(); ++index)
    batches.scanned.push_back(inputOfRank(node, index, index > states ? 2 : 1));
  size_t scanned = batches.scanned.size() - states;
  batches.count = batches.scanned.front().dim(0);
  Dim longest = batches.scanned.back().dim(1);
  if (node.hasInput(0))
    batches.scanned.push_back(node.input(0));

  return loop(b, batches, [&](Dim, ArrayRef<GraphValue>, ArrayRef<Tensor> in) {
    Dim length = node.hasInput(0) ? scalarDim(node, b, in.back(), "length",
                                              longest.typical())
                                  : longest;
    LoopHeader header{.count = length,
                      .states = {in.begin(), in.begin() + states},
                      .readsBackwards =
                          directionsOf(node, "directions", scanned)};
    for (Tensor x : in.slice(states, scanned)) {
      if (!b.equate(x.dim(0), longest) || !b.require(longest - length))
        refuse("cannot take {0} from {1}", counted(longest, "slice"),
               x.typeName());
      header.scanned.push_back(b.slice(x, 0, 0, length));
    }
    Outputs results = scanWith(node, b, header);
    for (GraphValue &result : llvm::drop_begin(results, states)) {
      Tensor x = std::get<Tensor>(result);
      Shape low(x.rank(), 0), high = low;
      high[0] = longest - length;
      result = padWith(b, x, low, high, x.element().attr(0));
    }
    return Turn{results};
  });
}

static Outputs buildScan(const Node &node, TensorBuilder &b) {
  bool isBatched = node.opset() < 9;
  size_t inputs = node.numInputs() - isBatched;
  auto scanned = static_cast<size_t>(node.getInt("num_scan_inputs"));
  if (scanned == 0 || scanned > inputs || inputs - scanned > node.numOutputs())
    refuse(
        "attribute 'num_scan_inputs' is {0}, which does not suit {1} and {2}",
        node.getInt("num_scan_inputs"), counted(inputs, "input"),
        counted(node.numOutputs(), "output"));
  size_t states = inputs - scanned, stacked = node.numOutputs() - states;
  if (isBatched)
    return scanBatches(node, b, states);

  LoopHeader header{
      .readsBackwards = directionsOf(node, "scan_input_directions", scanned),
      .writesBackwards = directionsOf(node, "scan_output_directions", stacked)};
  for (size_t index = 0; index < states; ++index)
    header.states.emplace_back(node.input(index));
  for (auto [index, axis] :
       llvm::enumerate(entriesOf(node, "scan_input_axes", scanned))) {
    Tensor x = node.input(states + index);
    header.scanned.push_back(moveAxis(b, x, normalizeAxis(axis, x.rank()), 0));
  }
  header.count = header.scanned.front().dim(0);
  Outputs outputs = scanWith(node, b, header);
  for (auto [index, axis] :
       llvm::enumerate(entriesOf(node, "scan_output_axes", stacked))) {
    auto &y = std::get<Tensor>(outputs[states + index]);
    y = moveAxis(b, y, 0, normalizeAxis(axis, y.rank()));
  }
  return outputs;
}

void addControlFlowOps(OpRegistry &ops) {
  ops.add("If", buildIf);
  ops.add("Loop", buildLoop);
  ops.add("Scan", buildScan);
  addSequenceOps(ops);
}

} // namespace ingot::importer
