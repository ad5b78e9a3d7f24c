// Attention, as the ops that any other spelling of it also comes to:
//
//   matmul(softmax(mask(matmul(q, transpose(k)) * scale)), v)

#include "Attention.h"

#include "Families.h"

#include <cmath>
#include <limits>

using namespace mlir;

namespace ingot::importer {

constexpr double kMasked = -std::numeric_limits<double>::infinity();

Tensor splitHeads(const Node &node, TensorBuilder &b, Tensor x,
                  StringRef attribute, StringRef what) {
  if (x.rank() != 3)
    refuse("{0} has the shape {1}, but must have 3 dimensions", what,
           listed(x.shape()));
  int64_t heads = node.getInt(attribute);
  if (heads < 1 || heads > INT32_MAX || !b.requireMultiple(x.dim(2), heads))
    refuse("attribute '{0}' is {1}, which does not divide the last dimension "
           "of {2} of shape {3}",
           attribute, heads, what, listed(x.shape()));
  return b.transpose(
      b.restate(x, {x.dim(0), x.dim(1), heads, x.dim(2).floorDiv(heads)}),
      {0, 2, 1, 3});
}

Tensor mergeHeads(TensorBuilder &b, Tensor x) {
  return b.reshape(b.transpose(x, {0, 2, 1, 3}),
                   {x.dim(0), x.dim(2), x.dim(1) * x.dim(3)});
}

/// Input `index` as `[batch, heads, length, width]`.
static Tensor readHeads(const Node &node, TensorBuilder &b, size_t index,
                        StringRef attribute) {
  Tensor x = node.input(index);
  if (x.rank() != node.input(0).rank() || (x.rank() != 3 && x.rank() != 4))
    refuse("{0} has the shape {1}, but Q, K and V must all have 3 dimensions, "
           "or all 4",
           node.describeInput(index), listed(x.shape()));
  return x.rank() == 4
             ? x
             : splitHeads(node, b, x, attribute, node.describeInput(index));
}

/// Repeats each head of the keys or the values for its group of queries.
static Tensor shareHeads(TensorBuilder &b, Tensor x, Tensor queries) {
  if (x.dim(1) == queries.dim(1) || x.dim(1) == 1)
    return x;
  int64_t heads = fixed(x.dim(1), "the number of heads");
  int64_t wanted = fixed(queries.dim(1), "the number of heads");
  if (heads == 0 || wanted % heads)
    refuse("the queries have {0}, which is not a multiple of the {1} that the "
           "keys or the values have",
           counted(wanted, "head"), heads);
  Shape shape = {x.dim(0), heads, 1, x.dim(2), x.dim(3)};
  Tensor spaced = b.reshape(x, shape);
  shape[2] = wanted / heads;
  return b.reshape(b.broadcast(spaced, shape),
                   {x.dim(0), wanted, x.dim(2), x.dim(3)});
}

Tensor scoreKeys(TensorBuilder &b, Tensor queries, Tensor keys,
                 std::optional<double> scale) {
  double factor =
      scale ? *scale
            : 1 / std::sqrt(fixed(queries.dim(3), "the width of a head"));
  Tensor products = b.matmul(
      b.widen(queries),
      b.transpose(shareHeads(b, b.widen(keys), queries), {0, 1, 3, 2}));
  return b.map(products, [&](Scalar a) { return a * factor; });
}

Tensor capScores(TensorBuilder &b, Tensor scores, double cap) {
  return cap > 0 ? b.map(scores, [&](Scalar a) { return tanh(a / cap) * cap; })
                 : scores;
}

Tensor mixValues(TensorBuilder &b, Tensor weights, Tensor values,
                 Tensor queries) {
  Tensor shared = shareHeads(b, b.cast(values, weights.element()), queries);
  return b.cast(b.matmul(weights, shared), queries.element());
}

Scalar keptIf(Scalar condition, Scalar score) {
  return select(condition, score, score.like(kMasked));
}

static Tensor applyMask(const Node &node, TensorBuilder &b, Tensor scores) {
  Tensor mask = inputOfRank(node, 3, 1);
  bool isBool = mask.element().isBool();
  if (!isBool)
    mask = b.cast(mask, scores.element());
  // A mask that is too short hides the rest. A dynamic one must be whole.
  Dim length = mask.shape().back();
  if (node.opset() >= 24 && length.isStatic() && length != scores.dim(3) &&
      b.require(scores.dim(3) - length)) {
    Shape low(mask.rank(), 0), high = low;
    high.back() = scores.dim(3) - length;
    mask =
        padWith(b, mask, low, high, mask.element().attr(isBool ? 0 : kMasked));
  }
  checkBroadcast(node, b, 3, mask, scores.shape());
  return isBool ? b.map(mask, scores, keptIf) : b.add(scores, mask);
}

static Tensor applyMasks(const Node &node, TensorBuilder &b, Tensor scores) {
  if (node.hasInput(3))
    scores = applyMask(node, b, scores);
  Tensor query = b.iota(scores.shape(), 2), key = b.iota(scores.shape(), 3);
  if (node.getInt("is_causal")) {
    Dim past = node.hasInput(4) ? node.input(4).dim(2) : 0;
    scores = b.map(scores, query, key, [&](Scalar score, Scalar i, Scalar j) {
      return keptIf(j <= i + i.likeDim(past), score);
    });
  }
  if (!node.hasInput(6))
    return scores;
  return b.map(scores, key, b.reshape(node.input(6), {scores.dim(0), 1, 1, 1}),
               [](Scalar score, Scalar j, Scalar length) {
                 return keptIf(j < length, score);
               });
}

Tensor weigh(TensorBuilder &b, Tensor scores) {
  Tensor powers = b.map(
      scores, b.reduce(scores, Combiner::Max, 3), [](Scalar a, Scalar largest) {
        return exp(a - select(largest == kMasked, a.like(0.0), largest));
      });
  // The largest element alone adds 1.
  return b.map(powers, b.reduce(powers, Combiner::Sum, 3),
               [](Scalar a, Scalar sum) { return a / atLeast(sum, 0.5); });
}

static Outputs buildAttention(const Node &node, TensorBuilder &b) {
  Tensor q = readHeads(node, b, 0, "q_num_heads");
  Tensor k = readHeads(node, b, 1, "kv_num_heads");
  Tensor v = readHeads(node, b, 2, "kv_num_heads");
  if (node.hasInput(4) != node.hasInput(5))
    refuse("the inputs 'past_key' and 'past_value' must be given together");
  if (node.hasInput(4)) {
    k = concatenate(b, {node.input(4), k}, 2, /*isNewAxis=*/false);
    v = concatenate(b, {node.input(5), v}, 2, /*isNewAxis=*/false);
  }
  int64_t shown = node.getInt("qk_matmul_output_mode");
  if (shown < 0 || shown > 3)
    refuse("attribute 'qk_matmul_output_mode' is {0}, but must be from 0 to 3",
           shown);

  std::optional<double> scale;
  if (node.has("scale"))
    scale = node.getFloat("scale");
  Tensor scaled = scoreKeys(b, q, k, scale);
  Tensor capped = capScores(b, scaled, node.getFloat("softcap"));
  Tensor masked = applyMasks(node, b, capped);
  Tensor weights = weigh(b, masked);

  Tensor y = mixValues(b, weights, v, q);
  if (node.input(0).rank() == 3)
    y = mergeHeads(b, y);
  Tensor inspected = std::array{scaled, capped, masked, weights}[shown];
  return {y, k, v, b.cast(inspected, q.element())};
}

void addAttentionOps(OpRegistry &ops) {
  ops.add("Attention", buildAttention);
  ops.addExpansion("RotaryEmbedding");
}

} // namespace ingot::importer
