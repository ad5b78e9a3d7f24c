// Attention over a cache that each sequence of the batch has filled to a length
// of its own. The new keys and values are written after that many old ones.

#include "../Attention.h"
#include "Microsoft.h"

using namespace mlir;

namespace ingot::importer::microsoft {

namespace {
enum Input : uint8_t {
  Query,
  Key,
  Value,
  PastKey,
  PastValue,
  LastPositions,
  TotalLength,
  Cosines,
  Sines,
  Positions,
  Bias,
  FirstUnsupported
};
} // namespace

static std::array<Tensor, 3> readHeads(const Node &node, TensorBuilder &b) {
  Sequence parts;
  bool isPacked = !node.hasInput(Key) && !node.hasInput(Value);
  if (isPacked) {
    Tensor x = inputOfRank(node, Query, 3);
    int64_t heads = node.getInt("num_heads");
    int64_t shared = node.getInt("kv_num_heads");
    if (std::min(heads, shared) < 1 || std::max(heads, shared) > INT32_MAX ||
        !b.requireMultiple(x.dim(2), heads + 2 * shared))
      refuse("{0} has the shape {1}, which does not hold {2} of queries and "
             "{3} each of keys and values",
             node.describeInput(Query), listed(x.shape()),
             counted(heads, "head"), shared);
    Dim width = x.dim(2).floorDiv(heads + 2 * shared);
    parts = split(b, x, 2, {width * heads, width * shared, width * shared});
  } else {
    parts = {node.input(Query), node.input(Key), node.input(Value)};
  }
  auto heads = [&](Input input, StringRef attribute) {
    return splitHeads(node, b, parts[input], attribute,
                      node.describeInput(isPacked ? Query : input));
  };
  return {heads(Query, "num_heads"), heads(Key, "kv_num_heads"),
          heads(Value, "kv_num_heads")};
}

/// A cache of `capacity` rows: the first `starts` rows of input `past`, then
/// `recent`, then zeros.
static Tensor appendToCache(const Node &node, TensorBuilder &b, Input past,
                            Tensor recent, Tensor starts, Dim capacity) {
  Dim batch = recent.dim(0), heads = recent.dim(1), length = recent.dim(2);
  Dim width = recent.dim(3);
  Shape shape = {batch, heads, capacity, width};
  Tensor slot = b.iota(shape, 2);
  Tensor offset =
      b.map(slot, starts, [](Scalar j, Scalar start) { return j - start; });
  Tensor rows = b.map(offset, b.iota(shape, 0), b.iota(shape, 1),
                      [&](Scalar i, Scalar n, Scalar head) {
                        Scalar count = i.likeDim(length);
                        return (n * i.likeDim(heads) + head) * count +
                               atLeast(atMost(i, count - 1.0), 0.0);
                      });
  Tensor placed = b.gather(b.reshape(recent, {batch * heads * length, width}),
                           b.reshape(rows, {batch, heads, capacity}), 0);

  Tensor old = b.splat({}, recent.element(), 0);
  if (node.hasInput(past)) {
    Dim held = inputOfRank(node, PastKey, 4).dim(2);
    old = padWith(b, inputOfShape(node, b, past, {batch, heads, held, width}),
                  Shape(4, 0), {0, 0, capacity - held, 0},
                  recent.element().attr(0));
  }
  return b.map(offset, old, placed, [&](Scalar i, Scalar before, Scalar now) {
    return select(i < 0.0, before,
                  select(i < i.likeDim(length), now, now.like(0.0)));
  });
}

static Outputs buildGroupQueryAttention(const Node &node, TensorBuilder &b) {
  for (size_t index = FirstUnsupported; index < node.numInputs(); ++index)
    refuseInputs(node, index);
  refuseFlags(node,
              {"kv_cache_bit_width", "qk_output", "sliding_window_cache"});
  node.getChoice("k_quant_type", {"NONE"});
  node.getChoice("v_quant_type", {"NONE"});
  if (node.getInt("smooth_softmax") == 1)
    refuseFlags(node, {"smooth_softmax"});
  if (node.hasInput(PastKey) != node.hasInput(PastValue))
    refuse("the inputs 'past_key' and 'past_value' must be given together");

  auto [q, k, v] = readHeads(node, b);
  Dim batch = q.dim(0), length = q.dim(2), total = node.dim(TotalLength);
  if (!b.require(total - length))
    refuse("{0} is {1}, which is less than the {2} new tokens",
           node.describeInput(TotalLength), total, length);
  Dim capacity = node.hasInput(PastKey)
                     ? b.max(total, inputOfRank(node, PastKey, 4).dim(2))
                     : total;
  Tensor last =
      b.cast(b.reshape(node.input(LastPositions), {batch, 1, 1, 1}), b.int64());
  // A first prompt starts at 0, and is padded at its end.
  Tensor starts = b.map(last, [&](Scalar end) {
    Scalar count = end.likeDim(length);
    return select(count == end.likeDim(total), end.like(0.0),
                  end + 1.0 - count);
  });
  Tensor query = b.add(starts, b.iota(q.shape(), 2));

  if (node.getInt("do_rotary")) {
    Tensor positions = node.hasInput(Positions)
                           ? inputOfShape(node, b, Positions, {batch, length})
                           : b.reshape(query, {batch, length});
    bool isInterleaved = node.getInt("rotary_interleaved");
    q = rotate(node, b, q, positions, Cosines, isInterleaved);
    k = rotate(node, b, k, positions, Cosines, isInterleaved);
  }
  k = appendToCache(node, b, PastKey, k, starts, capacity);
  v = appendToCache(node, b, PastValue, v, starts, capacity);

  Tensor scores = scoreKeys(b, q, b.slice(k, 2, 0, total), readScale(node));
  scores = addAttentionBias(node, b, Bias,
                            capScores(b, scores, node.getFloat("softcap")));
  bool isCausal = node.getInt("causal");
  int64_t window = node.getInt("local_window_size");
  scores = b.mapAll({scores, query, b.iota(scores.shape(), 3), last},
                    [&](ArrayRef<Scalar> in) {
                      Scalar j = in[2];
                      Scalar newest = isCausal ? atMost(in[1], in[3]) : in[3];
                      Scalar isSeen = j <= newest;
                      if (window >= 0)
                        isSeen = isSeen & (newest - j < j.likeDim(window));
                      return keptIf(isSeen, in[0]);
                    });
  Tensor y = mixValues(b, weigh(b, scores), b.slice(v, 2, 0, total), q);
  return {mergeHeads(b, y), k, v};
}

void addGroupQueryAttention(OpRegistry &ops) {
  using enum AttributeKind;
  ops.add(kDomain, "GroupQueryAttention",
          {.minInputs = 7,
           .maxInputs = 17,
           .maxOutputs = 4,
           .attributes = {requiredInt("num_heads"),
                          requiredInt("kv_num_heads"),
                          floatOr("scale", 0),
                          floatOr("softcap", 0),
                          intOr("causal", 1),
                          intOr("local_window_size", -1),
                          intOr("do_rotary", 0),
                          intOr("rotary_interleaved", 0),
                          intOr("smooth_softmax", -1),
                          intOr("qk_output", 0),
                          intOr("sliding_window_cache", 0),
                          intOr("kv_cache_bit_width", 0),
                          {"k_quant_type", String},
                          {"v_quant_type", String},
                          {"q_norm_epsilon", Float},
                          {"k_norm_epsilon", Float},
                          {"qk_norm_epsilon", Float}},
           .inputs = {floats("query"),
                      floats("key"),
                      floats("value"),
                      floats("past_key"),
                      floats("past_value"),
                      integers("seqlens_k"),
                      integers("total_sequence_length"),
                      floats("cos_cache"),
                      floats("sin_cache"),
                      integers("position_ids"),
                      floats("attention_bias"),
                      {"head_sink"},
                      {"k_scale"},
                      {"v_scale"},
                      {"q_norm_weight"},
                      {"k_norm_weight"},
                      {"query_seqlens"}}},
          buildGroupQueryAttention);
}

} // namespace ingot::importer::microsoft
