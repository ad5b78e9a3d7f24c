// Attention, which starts with the projection to queries, keys and values, and
// MultiHeadAttention, which is given them.

#include "../Attention.h"

#include "../Quantization.h"
#include "Microsoft.h"

#include <limits>

using namespace mlir;

namespace ingot::importer::microsoft {

std::optional<double> readScale(const Node &node) {
  double scale = node.getFloat("scale");
  return scale == 0 ? std::nullopt : std::optional(scale);
}

Tensor addAttentionBias(const Node &node, TensorBuilder &b, size_t index,
                        Tensor scores) {
  if (!node.hasInput(index))
    return scores;
  Tensor bias = node.input(index);
  checkBroadcast(node, b, index, bias, scores.shape());
  return b.add(scores, b.widen(bias));
}

/// Reads a mask that gives each sequence's length, and then either where each
/// starts, or running totals that say nothing new.
static Tensor keysInRange(const Node &node, TensorBuilder &b, size_t index,
                          ArrayRef<Dim> scores) {
  Dim batch = scores[0], count = node.input(index).dim(0);
  bool hasStarts = count == batch * 2;
  Tensor bounds = hasStarts || count == batch * 3 + 2
                      ? node.input(index)
                      : inputOfShape(node, b, index, batch);
  auto part = [&](Dim first) {
    return b.cast(b.reshape(b.slice(bounds, 0, first, batch), {batch, 1, 1, 1}),
                  b.int64());
  };
  Tensor key = b.iota(scores, 3);
  if (!hasStarts)
    return b.map(key, part(0), [](Scalar j, Scalar end) { return j < end; });
  return b.map(key, part(0), part(batch),
               [](Scalar j, Scalar end, Scalar start) {
                 return (j >= start) & (j < end);
               });
}

/// Which keys the mask in input `index` keeps. It broadcasts to `scores`.
static Tensor keptKeys(const Node &node, TensorBuilder &b, size_t index,
                       ArrayRef<Dim> scores, Dim past) {
  Tensor mask = inputOfRank(node, index, 1);
  Dim batch = scores[0], queries = scores[2], keys = scores[3];
  if (mask.rank() == 1)
    return keysInRange(node, b, index, scores);
  Tensor given = mask;
  if (mask.rank() == 2)
    mask = b.reshape(mask, {mask.dim(0), 1, 1, mask.dim(1)});
  else if (mask.rank() == 3)
    mask = b.reshape(mask, {mask.dim(0), 1, mask.dim(1), mask.dim(2)});
  // This form covers the longest sequence that the model takes.
  else if (b.require(mask.dim(2) - past - queries) &&
           b.require(mask.dim(3) - keys))
    mask = b.slice(b.slice(mask, 2, past, queries), 3, 0, keys);
  Shape whole = {batch, 1, queries, keys};
  auto fits = [&](Dim from, Dim to) { return from == 1 || b.equate(from, to); };
  if (!std::ranges::equal(mask.shape(), whole, fits))
    refuse("{0} has the shape {1}, which does not fit a batch of {2} with {3} "
           "queries and {4} keys",
           node.describeInput(index), listed(given.shape()), batch, queries,
           keys);
  return b.map(mask, [](Scalar kept) { return kept > 0.0; });
}

/// The scores, after the mask in input `mask` and the bias in input `bias`.
static Tensor maskedScores(const Node &node, TensorBuilder &b, Tensor q,
                           Tensor k, size_t mask, size_t bias, Dim past) {
  Tensor scores = scoreKeys(b, q, k, readScale(node));
  if (node.hasInput(mask)) {
    double filter = node.getFloat("mask_filter_value");
    ElementType type = scores.element();
    Tensor kept = keptKeys(node, b, mask, scores.shape(), past);
    scores =
        b.add(scores, b.map(kept, b.splat({}, type, filter),
                            [](Scalar isKept, Scalar penalty) {
                              return select(isKept, penalty.like(0.0), penalty);
                            }));
  }
  // The last query sees every key, even if there are more keys than queries.
  if (node.getInt("unidirectional") && q.dim(2) != 1)
    scores =
        b.map(scores, b.iota(scores.shape(), 2), b.iota(scores.shape(), 3),
              [&](Scalar score, Scalar i, Scalar j) {
                Scalar isSeen = j <= i + i.likeDim(past);
                if (k.dim(2) != past + q.dim(2))
                  isSeen = isSeen | (i == i.likeDim(q.dim(2) - 1));
                return select(isSeen, score,
                              score.like(std::numeric_limits<float>::lowest()));
              });
  return addAttentionBias(node, b, bias, scores);
}

/// How many of the weights' columns give the queries, the keys and the values.
static Shape readWidths(const Node &node, TensorBuilder &b) {
  Dim columns = node.input(1).dim(1);
  if (!node.has("qkv_hidden_sizes")) {
    if (!b.requireMultiple(columns, 3))
      refuse("{0} has {1}, which is not a multiple of 3", node.describeInput(1),
             counted(columns, "column"));
    return Shape(3, columns.floorDiv(3));
  }
  ArrayRef<int64_t> widths = node.getInts("qkv_hidden_sizes");
  auto isSane = [](int64_t width) { return width > 0 && width <= INT32_MAX; };
  if (widths.size() != 3 || !llvm::all_of(widths, isSane) ||
      widths[0] != widths[1] ||
      !b.equate(columns, widths[0] + widths[1] + widths[2]))
    refuse("attribute 'qkv_hidden_sizes' is {0}, but must be two equal sizes "
           "and a third that add up to the {1} of {2}",
           listed(widths), counted(columns, "column"), node.describeInput(1));
  return toShape(widths);
}

namespace {
/// The indices of a node's optional inputs.
struct OptionalInputs {
  size_t mask, past, bias;
};
} // namespace

/// What follows the product that gives the queries, keys and values.
static Outputs attend(const Node &node, TensorBuilder &b, Tensor packed,
                      OptionalInputs inputs) {
  refuseFlags(node, {"do_rotary", "past_present_share_buffer"});
  if (node.hasInput(2))
    packed = b.add(packed, inputOfShape(node, b, 2, packed.shape().back()));
  Sequence parts = split(b, packed, packed.rank() - 1, readWidths(node, b));
  auto heads = [&](size_t part) {
    return splitHeads(node, b, parts[part], "num_heads", "the projected input");
  };
  Tensor q = heads(0), k = heads(1), v = heads(2);

  Dim past = 0;
  if (node.hasInput(inputs.past)) {
    past = inputOfRank(node, inputs.past, 5).dim(3);
    Shape shape = {k.dim(0), k.dim(1), past, k.dim(3)};
    Tensor cache = inputOfShape(node, b, inputs.past, joined({Dim(2), shape}));
    auto extend = [&](Tensor recent, int64_t half) {
      return concatenate(b,
                         {b.reshape(b.slice(cache, 0, half, 1), shape), recent},
                         2, /*isNewAxis=*/false);
    };
    k = extend(k, 0);
    v = extend(v, 1);
  }
  Tensor weights =
      weigh(b, maskedScores(node, b, q, k, inputs.mask, inputs.bias, past));
  Outputs outputs = mergeHeads(b, mixValues(b, weights, v, q));
  if (node.hasOutput(1))
    outputs.emplace_back(concatenate(b, {k, v}, 0, /*isNewAxis=*/true));
  return outputs;
}

static Tensor readWeights(const Node &node, TensorBuilder &b) {
  Dim depth = inputOfRank(node, 0, 3).shape().back();
  return inputOfShape(node, b, 1, {depth, inputOfRank(node, 1, 2).dim(1)});
}

static Outputs buildAttention(const Node &node, TensorBuilder &b) {
  return attend(node, b, b.matmul(node.input(0), readWeights(node, b)),
                {.mask = 3, .past = 4, .bias = 5});
}

/// Only the first product is quantised.
static Outputs buildQAttention(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0), weights = readWeights(node, b);
  Tensor xZero = alongAxis(node, b, 6, toSigned(b, zeroPointOf(node, b, 6, x)),
                           x, std::nullopt);
  Tensor weightsZero = alongAxis(
      node, b, 7, toSigned(b, zeroPointOf(node, b, 7, weights)), weights, 1);
  Tensor scale = b.mul(scalarInput(node, b, 3),
                       alongAxis(node, b, 4, node.input(4), weights, 1));
  Tensor packed =
      b.map(integerMatmul(b, x, xZero, weights, weightsZero), scale,
            [&](Scalar sum, Scalar s) {
              return (sum.to(b.float32()) * s.to(b.float32())).to(s.type());
            });
  return attend(node, b, packed,
                {.mask = 5, .past = 8, .bias = node.numInputs()});
}

/// The queries, keys and values of a MultiHeadAttention, as heads.
static std::array<Tensor, 3> readHeads(const Node &node, TensorBuilder &b) {
  // From `[batch, length, heads, count, width]`.
  auto unpack = [&](size_t index, int64_t part, int64_t count) {
    Tensor x = inputOfRank(node, index, 5);
    Dim heads = node.getInt("num_heads");
    x = inputOfShape(node, b, index,
                     {x.dim(0), x.dim(1), heads, count, x.dim(4)});
    return b.reshape(b.slice(x, 3, part, 1),
                     {x.dim(0), x.dim(1), heads * x.dim(4)});
  };
  std::array<Tensor, 3> parts;
  std::array<size_t, 3> sources = {0, 1, 2};
  if (!node.hasInput(1)) {
    parts = {unpack(0, 0, 3), unpack(0, 1, 3), unpack(0, 2, 3)};
    sources = {0, 0, 0};
  } else if (!node.hasInput(2)) {
    parts = {node.input(0), unpack(1, 0, 2), unpack(1, 1, 2)};
    sources = {0, 1, 1};
  } else {
    parts = {node.input(0), inputOfRank(node, 1, 3), inputOfRank(node, 2, 3)};
  }

  // Keys and values that come as heads have had their bias.
  auto isSplit = [&](size_t i) { return i > 0 && parts[i].rank() == 4; };
  Shape widths;
  for (auto [i, x] : llvm::enumerate(parts))
    widths.push_back(isSplit(i) ? x.dim(1) * x.dim(3)
                                : product(x.shape().take_back()));
  Sequence biases;
  if (node.hasInput(3))
    biases =
        split(b, inputOfShape(node, b, 3, widths[0] + widths[1] + widths[2]), 0,
              widths);
  for (auto [i, x] : llvm::enumerate(parts))
    if (!isSplit(i))
      x = splitHeads(node, b, biases.empty() ? x : b.add(x, biases[i]),
                     "num_heads", node.describeInput(sources[i]));
  return parts;
}

static Outputs buildMultiHeadAttention(const Node &node, TensorBuilder &b) {
  refuseInputs(node, {8, 9});
  auto [q, k, v] = readHeads(node, b);
  Dim past = 0;
  if (node.hasInput(6) || node.hasInput(7)) {
    k = concatenate(b, {node.input(6), k}, 2, /*isNewAxis=*/false);
    v = concatenate(b, {node.input(7), v}, 2, /*isNewAxis=*/false);
    past = node.input(6).dim(2);
  }
  Tensor scores = maskedScores(node, b, q, k, 4, 5, past);
  return {mergeHeads(b, mixValues(b, weigh(b, scores), v, q)), k, v,
          b.cast(scores, q.element())};
}

void addAttentionOps(OpRegistry &ops) {
  std::vector<AttributeSchema> attributes = {
      requiredInt("num_heads"), floatOr("scale", 0),
      floatOr("mask_filter_value", -10000), intOr("unidirectional", 0)};
  ops.add(kDomain, "MultiHeadAttention",
          {.maxInputs = 10,
           .maxOutputs = 4,
           .attributes = attributes,
           .inputs = {floats("query"), floats("key"), floats("value"),
                      floats("bias"), integers("key_padding_mask"),
                      floats("attention_bias"), floats("past_key"),
                      floats("past_value"), integers("past_sequence_length"),
                      integers("cache_indirection")}},
          buildMultiHeadAttention);
  llvm::append_values(attributes,
                      AttributeSchema{"qkv_hidden_sizes", AttributeKind::Ints},
                      intOr("do_rotary", 0), intOr("rotary_embedding_dim", 0),
                      intOr("past_present_share_buffer", 0));
  ops.add(
      kDomain, "Attention",
      {.minInputs = 2,
       .maxInputs = 7,
       .maxOutputs = 2,
       .attributes = attributes,
       .inputs = {floats("input"), floats("weights"), floats("bias"),
                  integers("mask_index"), floats("past"),
                  floats("attention_bias"), integers("past_sequence_length")}},
      buildAttention);
  auto bytes = [](std::string name) {
    return InputSchema{std::move(name), {"int8", "uint8"}};
  };
  ops.add(kDomain, "QAttention",
          {.minInputs = 5,
           .maxInputs = 9,
           .maxOutputs = 2,
           .attributes = attributes,
           .inputs = {bytes("input"), bytes("weight"), floats("bias"),
                      floats("input_scale"), floats("weight_scale"),
                      integers("mask_index"), bytes("input_zero_point"),
                      bytes("weight_zero_point"), floats("past")}},
          buildQAttention);
}

} // namespace ingot::importer::microsoft
