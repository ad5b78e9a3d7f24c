// Reductions, and the positions of extremes.

#include "Families.h"

#include <limits>

using namespace mlir;

namespace ingot::importer {

using Reducer = Tensor (*)(TensorBuilder &, Tensor, ArrayRef<int64_t> axes);

static Tensor applyKeepdims(const Node &node, TensorBuilder &b, Tensor reduced,
                            ArrayRef<int64_t> axes) {
  if (node.getInt("keepdims"))
    return reduced;
  Shape shape;
  for (int64_t axis = 0; axis < reduced.rank(); ++axis)
    if (!llvm::is_contained(axes, axis))
      shape.push_back(reduced.dim(axis));
  return b.reshape(reduced, shape);
}

static BuildFunction reduction(Reducer reducer) {
  return [reducer](const Node &node, TensorBuilder &b) {
    Tensor x = node.input(0);
    Ints axes =
        normalizeAxes(node.intsFrom("axes", 1).value_or(Ints()), x.rank());
    if (axes.empty() && !node.getInt("noop_with_empty_axes", 0))
      axes = axisRange(0, x.rank());
    return applyKeepdims(node, b, b.cast(reducer(b, x, axes), x.element()),
                         axes);
  };
}

template <Combiner Kind>
static Tensor combine(TensorBuilder &b, Tensor x, ArrayRef<int64_t> axes) {
  bool rounds = Kind == Combiner::Sum || Kind == Combiner::Prod;
  return b.reduce(rounds ? b.widen(x) : x, Kind, axes);
}

static Tensor sumOf(TensorBuilder &b, Tensor x, ArrayRef<int64_t> axes,
                    function_ref<Scalar(Scalar)> term) {
  return b.reduce(b.map(b.widen(x), term), Combiner::Sum, axes);
}

static Tensor sumOfSquares(TensorBuilder &b, Tensor x, ArrayRef<int64_t> axes) {
  return sumOf(b, x, axes, [](Scalar a) { return a * a; });
}

static Tensor logSumExp(TensorBuilder &b, Tensor x, ArrayRef<int64_t> axes) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  x = x.element().isFloat() ? b.widen(x)
                            : b.cast(x, {b.opBuilder().getF64Type()});
  // Subtracting an infinite maximum would give NaN.
  Tensor shift = b.map(b.reduce(x, Combiner::Max, axes), [&](Scalar largest) {
    return select(abs(largest) < kInfinity, largest, largest.like(0.0));
  });
  Tensor powers =
      b.map(x, shift, [](Scalar a, Scalar s) { return exp(a - s); });
  return b.map(b.reduce(powers, Combiner::Sum, axes), shift,
               [](Scalar sum, Scalar s) { return log(sum) + s; });
}

/// The first or the last position of the extreme. NaN is the extreme, if there
/// is one.
static Tensor findExtreme(TensorBuilder &b, Tensor x, Combiner extreme,
                          int64_t axis, bool wantsLast) {
  if (!b.require(x.dim(axis) - 1))
    refuse("axis {0} of the shape {1} is empty", axis, listed(x.shape()));
  Dim never = wantsLast ? -1 : x.dim(axis);
  Tensor best = b.reduce(x, extreme, axis);
  Tensor positions = b.map(
      x, best, b.iota(x.shape(), axis), [&](Scalar a, Scalar e, Scalar index) {
        return select((a == e) | (a != a), index, index.likeDim(never));
      });
  return b.reduce(positions, wantsLast ? Combiner::Max : Combiner::Min, axis);
}

template <Combiner Extreme>
static Tensor buildArgExtreme(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  int64_t axis = normalizeAxis(node.getInt("axis"), x.rank());
  bool wantsLast = node.getInt("select_last_index", 0);
  return applyKeepdims(node, b, findExtreme(b, x, Extreme, axis, wantsLast),
                       axis);
}

static Tensor buildHardmax(const Node &node, TensorBuilder &b) {
  Tensor input = node.input(0), x = input;
  int64_t axis = normalizeAxis(node.getInt("axis"), x.rank());
  // Before opset 13, everything from the axis on is one row.
  if (node.opset() < 13)
    x = b.reshape(x, joined({x.shape().take_front(axis),
                             checkedSize(x.shape().drop_front(axis))}));
  Tensor best = findExtreme(b, x, Combiner::Max, axis, /*wantsLast=*/false);
  Tensor y = b.map(b.iota(x.shape(), axis), best, [&](Scalar index, Scalar at) {
    return (index == at).to(x.element());
  });
  return b.reshape(y, input.shape());
}

void addReductionOps(OpRegistry &ops) {
  using Axes = ArrayRef<int64_t>;
  ops.add("ReduceSum", reduction(combine<Combiner::Sum>));
  ops.add("ReduceProd", reduction(combine<Combiner::Prod>));
  ops.add("ReduceMax", reduction(combine<Combiner::Max>));
  ops.add("ReduceMin", reduction(combine<Combiner::Min>));
  ops.add("ReduceSumSquare", reduction(sumOfSquares));
  ops.add("ReduceLogSumExp", reduction(logSumExp));
  ops.add("ReduceMean", reduction([](TensorBuilder &b, Tensor x, Axes axes) {
            return b.mean(x, axes);
          }));
  ops.add("ReduceL1", reduction([](TensorBuilder &b, Tensor x, Axes axes) {
            return sumOf(b, x, axes, [](Scalar a) { return abs(a); });
          }));
  ops.add("ReduceL2", reduction([](TensorBuilder &b, Tensor x, Axes axes) {
            return mapInFloat(b, sumOfSquares(b, x, axes),
                              [](Scalar sum) { return sqrt(sum); });
          }));
  ops.add("ReduceLogSum", reduction([](TensorBuilder &b, Tensor x, Axes axes) {
            return mapInFloat(b, combine<Combiner::Sum>(b, x, axes),
                              [](Scalar sum) { return log(sum); });
          }));
  ops.add("ArgMax", buildArgExtreme<Combiner::Max>);
  ops.add("ArgMin", buildArgExtreme<Combiner::Min>);
  ops.add("Hardmax", buildHardmax);
  ops.addExpansion("NegativeLogLikelihoodLoss");
  ops.addExpansion("SoftmaxCrossEntropyLoss");
}

} // namespace ingot::importer
