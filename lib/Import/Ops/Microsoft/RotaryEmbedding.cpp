// Rotary position embeddings. Each pair (x, y) of a head's elements becomes
//
//   (x cos - y sin, y cos + x sin)

#include "../Attention.h"
#include "Microsoft.h"

using namespace mlir;

namespace ingot::importer::microsoft {

/// Rotates the first `pairs` pairs of each row. Their angles are as many of the
/// columns of the caches, at the rows `positions`.
static Tensor rotateRows(const Node &node, TensorBuilder &b, Tensor x,
                         Tensor positions, size_t caches, Dim pairs,
                         bool isInterleaved) {
  Tensor first = inputOfRank(node, caches, 2);
  Dim rest = x.dim(3) - pairs * 2;
  if (!b.require(rest) || !b.require(first.dim(1) - pairs))
    refuse("cannot rotate {0} of a head of {1} with {2} of shape {3}",
           counted(pairs * 2, "element"), x.dim(3), node.describeInput(caches),
           listed(first.shape()));

  // The members of a pair lie along an axis of their own.
  auto paired = [&](ArrayRef<Dim> rows, Dim members) {
    return isInterleaved ? joined({rows, pairs, members})
                         : joined({rows, members, pairs});
  };
  int64_t axis = isInterleaved ? 4 : 3;
  auto angles = [&](size_t index) {
    Tensor cache = inputOfShape(node, b, index, first.shape().take_front(2));
    Tensor rows = b.gather(b.slice(cache, 1, 0, pairs), positions, 0);
    return b.widen(b.reshape(rows, paired(positions.shape(), 1)));
  };
  ArrayRef<Dim> rows = x.shape().drop_back();
  Tensor both =
      b.widen(b.reshape(b.slice(x, 3, 0, pairs * 2), paired(rows, 2)));
  Tensor turned =
      b.mapAll({b.slice(both, axis, 0, 1), b.slice(both, axis, 1, 1),
                angles(caches), angles(caches + 1), b.iota(both.shape(), axis)},
               [&](ArrayRef<Scalar> in) {
                 return select(in[4] == 0.0, in[0] * in[2] - in[1] * in[3],
                               in[1] * in[2] + in[0] * in[3])
                     .to(x.element());
               });
  turned = b.reshape(turned, joined({rows, pairs * 2}));
  return rest == 0 ? turned
                   : b.concat({turned, b.slice(x, 3, pairs * 2, rest)}, 3);
}

/// `[batch, length]` as the positions of rows of heads.
static Tensor forEachHead(TensorBuilder &b, Tensor positions) {
  return b.reshape(positions, {positions.dim(0), 1, positions.dim(1)});
}

Tensor rotate(const Node &node, TensorBuilder &b, Tensor heads,
              Tensor positions, size_t caches, bool isInterleaved) {
  return rotateRows(node, b, heads, forEachHead(b, positions), caches,
                    inputOfRank(node, caches, 2).dim(1), isInterleaved);
}

static Tensor buildRotaryEmbedding(const Node &node, TensorBuilder &b) {
  if (node.getFloat("scale") != 1)
    refuse("attribute 'scale' is {0}, but only 1 is supported",
           node.getFloat("scale"));
  int64_t rotated = node.getInt("rotary_embedding_dim");
  if (rotated < 0 || rotated > INT32_MAX || rotated % 2)
    refuse("attribute 'rotary_embedding_dim' is {0}, but must be an even size",
           rotated);
  Tensor input = inputOfRank(node, 0, 3), x = input;
  if (input.rank() != 4 && (rotated || node.getInt("num_heads"))) {
    x = splitHeads(node, b, input, "num_heads", node.describeInput(0));
  } else if (input.rank() != 4) {
    int64_t width =
        2 * fixed(inputOfRank(node, 2, 2).dim(1), "the width of a head");
    if (input.rank() != 3 || !width || !b.requireMultiple(x.dim(2), width))
      refuse("{0} has the shape {1}, which does not hold heads of width {2}",
             node.describeInput(0), listed(x.shape()), width);
    x = b.transpose(
        b.restate(x, {x.dim(0), x.dim(1), x.dim(2).floorDiv(width), width}),
        {0, 2, 1, 3});
  }

  // A single position is that of the first token.
  Tensor positions = node.input(1).rank() < 2
                         ? b.add(b.cast(scalarInput(node, b, 1), b.int64()),
                                 b.iota({1, x.dim(2)}, 1))
                         : inputOfShape(node, b, 1, {x.dim(0), x.dim(2)});
  Tensor y = rotateRows(node, b, x, forEachHead(b, positions), 2,
                        rotated ? Dim(rotated / 2) : x.dim(3).floorDiv(2),
                        node.getInt("interleaved"));
  return input.rank() == 4 ? y : mergeHeads(b, y);
}

void addRotaryEmbedding(OpRegistry &ops) {
  ops.add(
      kDomain, "RotaryEmbedding",
      {.minInputs = 4,
       .maxInputs = 4,
       .attributes = {intOr("interleaved", 0), intOr("is_packed_batching", 0),
                      intOr("num_heads", 0), intOr("rotary_embedding_dim", 0),
                      floatOr("scale", 1)},
       .inputs = {floats("input"), integers("position_ids"),
                  floats("cos_cache"), floats("sin_cache")}},
      buildRotaryEmbedding);
}

} // namespace ingot::importer::microsoft
