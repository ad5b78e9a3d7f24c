// Ops that pick elements by index. Those that index several axes compute a
// position in the flattened data, and gather that.

#include "../Budget.h"
#include "Families.h"
#include "Scatter.h"

#include <cmath>

using namespace mlir;

namespace ingot::importer {

static void checkIndex(const Node &node, TensorBuilder &b, int64_t index,
                       int64_t axis) {
  Tensor data = node.input(0);
  if (isHuge(index) ||
      !b.require(data.dim(axis) - (index < 0 ? -index : index + 1)))
    refuse("{0} holds {1}, which is out of range for axis {2} of the shape {3}",
           node.describeInput(1), index, axis, listed(data.shape()));
}

static Tensor buildGather(const Node &node, TensorBuilder &b) {
  Tensor data = node.input(0), indices = node.input(1);
  int64_t axis = normalizeAxis(node.getInt("axis"), data.rank());
  if (!indices.scalarConstant())
    return b.gather(data, indices, axis);
  // One known index is a slice, which needs no copy.
  int64_t index = node.constantInt(1);
  checkIndex(node, b, index, axis);
  return b.reshape(
      b.slice(data, axis, index < 0 ? index + data.dim(axis) : index, 1),
      joined({data.shape().take_front(axis), indices.shape(),
              data.shape().drop_front(axis + 1)}));
}

/// Gathers along the leading axes of `data`, with a tensor of coordinates for
/// each. A coordinate out of range gives a position that fails the run.
static Tensor gatherAt(TensorBuilder &b, Tensor data,
                       ArrayRef<Tensor> coordinates) {
  ArrayRef<Dim> extents = data.shape().take_front(coordinates.size());
  Dim count = checkedSize(extents);
  Tensor positions = b.mapAll(coordinates, [&](ArrayRef<Scalar> in) {
    Scalar zero = in.front().like(0.0), position = zero;
    Scalar isOutside = zero.to(b.boolean());
    for (auto [given, extent] : llvm::zip_equal(in, extents)) {
      Scalar limit = given.likeDim(extent);
      Scalar at = select(given < zero, given + limit, given);
      isOutside = isOutside | (at < zero) | (at >= limit);
      position = position * limit + at;
    }
    return select(isOutside, zero.likeDim(count), position);
  });
  Shape rows = joined({count, data.shape().drop_front(extents.size())});
  return b.gather(b.reshape(data, rows), positions, 0);
}

static Tensor buildGatherElements(const Node &node, TensorBuilder &b) {
  Tensor data = node.input(0), indices = b.cast(node.input(1), b.int64());
  int64_t axis = normalizeAxis(node.getInt("axis"), data.rank());
  SmallVector<Tensor> coordinates;
  for (int64_t i = 0; i < data.rank(); ++i) {
    if (indices.rank() != data.rank() ||
        (i != axis && !b.require(data.dim(i) - indices.dim(i))))
      refuse("{0} has the shape {1}, which does not fit data of shape {2}",
             node.describeInput(1), listed(indices.shape()),
             listed(data.shape()));
    coordinates.push_back(i == axis ? indices : b.iota(indices.shape(), i));
  }
  return gatherAt(b, data, coordinates);
}

/// The length of each tuple of indices, which follows `batch` shared axes.
static int64_t readTupleLength(const Node &node, TensorBuilder &b,
                               int64_t batch) {
  Tensor data = node.input(0), indices = inputOfRank(node, 1, 1);
  int64_t length = fixed(indices.shape().back(), "the length of an index");
  if (batch < 0 || batch >= indices.rank() || length < 1 ||
      batch + length > data.rank() ||
      !b.equateAll(data.shape().take_front(batch),
                   indices.shape().take_front(batch)))
    refuse("{0} has the shape {1}, which does not fit data of shape {2}",
           node.describeInput(1), listed(indices.shape()),
           listed(data.shape()));
  return length;
}

static Tensor buildGatherND(const Node &node, TensorBuilder &b) {
  int64_t batch = node.getInt("batch_dims", 0);
  int64_t length = readTupleLength(node, b, batch);
  Tensor indices = node.input(1);
  ArrayRef<Dim> tuples = indices.shape().drop_back();
  SmallVector<Tensor> coordinates;
  for (int64_t axis = 0; axis < batch; ++axis)
    coordinates.push_back(b.iota(tuples, axis));
  for (int64_t i = 0; i < length; ++i)
    coordinates.push_back(
        b.reshape(b.slice(indices, indices.rank() - 1, i, 1), tuples));
  return gatherAt(b, node.input(0), coordinates);
}

/// With known indices, each row of the result is a known row of the data or of
/// the updates. PyTorch writes this for an assignment to a slice.
static Tensor buildScatterND(const Node &node, TensorBuilder &b) {
  int64_t length = readTupleLength(node, b, 0);
  Tensor data = node.input(0), updates = node.input(2);
  ArrayRef<Dim> tuples = node.input(1).shape().drop_back();
  ArrayRef<Dim> row = data.shape().drop_front(length);
  if (Shape expected = joined({tuples, row});
      !b.equateAll(expected, updates.shape()))
    refuse("{0} has the shape {1}, but must have {2}", node.describeInput(2),
           listed(updates.shape()), listed(expected));
  if ((node.has("reduction") && node.getString("reduction") != "none") ||
      !node.isConstant(1) || !isStatic(data.shape().take_front(length)) ||
      !Budget::of(b).prefersTable(product(data.shape().take_front(length))) ||
      !b.shows(limits::kOperandElements - node.input(1).size()))
    return scatterRows(node, b, data, node.input(1), updates);

  Ints indices = node.constantInts(1);
  Ints extents = getStatic(data.shape().take_front(length));
  int64_t rows = product(toShape(extents)).getStatic();
  int64_t count = product(tuples).getStatic();
  Ints sources = axisRange(0, rows);
  for (int64_t update = 0; update < count; ++update) {
    int64_t position = 0;
    for (int64_t axis = 0; axis < length; ++axis) {
      int64_t index = indices[update * length + axis], extent = extents[axis];
      checkIndex(node, b, index, axis);
      position = position * extent + (index < 0 ? index + extent : index);
    }
    sources[position] = rows + update;
  }
  Tensor both = b.concat({b.reshape(data, joined({Dim(rows), row})),
                          b.restate(updates, joined({Dim(count), row}))},
                         0);
  return b.reshape(b.gather(both, b.integers(rows, sources), 0), data.shape());
}

static Dim readDepth(const Node &node, TensorBuilder &b) {
  constexpr int64_t kTypical = 16;
  if (!node.isConstant(1)) {
    Dim depth = b.bindExtents(b.cast(scalarInput(node, b, 1), b.int64()),
                              "depth", kTypical)[0];
    if (!b.require(depth - 1))
      refuse("{0} is {1}, but must be positive", node.describeInput(1), depth);
    return depth;
  }
  double depth = std::trunc(node.constantFloat(1));
  if (!(depth >= 1 && depth <= INT32_MAX))
    refuse("{0} is {1:F0}, but must be from 1 to {2}", node.describeInput(1),
           depth, INT32_MAX);
  return static_cast<int64_t>(depth);
}

static Tensor buildOneHot(const Node &node, TensorBuilder &b) {
  Tensor indices = node.input(0), values = node.input(2);
  int64_t axis = normalizeAxis(node.getInt("axis"), indices.rank() + 1);
  Dim depth = readDepth(node, b);
  if (values.rank() != 1 || values.size() != 2)
    refuse("{0} has the shape {1}, but must have [2]", node.describeInput(2),
           listed(values.shape()));
  Shape shape(indices.shape());
  shape.insert(shape.begin() + axis, 1);
  indices = b.reshape(indices, shape);
  shape[axis] = depth;
  bool wraps = node.opset() >= 11;
  return b.mapAll({indices, b.iota(shape, axis), b.slice(values, 0, 0, 1),
                   b.slice(values, 0, 1, 1)},
                  [&](ArrayRef<Scalar> in) {
                    Scalar index = in[0].to(b.int64());
                    if (wraps)
                      index = select(index < 0.0, index + index.likeDim(depth),
                                     index);
                    return select(index == in[1], in[3], in[2]);
                  });
}

static Tensor buildTrilu(const Node &node, TensorBuilder &b) {
  Tensor x = inputOfRank(node, 0, 2);
  ArrayRef<Dim> matrix = x.shape().take_back(2);
  bool isUpper = node.getInt("upper");
  Tensor diagonal =
      node.hasInput(1) ? scalarInput(node, b, 1) : b.splat({}, b.int64(), 0);
  return b.mapAll({x, b.iota(matrix, 0), b.iota(matrix, 1), diagonal},
                  [&](ArrayRef<Scalar> in) {
                    Scalar offset = in[2] - in[1];
                    return select(isUpper ? offset >= in[3] : offset <= in[3],
                                  in[0], in[0].like(0.0));
                  });
}

static Tensor buildReverseSequence(const Node &node, TensorBuilder &b) {
  Tensor x = inputOfRank(node, 0, 2), lengths = node.input(1);
  int64_t batch = node.getInt("batch_axis"), time = node.getInt("time_axis");
  if (std::min(batch, time) != 0 || std::max(batch, time) != 1)
    refuse("attributes 'batch_axis' and 'time_axis' are {0} and {1}, but one "
           "must be 0 and the other 1",
           batch, time);
  if (!b.equateAll(lengths.shape(), x.dim(batch)))
    refuse("{0} has the shape {1}, but must have [{2}]", node.describeInput(1),
           listed(lengths.shape()), x.dim(batch));
  ArrayRef<Dim> steps = x.shape().take_front(2);
  SmallVector<Tensor> coordinates{b.iota(steps, 0), b.iota(steps, 1)};
  // A length out of range gives a step that fails the run.
  coordinates[time] =
      b.map(coordinates[time], b.restate(lengths, coordinates[batch].shape()),
            [&](Scalar step, Scalar length) {
              Scalar source = select(step < length, length - step - 1.0, step);
              return select(length < 0.0, step.likeDim(steps[time]), source);
            });
  return gatherAt(b, x, coordinates);
}

void addIndexOps(OpRegistry &ops) {
  ops.add("Gather", buildGather);
  ops.add("GatherElements", buildGatherElements);
  ops.add("GatherND", buildGatherND);
  ops.add("OneHot", buildOneHot);
  ops.add("ScatterND", buildScatterND);
  ops.add("ReverseSequence", buildReverseSequence);
  ops.add("Trilu", buildTrilu);
}

} // namespace ingot::importer
