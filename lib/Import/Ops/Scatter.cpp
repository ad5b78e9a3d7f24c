// Ops that write at indices which the run computes. Updates of one element are
// applied in their order by one thread, so every run gives the same bits.

#include "Scatter.h"

#include "Families.h"
#include "Sorting.h"

using namespace mlir;

namespace ingot::importer {

/// How many neighbouring elements of a row one thread updates.
static constexpr int64_t kColumns = 32;

static Buffer outputCopyOf(Routine &r, Tensor x) {
  Buffer from = r.input(x), to = r.output(x.shape(), x.element());
  r.parallel(x.shape(), [&](ArrayRef<Scalar> at) { to.set(at, from.at(at)); });
  return to;
}

static void update(const Node &node, Buffer target, ArrayRef<Scalar> position,
                   Scalar value) {
  StringRef reduction =
      node.getChoice("reduction", {"none", "add", "mul", "max", "min"});
  if (reduction == "none")
    return target.set(position, value);
  ElementType type = target.element();
  Scalar x = target.at(position).to(type.widened()), y = value.to(x.type());
  if (reduction == "add")
    target.set(position, type.isBool() ? x | y : x + y);
  else if (reduction == "mul")
    target.set(position, x * y);
  else
    target.set(position,
               select((reduction == "max" ? y > x : y < x) | (y != y), y, x));
}

/// Counts a negative index from the end. Returns it, and whether it is in
/// range.
static std::pair<Scalar, Scalar> checkedIndex(Routine &r, Scalar given,
                                              Dim extent) {
  Scalar limit = r.index(extent), index = given.to(limit.type());
  index = select(index < 0.0, index + limit, index);
  Scalar isInside = (index >= 0.0) & (index < limit);
  r.check(isInside, extent == 0 ? "an index points into an empty axis"
                                : "an index is outside [" + (0 - extent).str() +
                                      ", " + (extent - 1).str() + "]");
  return {index, isInside};
}

/// The row-major position of each tuple in `extents`, or -1 if it is outside.
static Tensor flattenTuples(TensorBuilder &b, Tensor tuples,
                            ArrayRef<Dim> extents) {
  bool isNarrow = b.shows(INT32_MAX - product(extents));
  Routine r(b, "check_indices");
  Buffer given = r.input(tuples);
  Buffer positions = r.output(
      tuples.dim(0), {b.opBuilder().getIntegerType(isNarrow ? 32 : 64)});
  r.parallel(tuples.dim(0), [&](Scalar i) {
    Scalar position = r.index(0), isValid = r.constant(b.boolean(), 1);
    for (int64_t axis = 0; axis < std::ssize(extents); ++axis) {
      auto [index, isInside] =
          checkedIndex(r, given.at({i, r.index(axis)}), extents[axis]);
      position = position * r.index(extents[axis]) + index;
      isValid = isValid & isInside;
    }
    positions.set(i, select(isValid, position, r.index(-1)));
  });
  return r.finish().front();
}

Tensor scatterRows(const Node &node, TensorBuilder &b, Tensor data,
                   Tensor indices, Tensor updates) {
  int64_t length = indices.shape().back().getStatic();
  ArrayRef<Dim> extents = data.shape().take_front(length);
  Dim count = product(indices.shape().drop_back());
  Dim width = product(data.shape().drop_front(length));
  Tensor positions =
      flattenTuples(b, b.restate(indices, {count, length}), extents);
  // Sorting the updates by their row lets all rows be written at once. That
  // costs more than it gains where they are short.
  Tensor order;
  if (width.typical() >= kColumns && count != 1)
    order = lowestPositions(b, b.restate(positions, {1, count}), count);

  Routine r(b, "scatter");
  Buffer result = outputCopyOf(r, b.restate(data, {product(extents), width}));
  Buffer rows = r.input(positions);
  Buffer values = r.input(b.restate(updates, {count, width}));
  auto apply = [&](Scalar i, Scalar block) {
    Scalar row = rows.at(i);
    r.when(row >= 0.0, [&] {
      r.loopOverChunk(block, kColumns, width, [&](Scalar column) {
        update(node, result, {row, column}, values.at({i, column}));
      });
    });
  };
  if (!order) {
    r.parallel(width.ceilDiv(kColumns), [&](Scalar block) {
      r.loop(Dim(0), count, [&](Scalar i) { apply(i, block); });
    });
    return b.restate(r.finish().front(), data.shape());
  }

  Buffer sorted = r.input(order);
  auto updateOf = [&](Scalar rank) { return sorted.at({r.index(0), rank}); };
  r.parallel(count, width.ceilDiv(kColumns), [&](Scalar first, Scalar block) {
    auto sharesRow = [&](Scalar rank) {
      return r.both((rank >= 0.0) & (rank < r.index(count)), [&] {
        return rows.at(updateOf(rank)) == rows.at(updateOf(first));
      });
    };
    r.when(~sharesRow(first - 1.0), [&] {
      Variable rank = r.variable(first);
      r.loopWhile([&] { return sharesRow(*rank); },
                  [&] {
                    apply(updateOf(*rank), block);
                    rank.set(*rank + 1.0);
                  });
    });
  });
  return b.restate(r.finish().front(), data.shape());
}

/// Only updates on one line along the axis can meet.
static Tensor buildScatterElements(const Node &node, TensorBuilder &b) {
  Tensor data = inputOfRank(node, 0, 1), indices = node.input(1);
  int64_t axis = normalizeAxis(node.getInt("axis"), data.rank());
  for (int64_t i = 0; i < data.rank(); ++i)
    if (indices.rank() != data.rank() ||
        (i != axis && !b.require(data.dim(i) - indices.dim(i))))
      refuse("{0} has the shape {1}, which does not fit data of shape {2}",
             node.describeInput(1), listed(indices.shape()),
             listed(data.shape()));
  if (!b.equateAll(indices.shape(), node.input(2).shape()))
    refuse("{0} has the shape {1}, but must have {2}", node.describeInput(2),
           listed(node.input(2).shape()), listed(indices.shape()));

  Routine r(b, "scatter");
  Buffer result = outputCopyOf(r, data), targets = r.input(indices);
  Buffer values = r.input(b.restate(node.input(2), indices.shape()));
  auto apply = [&](SmallVector<Scalar> at) {
    Scalar value = values.at(at);
    auto [index, isInside] = checkedIndex(r, targets.at(at), data.dim(axis));
    at[axis] = index;
    r.when(isInside, [&] { update(node, result, at, value); });
  };
  Shape lines(indices.shape());
  lines.back() = lines.back().ceilDiv(kColumns);
  lines[axis] = 1;
  r.parallel(lines, [&](ArrayRef<Scalar> line) {
    r.loop(Dim(0), indices.dim(axis), [&](Scalar step) {
      SmallVector<Scalar> at(line);
      at[axis] = step;
      if (axis == data.rank() - 1)
        return apply(at);
      r.loopOverChunk(line.back(), kColumns, indices.shape().back(),
                      [&](Scalar column) {
                        at.back() = column;
                        apply(at);
                      });
    });
  });
  return r.finish().front();
}

static Tensor buildTensorScatter(const Node &node, TensorBuilder &b) {
  Tensor cache = inputOfRank(node, 0, 2), updates = node.input(1);
  int64_t axis = normalizeAxis(node.getInt("axis"), cache.rank());
  if (axis == 0)
    refuse("attribute 'axis' names the batch, but must name a later axis");
  Dim batch = cache.dim(0), room = cache.dim(axis);
  Shape expected(cache.shape());
  if (updates.rank() == cache.rank())
    expected[axis] = updates.dim(axis);
  Dim length = expected[axis];
  if (!b.equateAll(expected, updates.shape()) || !b.require(room - length))
    refuse("{0} has the shape {1}, which does not fit a cache of shape {2}",
           node.describeInput(1), listed(updates.shape()),
           listed(cache.shape()));
  Tensor offsets =
      node.hasInput(2) ? node.input(2) : b.splat(batch, b.int64(), 0);
  if (!b.equateAll(batch, offsets.shape()))
    refuse("{0} has the shape {1}, but must have [{2}]", node.describeInput(2),
           listed(offsets.shape()), batch);
  bool wraps = node.getChoice("mode", {"linear", "circular"}) == "circular";

  Dim heads = product(cache.shape().slice(1, axis - 1));
  Dim width = product(cache.shape().drop_front(axis + 1));
  Routine r(b, "scatter");
  Buffer result =
      outputCopyOf(r, b.restate(cache, {batch, heads, room, width}));
  Buffer values = r.input(b.restate(updates, {batch, heads, length, width}));
  Buffer starts = r.input(offsets);
  r.parallel({batch, heads, length, width}, [&](ArrayRef<Scalar> at) {
    Scalar start = starts.at(at[0]), limit = r.index(room);
    auto write = [&](Scalar position) {
      result.set({at[0], at[1], position, at[3]}, values.at(at));
    };
    if (wraps)
      return write((start % limit + limit + at[2]) % limit);
    Scalar fits = (start >= 0.0) & (start <= r.index(room - length));
    r.check(fits,
            "a write index is outside [0, " + (room - length).str() + "]");
    r.when(fits, [&] { write(start + at[2]); });
  });
  return b.restate(r.finish().front(), cache.shape());
}

void addScatterOps(OpRegistry &ops) {
  ops.add("Scatter", buildScatterElements);
  ops.add("ScatterElements", buildScatterElements);
  ops.add("TensorScatter", buildTensorScatter);
}

} // namespace ingot::importer
