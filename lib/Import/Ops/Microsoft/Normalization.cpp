// Layer normalisations of a sum: of a residual, or of embeddings.

#include "../Normalization.h"

#include "Microsoft.h"

using namespace mlir;

namespace ingot::importer::microsoft {

/// Input `index`, which has an entry for each element of a row of `x`.
static Tensor rowInput(const Node &node, TensorBuilder &b, size_t index,
                       Tensor x) {
  return b.widen(inputOfShape(node, b, index, x.shape().back()));
}

template <bool IsCentred>
static Outputs buildSkipNormalization(const Node &node, TensorBuilder &b) {
  Tensor x = inputOfRank(node, 0, 2), skip = node.input(1);
  checkBroadcast(node, b, 1, skip, x.shape());
  Tensor sum = b.widen(x);
  if (size_t bias = IsCentred ? 4 : 3; node.hasInput(bias))
    sum = b.add(sum, rowInput(node, b, bias, x));
  sum = b.add(sum, b.widen(skip));

  Standardized standard = (IsCentred ? standardize : divideByRootMeanSquare)(
      node, b, sum, x.rank() - 1);
  Tensor y = b.mul(standard.values, rowInput(node, b, 2, x));
  if (IsCentred && node.hasInput(3))
    y = b.add(y, rowInput(node, b, 3, x));
  return {b.cast(y, x.element()), b.cast(standard.mean, b.float32()),
          b.cast(standard.reciprocalDeviation, b.float32()),
          b.cast(sum, x.element())};
}

static Outputs buildEmbedNormalization(const Node &node, TensorBuilder &b) {
  Tensor words = node.input(0);
  if (words.rank() != 2)
    refuse("{0} has the shape {1}, but must have 2 dimensions",
           node.describeInput(0), listed(words.shape()));
  Dim width = inputOfRank(node, 2, 2).dim(1);
  auto table = [&](size_t index) {
    return inputOfShape(node, b, index,
                        {inputOfRank(node, index, 2).dim(0), width});
  };
  auto lookUp = [&](size_t index, Tensor rows) {
    return b.widen(b.gather(table(index), rows, 0));
  };

  Tensor sum = lookUp(2, words);
  if (node.hasInput(8)) {
    bool isShared = inputOfRank(node, 8, 2).dim(0) == 1;
    Shape shape = {isShared ? 1 : words.dim(0), words.dim(1)};
    sum = b.add(sum, lookUp(3, inputOfShape(node, b, 8, shape)));
  } else {
    if (!b.require(table(3).dim(0) - words.dim(1)))
      refuse("{0} has {1}, but {2} has only {3}", node.describeInput(0),
             counted(words.dim(1), "position"), node.describeInput(3),
             table(3).dim(0));
    sum = b.add(sum, b.widen(b.slice(table(3), 0, 0, words.dim(1))));
  }
  if (node.hasInput(1) || node.hasInput(4))
    sum = b.add(sum, lookUp(4, inputOfShape(node, b, 1, words.shape())));

  Tensor y = b.add(
      b.mul(standardize(node, b, sum, 2).values, rowInput(node, b, 5, sum)),
      rowInput(node, b, 6, sum));

  ElementType int32{b.opBuilder().getI32Type()};
  Tensor lengths = b.splat(words.dim(0), int32, 0);
  if (node.hasInput(7)) {
    Tensor ones = b.map(inputOfShape(node, b, 7, words.shape()),
                        [&](Scalar kept) { return (kept == 1.0).to(int32); });
    lengths = b.reshape(b.reduce(ones, Combiner::Sum, 1), words.dim(0));
  }
  ElementType type = node.input(2).element();
  return {b.cast(y, type), lengths, b.cast(sum, type)};
}

void addNormalizationOps(OpRegistry &ops) {
  AttributeSchema epsilon = floatOr("epsilon", 1e-12);
  ops.add(kDomain, "SkipLayerNormalization",
          {.minInputs = 3,
           .maxInputs = 5,
           .maxOutputs = 4,
           .attributes = {epsilon},
           .inputs = {floats("input"), floats("skip"), floats("gamma"),
                      floats("beta"), floats("bias")}},
          buildSkipNormalization<true>);
  ops.add(kDomain, "SkipSimplifiedLayerNormalization",
          {.minInputs = 3,
           .maxInputs = 4,
           .maxOutputs = 4,
           .attributes = {epsilon},
           .inputs = {floats("input"), floats("skip"), floats("gamma"),
                      floats("bias")}},
          buildSkipNormalization<false>);
  ops.add(
      kDomain, "EmbedLayerNormalization",
      {.minInputs = 7,
       .maxInputs = 9,
       .maxOutputs = 3,
       .attributes = {epsilon, intOr("mask_index_type", 1)},
       .inputs = {integers("input_ids"), integers("segment_ids"),
                  floats("word_embedding"), floats("position_embedding"),
                  floats("segment_embedding"), floats("gamma"), floats("beta"),
                  integers("mask"), integers("position_ids")}},
      buildEmbedNormalization);

  // ONNX Runtime puts this one in the default domain.
  ops.add("", "SimplifiedLayerNormalization",
          {.minInputs = 2,
           .maxInputs = 2,
           .maxOutputs = 2,
           .attributes = {intOr("axis", -1), floatOr("epsilon", 1e-5),
                          intOr("stash_type", 1)},
           .inputs = {floats("X"), {"scale", floats("").types}}},
          [](const Node &node, TensorBuilder &b) {
            return buildAs("RMSNormalization", node, b);
          });
}

} // namespace ingot::importer::microsoft
