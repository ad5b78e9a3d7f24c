// Pools over windows and over whole images, and LRN, which pools channels.

#include "../Budget.h"
#include "Families.h"
#include "Quantization.h"
#include "Window.h"
#include "ingot/Dialect/Ingot/IR/Combiner.h"

using namespace mlir;

namespace ingot::importer {
namespace {

/// A node's window, placed on its input.
class Pooling {
public:
  Pooling(const Node &node, TensorBuilder &b)
      : Pooling(node, b, inputOfRank(node, 0, 3)) {}
  Pooling(const Node &node, TensorBuilder &b, Tensor x)
      : extents(x.shape().drop_front(2)),
        window(node, spatialAttribute(node, "kernel_shape", extents.size(), 1)),
        roundsUp(node.getInt("ceil_mode", 0) && window.autoPad == "NOTSET"),
        positions(window.slideOver(b, extents, roundsUp)) {
    if (node.getInts("kernel_shape").empty())
      refuse("attribute 'kernel_shape' is empty");
  }

  Tensor apply(TensorBuilder &b, Tensor x, Combiner combiner) const;
  /// One over the number of elements under each window.
  Tensor reciprocalCounts(TensorBuilder &b, ElementType type,
                          bool countsPadding) const;

private:
  bool isAlwaysFull(size_t axis, bool countsPadding) const;
  Ints countsAlong(size_t axis, bool countsPadding) const;
  Tensor countsAtRunTime(TensorBuilder &b, size_t axis,
                         bool countsPadding) const;

  ArrayRef<Dim> extents;
  Window window;
  bool roundsUp;
  Shape positions;
};

} // namespace

Tensor Pooling::apply(TensorBuilder &b, Tensor x, Combiner combiner) const {
  // The op rounds down, so `ceil_mode` shows in the padding at the end.
  Ints high = window.high;
  for (auto [axis, pad] : llvm::enumerate(high)) {
    if (!extents[axis].isStatic()) {
      pad = roundsUp ? window.highRoundingUp(axis) : pad;
      continue;
    }
    int64_t stride = window.strides[axis];
    int64_t needed = ((positions[axis] - 1) * stride + window.span(axis) -
                      window.low[axis] - extents[axis])
                         .getStatic();
    pad = std::max(needed, std::min(pad, needed + stride - 1));
  }
  combiner = combinerFor(x, combiner);
  x = window.padExtra(b, x, identityOf(combiner, x.element().type));
  Ints ones(2, 1), zeros(2, 0);
  return b.create<PoolOp>(x, combiner, joined<int64_t>({ones, window.kernel}),
                          joined<int64_t>({ones, window.strides}),
                          joined<int64_t>({ones, window.dilations}),
                          joined<int64_t>({zeros, window.low}),
                          joined<int64_t>({zeros, high}));
}

bool Pooling::isAlwaysFull(size_t axis, bool countsPadding) const {
  if (roundsUp && window.highRoundingUp(axis) > window.high[axis])
    return false;
  return countsPadding ||
         (window.low[axis] == 0 && window.high[axis] == 0 &&
          window.extraLow[axis] == 0 && window.extraHigh[axis] == 0);
}

Tensor Pooling::countsAtRunTime(TensorBuilder &b, size_t axis,
                                bool countsPadding) const {
  Dim low = window.low[axis] + window.extraLow[axis];
  Dim first = countsPadding ? 0 : low;
  Dim end = low + extents[axis] + (countsPadding ? window.high[axis] : 0);
  Tensor position = b.iota(joined({Shape(2, 1), positions}), axis + 2);
  return b.map(position, [&](Scalar i) {
    Scalar start = i * i.likeDim(window.strides[axis]);
    auto tapsBefore = [&](Dim bound) {
      int64_t gap = window.dilations[axis];
      Scalar reach = atLeast(i.likeDim(bound + gap - 1) - start, 0.0);
      return atMost(gap == 1 ? reach : reach / i.likeDim(gap),
                    i.likeDim(window.kernel[axis]));
    };
    return tapsBefore(end) - tapsBefore(first);
  });
}

/// A single count, if it is the same at every position.
Ints Pooling::countsAlong(size_t axis, bool countsPadding) const {
  int64_t first = countsPadding ? -window.low[axis] : 0;
  int64_t end =
      extents[axis].getStatic() + (countsPadding ? window.high[axis] : 0);
  Ints counts(positions[axis].getStatic(), 0);
  for (int64_t position = 0; position < std::ssize(counts); ++position) {
    int64_t start = position * window.strides[axis] - window.low[axis];
    auto tapsBefore = [&](int64_t bound) {
      return std::clamp<int64_t>(
          llvm::divideCeilSigned(bound - start, window.dilations[axis]), 0,
          window.kernel[axis]);
    };
    counts[position] = tapsBefore(end) - tapsBefore(first);
  }
  if (llvm::all_equal(counts))
    counts.resize(1);
  return counts;
}

Tensor Pooling::reciprocalCounts(TensorBuilder &b, ElementType type,
                                 bool countsPadding) const {
  Ints shape(2, 1);
  std::vector<double> table = {1};
  SmallVector<size_t> counted;
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    Ints counts = {1};
    if (isAlwaysFull(axis, countsPadding))
      counts = {window.kernel[axis]};
    else if (extents[axis].isStatic() &&
             Budget::of(b).prefersTable(positions[axis] * std::ssize(table)))
      counts = countsAlong(axis, countsPadding);
    else
      counted.push_back(axis);
    shape.push_back(std::ssize(counts));
    std::vector<double> outer = std::exchange(table, {});
    for (double reciprocal : outer)
      for (int64_t count : counts)
        table.push_back(count ? reciprocal / static_cast<double>(count) : 0);
  }
  Tensor reciprocals = b.floats(shape, table, type);
  for (size_t axis : counted)
    reciprocals = b.map(reciprocals, countsAtRunTime(b, axis, countsPadding),
                        [](Scalar r, Scalar count) {
                          return r / atLeast(count, 1.0).to(r.type());
                        });
  return reciprocals;
}

Tensor averagePool(const Node &node, TensorBuilder &b, Tensor x) {
  inputOfRank(node, 0, 3);
  Pooling pooling(node, b, x);
  ElementType type = x.element();
  Tensor sum = pooling.apply(b, b.widen(x), Combiner::Sum);
  Tensor scale =
      pooling.reciprocalCounts(b, type, node.getInt("count_include_pad"));
  if (auto uniform = dyn_cast_if_present<FloatAttr>(scale.scalarConstant());
      uniform && uniform.getValueAsDouble() == 1)
    return b.cast(sum, type);
  return b.map(sum, scale,
               [&](Scalar a, Scalar s) { return (a * s).to(type); });
}

static Outputs buildMaxPool(const Node &node, TensorBuilder &b) {
  Tensor maxima = Pooling(node, b).apply(b, node.input(0), Combiner::Max);
  if (!node.hasOutput(1))
    return maxima;
  return {maxima, positionsOfMaxima(node, b, maxima)};
}

/// The p-norm of the elements that `sum` adds up.
static Tensor norm(const Node &node, TensorBuilder &b,
                   function_ref<Tensor(Tensor)> sum) {
  auto p = static_cast<double>(node.getInt("p"));
  if (p < 1)
    refuse("attribute 'p' is {0}, but must be positive", node.getInt("p"));
  ElementType type = node.input(0).element();
  Tensor powers = b.map(node.input(0), [&](Scalar x) {
    return pow(abs(x.to(type.widened())), p);
  });
  return b.map(sum(powers), [&](Scalar x) { return pow(x, 1 / p).to(type); });
}

static Ints spatialAxes(const Node &node) {
  return axisRange(2, inputOfRank(node, 0, 2).rank());
}

static Tensor buildLRN(const Node &node, TensorBuilder &b) {
  Tensor x = inputOfRank(node, 0, 2);
  ElementType type = x.element(), wide = type.widened();
  int64_t size = node.getInt("size");
  if (size < 1 || size > INT32_MAX)
    refuse("attribute 'size' is {0}, but must be from 1 to {1}", size,
           INT32_MAX);
  double scale = node.getFloat("alpha") / static_cast<double>(size);
  double bias = node.getFloat("bias"), beta = node.getFloat("beta");

  Ints ones(x.rank(), 1), window = ones, low(x.rank(), 0), high = low;
  window[1] = size;
  low[1] = (size - 1) / 2;
  high[1] = size / 2;
  Tensor squares = b.map(x, [&](Scalar a) { return pow(a.to(wide), 2); });
  Tensor sums =
      b.create<PoolOp>(squares, Combiner::Sum, window, ones, ones, low, high);
  return b.map(x, sums, [&](Scalar a, Scalar sum) {
    Scalar base = sum * scale + bias;
    // Nearly every model has this exponent, and square roots vectorise.
    Scalar divisor = beta == 0.75 ? sqrt(base * sqrt(base)) : pow(base, beta);
    return (a.to(wide) / divisor).to(type);
  });
}

void addPoolOps(OpRegistry &ops) {
  ops.add("AveragePool", [](const Node &node, TensorBuilder &b) {
    return averagePool(node, b, node.input(0));
  });
  ops.add("MaxPool", buildMaxPool);
  ops.add("LpPool", [](const Node &node, TensorBuilder &b) {
    return norm(node, b, [&](Tensor x) {
      return Pooling(node, b).apply(b, x, Combiner::Sum);
    });
  });
  ops.add("GlobalAveragePool", [](const Node &node, TensorBuilder &b) {
    return b.mean(node.input(0), spatialAxes(node));
  });
  ops.add("GlobalMaxPool", [](const Node &node, TensorBuilder &b) {
    return b.reduce(node.input(0), Combiner::Max, spatialAxes(node));
  });
  ops.add("GlobalLpPool", [](const Node &node, TensorBuilder &b) {
    return norm(node, b, [&](Tensor x) {
      return b.reduce(x, Combiner::Sum, spatialAxes(node));
    });
  });
  ops.add("LRN", buildLRN);
}

} // namespace ingot::importer
