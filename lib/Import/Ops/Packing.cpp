#include "Packing.h"

#include "../GraphImporter.h"
#include "Families.h"
#include "ingot/Support/Constant.h"
#include "ingot/Support/Location.h"

using namespace mlir;

namespace ingot::importer {

Dim scalarDim(const Node &node, TensorBuilder &b, Tensor x, StringRef name,
              int64_t typical) {
  if (std::optional<Shape> known = b.knownDims(x))
    return known->front();
  x = b.cast(x, b.int64());
  if (!GraphImporter::isConstant(x))
    return b.bindExtents(x, name, typical).front();
  return cast<IntegerAttr>(ConstantData(node.evaluate(x, name)).at(0)).getInt();
}

Tensor moveAxis(TensorBuilder &b, Tensor x, int64_t from, int64_t to) {
  Ints order = axisRange(0, x.rank());
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return b.transpose(x, order);
}

/// `rows`, with the extents that `row` has behind axis 0.
static Tensor fitRows(TensorBuilder &b, Tensor rows, Tensor row,
                      StringRef demand) {
  if (rows.element() != row.element() || rows.rank() != row.rank())
    refuse("cannot join {0} and {1} along axis 0", rows.typeName(),
           row.typeName());
  Dim count = rows.dim(0);
  std::string node = llvm::join(nodeNames(b.location()), ", ");
  for (int64_t axis = 1; axis < rows.rank(); ++axis)
    if (!b.symbolicValues().constraints.equate(
            count * rows.dim(axis), count * row.dim(axis), node, demand.str()))
      refuse("{0}: cannot join {1} and {2}", demand, rows.typeName(),
             row.typeName());
  return b.restate(rows, joined({count, row.shape().drop_front()}));
}

Tensor addRows(TensorBuilder &b, Tensor rows, Tensor row, bool inFront,
               StringRef demand) {
  rows = fitRows(b, rows, row, demand);
  return inFront ? b.concat({row, rows}, 0) : b.concat({rows, row}, 0);
}

/// Adds the axes along which `x` differs from the elements of a sequence.
static void noteDifferences(ArrayRef<Dim> shape, ElementType element, Tensor x,
                            Ints &axes) {
  if (x.element() != element || x.rank() != std::ssize(shape))
    refuse("a sequence whose length or order is known only at run time cannot "
           "hold both {0}{1} and {2}",
           element.name(), listed(shape), x.typeName());
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    if (x.dim(axis) != shape[axis] && !llvm::is_contained(axes, axis))
      axes.push_back(axis);
}

PackedSequence pack(TensorBuilder &b, const Sequence &list) {
  Ints axes;
  for (Tensor x : list)
    noteDifferences(list[0].shape(), list[0].element(), x, axes);
  if (axes.size() != 1)
    return {concatenate(b, list, 0, /*isNewAxis=*/true)};
  Shape ends;
  for (Tensor x : list)
    ends.push_back((ends.empty() ? 0 : ends.back()) + x.dim(axes[0]));
  return {moveAxis(b, b.concat(list, axes[0]), axes[0], 0),
          b.dims(Dim(std::ssize(list)), ends, b.int64()), axes[0]};
}

Shape elementShape(const PackedSequence &sequence) {
  Shape shape(sequence.data.shape().drop_front());
  if (sequence.ends)
    shape.insert(shape.begin() + sequence.axis, sequence.data.dim(0));
  return shape;
}

PackedSequence withEnds(TensorBuilder &b, const PackedSequence &sequence,
                        int64_t axis) {
  if (sequence.ends && sequence.axis == axis)
    return sequence;
  Tensor data = moveAxis(b, stacked(b, sequence), axis + 1, 1);
  Dim length = data.dim(0), each = data.dim(1);
  return {b.restate(data, joined({length * each, data.shape().drop_front(2)})),
          b.map(b.iota(length, 0),
                [&](Scalar i) { return (i + 1.0) * i.likeDim(each); }),
          axis};
}

/// Where each element starts, and last where they all end.
static Tensor boundsOf(TensorBuilder &b, const PackedSequence &sequence) {
  return padWith(b, sequence.ends, Dim(1), Dim(0), b.int64().attr(0));
}

static Tensor difference(TensorBuilder &b, Tensor x, Tensor y) {
  return b.map(x, y, [](Scalar p, Scalar q) { return p - q; });
}

Tensor stacked(TensorBuilder &b, const PackedSequence &sequence) {
  if (!sequence.ends)
    return sequence.data;
  Dim length = sequence.length(), total = sequence.data.dim(0);
  Tensor sizes = difference(b, sequence.ends,
                            b.slice(boundsOf(b, sequence), 0, 0, length));
  Tensor longest = b.map(b.reduce(sizes, Combiner::Max, 0),
                         [](Scalar size) { return atLeast(size, 0.0); });
  int64_t typical = total.typical() / std::max<int64_t>(length.typical(), 1);
  Dim each = b.bindExtents(longest, "longest", typical).front();
  // They add up to this only if none is shorter.
  if (!b.equate(length * each, total))
    refuse("the elements of the sequence differ along axis {0}", sequence.axis);
  Shape shape = joined({length, each, sequence.data.shape().drop_front()});
  return moveAxis(b, b.restate(sequence.data, shape), 1, sequence.axis + 1);
}

/// The first row of `data` that an element has, and how many it has.
static std::pair<Dim, Dim>
rowsOf(TensorBuilder &b, const PackedSequence &sequence, Dim position) {
  if (!sequence.ends)
    return {position, 1};
  Tensor start = b.slice(boundsOf(b, sequence), 0, position, 1);
  Tensor size = difference(b, b.slice(sequence.ends, 0, position, 1), start);
  Dim total = sequence.data.dim(0);
  int64_t each =
      total.typical() / std::max<int64_t>(sequence.length().typical(), 1);
  Shape rows = b.bindExtents(b.concat({start, size}, 0), "rows", {0, each});
  (void)b.require(total - rows[0] - rows[1]);
  return {rows[0], rows[1]};
}

Tensor elementAt(TensorBuilder &b, const PackedSequence &sequence,
                 Dim position) {
  auto [start, size] = rowsOf(b, sequence, position);
  Tensor rows = b.slice(sequence.data, 0, start, size);
  return sequence.ends ? moveAxis(b, rows, 0, sequence.axis)
                       : b.restate(rows, elementShape(sequence));
}

static Tensor rowsFrom(TensorBuilder &b, Tensor x, Dim start) {
  return b.slice(x, 0, start, x.dim(0) - start);
}

static Tensor shifted(TensorBuilder &b, Tensor ends, Dim by) {
  return b.map(ends, [&](Scalar end) { return end + end.likeDim(by); });
}

PackedSequence inserted(TensorBuilder &b, PackedSequence sequence, Dim position,
                        Tensor x) {
  constexpr StringLiteral kDemand =
      "the elements of a sequence that only the run knows may differ along "
      "one axis at most";
  Ints axes;
  noteDifferences(elementShape(sequence), sequence.data.element(), x, axes);
  if (!sequence.ends && axes.size() == 1)
    sequence = withEnds(b, sequence, axes[0]);
  auto &[data, ends, axis] = sequence;
  Tensor row = ends ? moveAxis(b, x, axis, 0) : b.expandRank(x, x.rank() + 1);
  if (position == sequence.length()) {
    data = addRows(b, data, row, /*inFront=*/false, kDemand);
    if (ends)
      ends = b.concat({ends, b.dims(Dim(1), data.dim(0), b.int64())}, 0);
    return sequence;
  }

  Dim start = position;
  if (ends) {
    Tensor bounds = boundsOf(b, sequence);
    start = b.bindExtents(b.slice(bounds, 0, position, 1), "start", 0).front();
    (void)b.require(data.dim(0) - start);
    ends = b.concat({b.slice(ends, 0, 0, position),
                     shifted(b, rowsFrom(b, bounds, position), row.dim(0))},
                    0);
  }
  data = fitRows(b, data, row, kDemand);
  data =
      b.concat({b.slice(data, 0, 0, start), row, rowsFrom(b, data, start)}, 0);
  return sequence;
}

PackedSequence erased(TensorBuilder &b, PackedSequence sequence, Dim position) {
  auto [start, size] = rowsOf(b, sequence, position);
  auto &[data, ends, axis] = sequence;
  data = b.concat({b.slice(data, 0, 0, start), rowsFrom(b, data, start + size)},
                  0);
  if (ends)
    ends = b.concat({b.slice(ends, 0, 0, position),
                     shifted(b, rowsFrom(b, ends, position + 1), size * -1)},
                    0);
  return sequence;
}

} // namespace ingot::importer
