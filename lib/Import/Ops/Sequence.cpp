// Sequences and optionals, none of which reaches the IR. A sequence is a list
// in the importer for as long as its length and every position are known, and
// is packed into tensors after that.

#include "../Budget.h"
#include "Carried.h"
#include "ControlFlow.h"
#include "Families.h"
#include "Loops.h"
#include "Packing.h"

using namespace mlir;

namespace ingot::importer {

static Dim lengthOf(const Node &node, size_t index) {
  const GraphValue &value = node.value(index);
  if (const auto *list = std::get_if<Sequence>(&value))
    return std::ssize(*list);
  if (const auto *packed = std::get_if<PackedSequence>(&value))
    return packed->length();
  refuse("{0} is {1}, but must be a sequence", node.describeInput(index),
         kindOf(value));
}

static PackedSequence packedInput(const Node &node, TensorBuilder &b,
                                  size_t index) {
  if (const auto *packed = std::get_if<PackedSequence>(&node.value(index)))
    return *packed;
  if (lengthOf(node, index) == 0)
    refuse("{0} is an empty sequence", node.describeInput(index));
  return pack(b, std::get<Sequence>(node.value(index)));
}

/// The position that input `index` gives, which may be at most `last`.
static Dim position(const Node &node, TensorBuilder &b, size_t index,
                    Dim last) {
  Dim length = lengthOf(node, 0), given = last, at = last;
  if (node.hasInput(index)) {
    Tensor x = b.cast(scalarInput(node, b, index), b.int64());
    if (std::optional<Shape> known = node.knownDims(index)) {
      given = known->front();
      at = isHuge(given) ? -1 : given + length * b.max(0, b.min(1, given * -1));
    } else {
      Tensor counted = b.map(x, [&](Scalar p) {
        return select(p < 0.0, p + p.likeDim(length), p);
      });
      at = given = b.bindExtents(counted, "position", 0).front();
    }
  }
  if (!b.require(at) || !b.require(last - at))
    refuse("position {0} is out of range for a sequence of {1}", given,
           counted(length, "tensor"));
  return at;
}

/// Input 0, if it can stay a list when something happens `at` a position.
static std::optional<Sequence> listFor(const Node &node, Dim at) {
  const auto *list = std::get_if<Sequence>(&node.value(0));
  return list && at.isStatic() ? std::optional(*list) : std::nullopt;
}

static Tensor buildSequenceAt(const Node &node, TensorBuilder &b) {
  Dim length = lengthOf(node, 0);
  if (!node.knownDims(1)) {
    // A lookup checks its position itself, without the host.
    PackedSequence packed = packedInput(node, b, 0);
    if (!packed.ends)
      return b.gather(packed.data, scalarInput(node, b, 1), 0);
    return elementAt(b, packed, position(node, b, 1, length - 1));
  }
  Dim at = position(node, b, 1, length - 1);
  if (std::optional<Sequence> list = listFor(node, at))
    return (*list)[at.getStatic()];
  return elementAt(b, packedInput(node, b, 0), at);
}

static Outputs buildSequenceInsert(const Node &node, TensorBuilder &b) {
  Dim length = lengthOf(node, 0), at = position(node, b, 2, length);
  if (length == 0)
    return {Sequence{node.input(1)}};
  std::optional<Sequence> list = listFor(node, at);
  if (!list || std::ssize(*list) >= limits::kUnrolled)
    return {inserted(b, packedInput(node, b, 0), at, node.input(1))};
  list->insert(list->begin() + at.getStatic(), node.input(1));
  return {*list};
}

static Outputs buildSequenceErase(const Node &node, TensorBuilder &b) {
  Dim at = position(node, b, 1, lengthOf(node, 0) - 1);
  std::optional<Sequence> list = listFor(node, at);
  if (!list)
    return {erased(b, packedInput(node, b, 0), at)};
  list->erase(list->begin() + at.getStatic());
  return {*list};
}

static PackedSequence splitBySizes(const Node &node, TensorBuilder &b, Tensor x,
                                   int64_t axis) {
  Tensor sizes = b.cast(node.input(1), b.int64());
  Dim length = sizes.dim(0);
  Shape square = {length, length};
  Tensor earlier = b.map(b.iota(square, 0), b.iota(square, 1), sizes,
                         [](Scalar i, Scalar j, Scalar size) {
                           return select(j <= i, size, size.like(0.0));
                         });
  // A negative size takes the sum far past any extent.
  Tensor checked = b.map(sizes, [](Scalar size) {
    return select(size < 0.0, size.like(0x1p31), atMost(size, 0x1p31));
  });
  Dim total = scalarDim(node, b, b.reduce(checked, Combiner::Sum, 0), "split",
                        x.dim(axis).typical());
  if (!b.equate(total, x.dim(axis)))
    refuse("{0} does not cover axis {1} of the shape {2}",
           node.describeInput(1), axis, listed(x.shape()));
  return {moveAxis(b, x, axis, 0),
          b.restate(b.reduce(earlier, Combiner::Sum, 1), length), axis};
}

static PackedSequence splitInChunks(const Node &node, TensorBuilder &b,
                                    Tensor x, int64_t axis, Dim chunk) {
  Dim extent = x.dim(axis), length;
  if (chunk.isStatic()) {
    length = extent.ceilDiv(chunk.getStatic());
  } else {
    Tensor count = b.map(b.dims({}, chunk, b.int64()), [&](Scalar each) {
      return (each.likeDim(extent) + each - 1.0) / each;
    });
    length = scalarDim(node, b, count, "pieces", 4);
  }
  Tensor ends = b.map(b.iota(length, 0), [&](Scalar i) {
    return atMost((i + 1.0) * i.likeDim(chunk), i.likeDim(extent));
  });
  return {moveAxis(b, x, axis, 0), ends, axis};
}

static Outputs buildSplitToSequence(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  int64_t axis = normalizeAxis(node.getInt("axis"), x.rank());
  if (node.hasInput(1) && node.input(1).rank() > 1)
    refuse("{0} is {1}, but must be a number or a list", node.describeInput(1),
           node.input(1).typeName());
  if (node.hasInput(1) && node.input(1).rank() == 1) {
    Dim pieces = node.input(1).dim(0);
    if (pieces.isStatic() && pieces.getStatic() <= limits::kUnrolled)
      return {split(b, x, axis, node.dims(1))};
    return {splitBySizes(node, b, x, axis)};
  }

  Dim chunk = node.hasInput(1) ? node.dim(1) : 1, extent = x.dim(axis);
  if (!b.require(chunk - 1))
    refuse("{0} is {1}, but must be positive", node.describeInput(1), chunk);
  Shape piece(x.shape());
  piece[axis] = 1;
  if (!node.hasInput(1) && !node.getInt("keepdims"))
    piece.erase(piece.begin() + axis);
  if (isHuge(chunk))
    chunk = limits::kElements;
  bool isListed =
      isStatic({extent, chunk}) &&
      extent.ceilDiv(chunk.getStatic()).getStatic() <= limits::kUnrolled;
  if (!isListed && chunk == 1)
    return {PackedSequence{
        b.restate(moveAxis(b, x, axis, 0), joined({extent, piece}))}};
  if (!isListed)
    return {splitInChunks(node, b, x, axis, chunk)};

  Shape sizes(extent.getStatic() / chunk.getStatic(), chunk);
  if (int64_t rest = extent.getStatic() % chunk.getStatic())
    sizes.push_back(rest);
  Sequence pieces = split(b, x, axis, sizes);
  if (chunk == 1)
    for (Tensor &each : pieces)
      each = b.restate(each, piece);
  return {pieces};
}

static Tensor buildConcatFromSequence(const Node &node, TensorBuilder &b) {
  bool isNewAxis = node.getInt("new_axis");
  const auto *list = std::get_if<Sequence>(&node.value(0));
  if (list && !list->empty())
    return concatenate(b, *list, node.getInt("axis"), isNewAxis);

  PackedSequence packed = packedInput(node, b, 0);
  int64_t axis = normalizeAxis(node.getInt("axis"),
                               std::ssize(elementShape(packed)) + isNewAxis);
  if (!isNewAxis && packed.ends && packed.axis == axis)
    return moveAxis(b, packed.data, 0, axis);
  Tensor all = moveAxis(b, stacked(b, packed), 0, axis);
  if (isNewAxis)
    return all;
  ArrayRef<Dim> shape = all.shape();
  return b.restate(
      all, joined({shape.take_front(axis), shape[axis] * shape[axis + 1],
                   shape.drop_front(axis + 2)}));
}

static Outputs buildSequenceMap(const Node &node, TensorBuilder &b) {
  Dim length = lengthOf(node, 0);
  bool isUnrolled =
      length.isStatic() && length.getStatic() <= limits::kUnrolled;
  std::vector<GraphValue> inputs;
  for (size_t index = 0; index < node.numInputs(); ++index) {
    inputs.push_back(node.value(index));
    if (std::holds_alternative<Tensor>(inputs.back()))
      continue;
    if (!b.equate(lengthOf(node, index), length))
      refuse("{0} has {1}, but the first sequence has {2}",
             node.describeInput(index),
             counted(lengthOf(node, index), "tensor"), length);
    if (!isUnrolled)
      inputs.back() = packedInput(node, b, index);
  }

  auto mapOne = [&](Dim at, ArrayRef<GraphValue> sofar, ArrayRef<Tensor>) {
    std::vector<GraphValue> arguments = inputs;
    for (GraphValue &argument : arguments) {
      if (const auto *list = std::get_if<Sequence>(&argument))
        argument = Tensor((*list)[at.getStatic()]);
      else if (const auto *packed = std::get_if<PackedSequence>(&argument))
        argument = elementAt(b, *packed, at);
    }
    Outputs results = node.inlineGraph("body", arguments);
    if (results.size() != sofar.size() ||
        !llvm::all_of(results, [](const GraphValue &result) {
          return std::holds_alternative<Tensor>(result);
        }))
      refuse("graph 'body' must give {0}", counted(sofar.size(), "tensor"));
    for (auto [result, before] : llvm::zip_equal(results, sofar)) {
      Tensor x = std::get<Tensor>(result);
      if (const auto *packed = std::get_if<PackedSequence>(&before))
        result = inserted(b, *packed, packed->length(), x);
      else
        result.emplace<Sequence>(std::get<Sequence>(before)).push_back(x);
    }
    return Turn{results};
  };
  Outputs outputs(node.numOutputs(), Sequence());
  if (!isUnrolled)
    return loop(b, {.count = length, .states = outputs}, mapOne);
  for (int64_t at = 0; at < length.getStatic(); ++at)
    outputs = mapOne(at, outputs, {}).results;
  return outputs;
}

static Outputs buildOptionalGetElement(const Node &node, TensorBuilder &b) {
  Optional optional = asOptional(node.value(0));
  std::optional<GraphValue> element = elementOf(optional);
  if (!element || !b.require(optional.isPresent - 1))
    refuse("{0} is an empty optional", node.describeInput(0));
  return {*element};
}

void addSequenceOps(OpRegistry &ops) {
  ops.add("ConcatFromSequence", buildConcatFromSequence);
  ops.add("Optional", [](const Node &node, TensorBuilder &) {
    return Outputs{node.hasInput(0) ? node.value(0) : Optional()};
  });
  ops.add("OptionalGetElement", buildOptionalGetElement);
  ops.add("OptionalHasElement", [](const Node &node, TensorBuilder &b) {
    Dim has = node.hasInput(0) ? asOptional(node.value(0)).isPresent : 0;
    return b.dims({}, has, b.boolean());
  });
  ops.add("SequenceAt", buildSequenceAt);
  ops.add("SequenceConstruct", [](const Node &node, TensorBuilder &) {
    return Outputs{node.inputs()};
  });
  ops.add("SequenceEmpty",
          [](const Node &, TensorBuilder &) { return Outputs{Sequence()}; });
  ops.add("SequenceErase", buildSequenceErase);
  ops.add("SequenceInsert", buildSequenceInsert);
  ops.add("SequenceLength", [](const Node &node, TensorBuilder &b) {
    return b.dims({}, lengthOf(node, 0), b.int64());
  });
  ops.add("SequenceMap", buildSequenceMap);
  ops.add("SplitToSequence", buildSplitToSequence);
}

} // namespace ingot::importer
