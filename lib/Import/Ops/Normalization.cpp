// Normalisations and softmax, as reductions and maps in at least float32.

#include "Normalization.h"

#include "Families.h"

using namespace mlir;

namespace ingot::importer {

namespace {
struct Moments {
  Tensor centred, mean, variance;
};
} // namespace

/// The variance is that of the centred values, which stays accurate where the
/// mean dwarfs the spread.
static Moments momentsOf(TensorBuilder &b, Tensor x, ArrayRef<int64_t> axes) {
  Tensor wide = b.widen(x);
  Tensor mean = b.mean(wide, axes);
  Tensor centred = b.map(wide, mean, [](Scalar a, Scalar m) { return a - m; });
  Tensor squares = b.map(centred, [](Scalar a) { return a * a; });
  return {centred, mean, b.mean(squares, axes)};
}

/// y = x * s + t. Outside training, s and t depend on the parameters alone, so
/// that they fold into constants and then into a convolution.
static Outputs buildBatchNormalization(const Node &node, TensorBuilder &b) {
  Tensor input = inputOfRank(node, 0, 1);
  Tensor x = input.rank() == 1 ? b.reshape(input, {input.dim(0), 1}) : input;
  bool isSpatial = node.getInt("spatial", 1);
  auto parameter = [&](size_t index) {
    Tensor values =
        isSpatial ? channelInput(node, b, index, x)
                  : b.broadcast(node.input(index), x.shape().drop_front());
    return b.cast(values, x.element().widened());
  };
  double epsilon = node.getFloat("epsilon");
  auto scaleFor = [&](Tensor variance) {
    return b.map(parameter(1), variance,
                 [&](Scalar g, Scalar v) { return g / sqrt(v + epsilon); });
  };
  auto finish = [&](Tensor values, Tensor scale, Tensor shift) {
    Tensor y = b.add(b.mul(values, scale), shift);
    return b.reshape(b.cast(y, x.element()), input.shape());
  };
  // Before opset 14, a node trains if it asks for the statistics.
  if (!node.getInt("training_mode", node.hasOutput(1))) {
    Tensor scale = scaleFor(parameter(4));
    Tensor shift =
        b.map(parameter(2), parameter(3), scale,
              [](Scalar t, Scalar m, Scalar s) { return t - m * s; });
    return finish(b.widen(x), scale, shift);
  }

  Ints axes = axisRange(2, isSpatial ? x.rank() : 2);
  axes.push_back(0);
  Moments batch = momentsOf(b, x, axes);
  auto like = [&](size_t index, Tensor values) {
    Tensor given = node.input(index);
    return b.reshape(b.cast(values, given.element()), given.shape());
  };
  double momentum = node.getFloat("momentum");
  auto running = [&](size_t index, Tensor current) {
    return like(index,
                b.map(parameter(index), current, [&](Scalar past, Scalar now) {
                  return past * momentum + now * (1 - momentum);
                }));
  };
  return {finish(batch.centred, scaleFor(batch.variance), parameter(2)),
          running(3, batch.mean), running(4, batch.variance),
          like(3, batch.mean), like(4, batch.variance)};
}

Standardized standardize(const Node &node, TensorBuilder &b, Tensor x,
                         ArrayRef<int64_t> axes) {
  double epsilon = node.getFloat("epsilon");
  Moments moments = momentsOf(b, x, axes);
  Tensor reciprocal = b.map(moments.variance, [&](Scalar variance) {
    return 1 / sqrt(variance + epsilon);
  });
  return {b.mul(moments.centred, reciprocal), moments.mean, reciprocal};
}

Standardized divideByRootMeanSquare(const Node &node, TensorBuilder &b,
                                    Tensor x, ArrayRef<int64_t> axes) {
  double epsilon = node.getFloat("epsilon");
  Tensor wide = b.widen(x);
  Tensor squares = b.map(wide, [](Scalar a) { return a * a; });
  Tensor reciprocal = b.map(b.mean(squares, axes), [&](Scalar mean) {
    return 1 / sqrt(mean + epsilon);
  });
  return {b.mul(wide, reciprocal),
          b.splat(reciprocal.shape(), wide.element(), 0), reciprocal};
}

/// Not through ONNX's function body, which subtracts the squared mean from the
/// mean square.
static Tensor buildMeanVarianceNormalization(const Node &node,
                                             TensorBuilder &b) {
  constexpr double kEpsilon = 1e-9;
  Tensor x = node.input(0);
  Ints axes = normalizeAxes(node.getInts("axes"), x.rank());
  Moments moments =
      momentsOf(b, x, axes.empty() ? axisRange(0, x.rank()) : axes);
  Tensor reciprocal = b.map(moments.variance, [&](Scalar variance) {
    return 1 / (sqrt(variance) + kEpsilon);
  });
  return b.cast(b.mul(moments.centred, reciprocal), x.element());
}

static Outputs buildLayerNormalization(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  int64_t axis = normalizeAxis(node.getInt("axis"), x.rank());
  auto parameter = [&](size_t index) {
    Tensor values = node.input(index);
    checkBroadcast(node, b, index, values, x.shape());
    return b.widen(values);
  };
  Standardized standard = standardize(node, b, x, axisRange(axis, x.rank()));
  Tensor y = b.mul(standard.values, parameter(1));
  if (node.hasInput(2))
    y = b.add(y, parameter(2));
  ElementType stash = ElementType::fromOnnx(b.opBuilder().getContext(),
                                            node.getInt("stash_type"));
  return {b.cast(y, x.element()), b.cast(standard.mean, stash),
          b.cast(standard.reciprocalDeviation, stash)};
}

/// The second output is that of SimplifiedLayerNormalization.
static Outputs buildRMSNormalization(const Node &node, TensorBuilder &b) {
  Tensor x = b.widen(node.input(0)), scale = node.input(1);
  Ints axes = axisRange(normalizeAxis(node.getInt("axis"), x.rank()), x.rank());
  checkBroadcast(node, b, 1, scale, x.shape());
  Standardized standard = divideByRootMeanSquare(node, b, x, axes);
  return {b.cast(b.mul(standard.values, b.cast(scale, x.element())),
                 scale.element()),
          standard.reciprocalDeviation};
}

/// Applies inputs 1 and 2 along axis 1.
static Tensor scaleAndShift(const Node &node, TensorBuilder &b, Tensor x) {
  Tensor scaled = b.mul(x, b.widen(channelInput(node, b, 1, x)));
  return b.cast(b.add(scaled, b.widen(channelInput(node, b, 2, x))),
                node.input(0).element());
}

static Tensor buildInstanceNormalization(const Node &node, TensorBuilder &b) {
  Tensor x = inputOfRank(node, 0, 2);
  return scaleAndShift(node, b,
                       standardize(node, b, x, axisRange(2, x.rank())).values);
}

static Tensor buildGroupNormalization(const Node &node, TensorBuilder &b) {
  Tensor x = inputOfRank(node, 0, 2);
  int64_t groups = node.getInt("num_groups");
  if (groups < 1 || !b.requireMultiple(x.dim(1), groups))
    refuse("attribute 'num_groups' is {0}, but must divide the {1} of {2}",
           groups, counted(x.dim(1), "channel"), node.describeInput(0));
  Tensor grouped =
      b.restate(x, joined({x.dim(0), Dim(groups), x.dim(1).floorDiv(groups),
                           x.shape().drop_front(2)}));
  Tensor y = standardize(node, b, grouped, axisRange(2, grouped.rank())).values;
  // Before opset 21 the parameters have an entry for each group.
  if (node.opset() < 21)
    return b.restate(scaleAndShift(node, b, y), x.shape());
  return scaleAndShift(node, b, b.restate(y, x.shape()));
}

static Tensor buildLpNormalization(const Node &node, TensorBuilder &b) {
  Tensor x = b.widen(node.input(0));
  int64_t axis = normalizeAxis(node.getInt("axis"), x.rank());
  int64_t p = node.getInt("p");
  if (p != 1 && p != 2)
    refuse("attribute 'p' is {0}, but must be 1 or 2", p);
  Tensor powers = b.map(x, [&](Scalar a) { return p == 1 ? abs(a) : a * a; });
  Tensor y = b.map(
      x, b.reduce(powers, Combiner::Sum, axis), [&](Scalar a, Scalar sum) {
        return select(sum == 0.0, sum, a / (p == 1 ? sum : sqrt(sum)));
      });
  return b.cast(y, node.input(0).element());
}

static Tensor lessLargest(TensorBuilder &b, Tensor x, ArrayRef<int64_t> axes) {
  return b.map(x, b.reduce(x, Combiner::Max, axes),
               [](Scalar a, Scalar largest) { return a - largest; });
}

static Tensor softmax(TensorBuilder &b, Tensor x, ArrayRef<int64_t> axes) {
  Tensor powers =
      b.map(lessLargest(b, x, axes), [](Scalar a) { return exp(a); });
  return b.map(powers, b.reduce(powers, Combiner::Sum, axes),
               [](Scalar a, Scalar sum) { return a / sum; });
}

static Tensor logSoftmax(TensorBuilder &b, Tensor x, ArrayRef<int64_t> axes) {
  Tensor shifted = lessLargest(b, x, axes);
  Tensor powers = b.map(shifted, [](Scalar a) { return exp(a); });
  Tensor total = b.map(b.reduce(powers, Combiner::Sum, axes),
                       [](Scalar sum) { return log(sum); });
  return b.map(shifted, total, [](Scalar a, Scalar l) { return a - l; });
}

template <auto Normalize>
static Tensor buildSoftmax(const Node &node, TensorBuilder &b) {
  Tensor x = b.widen(node.input(0));
  // Before opset 13, everything from the axis on is one row.
  int64_t axis = normalizeAxis(node.getInt("axis"), x.rank());
  Ints axes = axisRange(axis, node.opset() < 13 ? x.rank() : axis + 1);
  return b.cast(Normalize(b, x, axes), node.input(0).element());
}

void addNormalizationOps(OpRegistry &ops) {
  ops.add("BatchNormalization", buildBatchNormalization);
  ops.add("GroupNormalization", buildGroupNormalization);
  ops.add("InstanceNormalization", buildInstanceNormalization);
  ops.add("LayerNormalization", buildLayerNormalization);
  ops.add("LpNormalization", buildLpNormalization);
  ops.add("LogSoftmax", buildSoftmax<logSoftmax>);
  ops.add("Softmax", buildSoftmax<softmax>);
  ops.add("MeanVarianceNormalization", buildMeanVarianceNormalization);
  ops.add("RMSNormalization", buildRMSNormalization);
}

} // namespace ingot::importer
