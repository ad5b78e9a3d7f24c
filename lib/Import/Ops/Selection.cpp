// Ops that keep as many elements as their data says.

#include "Counting.h"
#include "Families.h"
#include "Sorting.h"

using namespace mlir;

namespace ingot::importer {

static Tensor buildNonZero(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  Tensor flat = nonzeroPositions(node, b, b.restate(x, x.size()), "nonzeros",
                                 node.isConstant(0));
  if (x.rank() == 0 || flat.size() == 0)
    return b.splat({x.rank(), flat.size()}, b.int64(), 0);
  Shape strides = contiguousStrides(x.shape());
  SmallVector<Tensor> coordinates;
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    coordinates.push_back(b.map(b.expandRank(flat, 2), [&](Scalar position) {
      Scalar steps = position / position.likeDim(strides[axis]);
      return axis == 0 ? steps : steps % position.likeDim(x.dim(axis));
    }));
  return b.concat(coordinates, 0);
}

/// The first input and its axis. Without one, that input is flattened.
static std::pair<Tensor, int64_t> inputAndAxis(const Node &node,
                                               TensorBuilder &b) {
  Tensor x = node.input(0);
  if (node.has("axis"))
    return {x, normalizeAxis(node.getInt("axis"), x.rank())};
  return {b.restate(x, x.size()), 0};
}

static Tensor buildCompress(const Node &node, TensorBuilder &b) {
  auto [x, axis] = inputAndAxis(node, b);
  Tensor condition = node.input(1);
  if (condition.rank() != 1)
    refuse("{0} has the shape {1}, but must have one dimension",
           node.describeInput(1), listed(condition.shape()));
  Dim length = Dim::min(condition.dim(0), x.dim(axis));
  return b.gather(x,
                  nonzeroPositions(node, b, b.slice(condition, 0, 0, length),
                                   "compressed",
                                   node.isConstant(1) && length.isStatic()),
                  axis);
}

namespace {
/// The slices of a tensor, sorted so that equal ones form runs.
struct Runs {
  /// For each rank: the slice, and whether it starts a run.
  Tensor order, isStart;
  /// For each slice: whether no equal one comes before it.
  Tensor isFirst;
};
} // namespace

/// `matrix` has a row of `sortKey`s for each slice.
static Runs findRuns(TensorBuilder &b, Tensor matrix) {
  Dim count = matrix.dim(0), width = matrix.dim(1);
  Tensor presorted;
  if (width == 1)
    presorted = lowestPositions(b, b.restate(matrix, {1, count}), count);

  Routine r(b, "unique");
  Buffer keys = r.input(matrix), order = r.output(count, b.int64());
  Buffer isStart = r.output(count, b.boolean());
  Buffer isFirst = r.output(count, b.boolean());
  auto firstDifference = [&](Scalar i, Scalar j) {
    Variable column = r.variable(r.index(0));
    r.loopWhile(
        [&] {
          return r.both(*column < r.index(width), [&] {
            return keys.at({i, *column}) == keys.at({j, *column});
          });
        },
        [&] { column.set(*column + 1.0); });
    return *column;
  };
  auto precedes = [&](Scalar, Scalar i, Scalar j) {
    Scalar column = firstDifference(i, j);
    Variable result = r.variable(i < j);
    r.when(column < r.index(width),
           [&] { result.set(keys.at({i, column}) < keys.at({j, column})); });
    return *result;
  };
  std::function<Scalar(Scalar, Scalar)> sorted;
  if (presorted)
    sorted = [given = r.input(presorted)](Scalar row, Scalar rank) {
      return given.at({row, rank});
    };
  else
    sorted = sortRows(
        r, {1, count, count, [](Scalar, Scalar i) { return i; }, precedes});

  r.parallel(count, [&](Scalar rank) {
    Scalar slice = sorted(r.index(0), rank);
    Scalar previous = sorted(r.index(0), atLeast(rank - 1.0, 0.0));
    Scalar starts =
        (rank == 0.0) | (firstDifference(previous, slice) < r.index(width));
    order.set(rank, slice);
    isStart.set(rank, starts);
    isFirst.set(slice, starts);
  });
  SmallVector<Tensor> results = r.finish();
  return {results[0], results[1], results[2]};
}

static Outputs buildUnique(const Node &node, TensorBuilder &b) {
  auto [x, axis] = inputAndAxis(node, b);
  Dim count = x.dim(axis);
  Tensor keys = b.transpose(b.map(x, sortKey),
                            joined<int64_t>({axis, axisRange(0, axis),
                                             axisRange(axis + 1, x.rank())}));
  Runs runs =
      findRuns(b, b.restate(keys, {count, product(keys.shape().drop_front())}));
  Tensor startRanks =
      nonzeroPositions(node, b, runs.isStart, "uniques", node.isConstant(0));
  Dim uniques = startRanks.size();
  auto countUpTo = [&](Tensor flags) {
    return accumulate(b, b.cast(flags, b.int64()), 0, {});
  };
  Tensor runNumbers = countUpTo(runs.isStart);
  Tensor arrivalNumbers =
      node.getInt("sorted") ? Tensor() : countUpTo(runs.isFirst);

  Routine r(b, "unique_outputs");
  Buffer order = r.input(runs.order), starts = r.input(startRanks);
  Buffer runsUpTo = r.input(runNumbers);
  std::optional<Buffer> arrivalsUpTo;
  if (arrivalNumbers)
    arrivalsUpTo = r.input(arrivalNumbers);
  Buffer firsts = r.output(uniques, b.int64());
  Buffer inverse = r.output(count, b.int64());
  Buffer counts = r.output(uniques, b.int64());
  r.parallel(count, [&](Scalar rank) {
    Scalar run = runsUpTo.at(rank) - 1.0, first = order.at(starts.at(run));
    Scalar slot = arrivalsUpTo ? arrivalsUpTo->at(first) - 1.0 : run;
    inverse.set(order.at(rank), slot);
    Scalar next = atMost(rank + 1.0, r.index(count - 1));
    r.when((next == rank) | (runsUpTo.at(next) > run + 1.0), [&] {
      firsts.set(slot, first);
      counts.set(slot, rank + 1.0 - starts.at(run));
    });
  });
  SmallVector<Tensor> results = r.finish();
  return {b.gather(x, results[0], axis), results[0], results[1], results[2]};
}

void addSelectionOps(OpRegistry &ops) {
  ops.add("Compress", buildCompress);
  ops.add("NonZero", buildNonZero);
  ops.add("Unique", buildUnique);
}

} // namespace ingot::importer
