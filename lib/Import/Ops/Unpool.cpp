// Where a MaxPool found its maxima, and MaxUnpool, which puts them back there.

#include "Families.h"
#include "Scatter.h"
#include "Window.h"
#include "ingot/Import/Routine.h"

using namespace mlir;

namespace ingot::importer {

Tensor positionsOfMaxima(const Node &node, TensorBuilder &b, Tensor maxima) {
  Tensor x = node.input(0);
  ArrayRef<Dim> extents = x.shape().drop_front(2);
  Window window(node,
                spatialAttribute(node, "kernel_shape", extents.size(), 1));
  window.slideOver(b, extents, node.getInt("ceil_mode", 0));
  Shape strides = contiguousStrides(x.shape());
  if (node.getInt("storage_order"))
    for (size_t axis = 0; axis < extents.size(); ++axis)
      strides[axis + 2] = product(extents.take_front(axis));

  Routine r(b, "find_maxima");
  Buffer in = r.input(x), wanted = r.input(maxima);
  Buffer result = r.output(maxima.shape(), b.int64());
  r.parallel(maxima.shape(), [&](ArrayRef<Scalar> out) {
    Variable found = r.variable(r.index(-1));
    SmallVector<Scalar> at(out);
    auto visit = [&] {
      Scalar position = r.index(0), element = in.at(at);
      for (auto [i, stride] : llvm::zip_equal(at, strides))
        position = position + i * r.index(stride);
      Scalar isMaximum = (element == wanted.at(out)) | (element != element);
      found.set(select(isMaximum & (*found < 0.0), position, *found));
    };
    std::function<void(size_t)> walk = [&](size_t axis) {
      if (axis == extents.size())
        return visit();
      r.loop(Dim(0), Dim(window.kernel[axis]), [&](Scalar tap) {
        Scalar i = out[axis + 2] * r.index(window.strides[axis]) +
                   tap * r.index(window.dilations[axis]) -
                   r.index(window.low[axis] + window.extraLow[axis]);
        at[axis + 2] = i;
        r.when((i >= 0.0) & (i < r.index(extents[axis])),
               [&] { walk(axis + 1); });
      });
    };
    walk(0);
    result.set(out, *found);
  });
  return r.finish().front();
}

/// The coordinates of `position` in a tensor of `shape`.
static SmallVector<Scalar> unflatten(Scalar position, ArrayRef<Dim> shape) {
  SmallVector<Scalar> at(shape.size(), position);
  for (size_t axis = shape.size() - 1; axis > 0; --axis) {
    at[axis - 1] = at[axis] / position.likeDim(shape[axis]);
    at[axis] = at[axis] % position.likeDim(shape[axis]);
  }
  return at;
}

/// Whether a MaxPool of a tensor of `shape` could have given `indices`.
static Tensor couldComeFrom(TensorBuilder &b, Tensor indices,
                            const Window &window, ArrayRef<Dim> shape) {
  Ints axes = axisRange(0, indices.rank());
  SmallVector<Tensor> inputs;
  for (int64_t axis : axes)
    inputs.push_back(b.iota(indices.shape(), axis));
  inputs.push_back(indices);
  Tensor fits = b.mapAll(inputs, [&](ArrayRef<Scalar> in) {
    SmallVector<Scalar> at = unflatten(in.back(), shape);
    Scalar isInside = (at[0] == in[0]) & (at[1] == in[1]);
    for (size_t axis = 0; axis < window.kernel.size(); ++axis) {
      Scalar i = at[axis + 2];
      Scalar tap = i + i.likeDim(window.low[axis]) -
                   in[axis + 2] * i.likeDim(window.strides[axis]);
      isInside =
          isInside & (tap >= 0.0) & (tap < i.likeDim(window.kernel[axis]));
    }
    return isInside;
  });
  return b.reduce(fits, Combiner::Min, axes);
}

/// With an `output_shape`, exporters and ONNX Runtime count positions in that
/// shape. ONNX's reference counts them in the `inferred` one, and pads. The
/// indices are taken that way only if no other lets each lie in its window.
static Tensor restateIndices(TensorBuilder &b, Tensor indices,
                             const Window &window, ArrayRef<Dim> inferred,
                             ArrayRef<Dim> shape) {
  return b.map(indices, couldComeFrom(b, indices, window, shape),
               couldComeFrom(b, indices, window, inferred),
               [&](Scalar index, Scalar fitsGiven, Scalar fitsInferred) {
                 Scalar moved = index.like(0.0),
                        moves = fitsInferred & ~fitsGiven;
                 for (auto [i, extent, room] : llvm::zip_equal(
                          unflatten(index, inferred), inferred, shape)) {
                   moved = moved * i.likeDim(room) + i;
                   moves = moves & (i.likeDim(extent) <= i.likeDim(room));
                 }
                 return select(moves, moved, index);
               });
}

static Tensor buildMaxUnpool(const Node &node, TensorBuilder &b) {
  Tensor x = inputOfRank(node, 0, 3), indices = node.input(1);
  if (!b.equateAll(x.shape(), indices.shape()))
    refuse("{0} has the shape {1}, but must have {2}", node.describeInput(1),
           listed(indices.shape()), listed(x.shape()));
  Window window(node, spatialAttribute(node, "kernel_shape", x.rank() - 2, 1));
  Shape inferred(x.shape());
  for (auto [axis, extent] : llvm::enumerate(llvm::drop_begin(inferred, 2)))
    extent = (extent - 1) * window.strides[axis] + window.kernel[axis] -
             window.low[axis] - window.high[axis];
  Shape shape = node.hasInput(2) ? node.dims(2) : inferred;
  if (shape.size() != inferred.size())
    refuse("{0} is {1}, but the input has {2}", node.describeInput(2),
           listed(shape), counted(x.rank(), "dimension"));
  Dim size = b.checkedExtents(shape);
  if (shape != inferred)
    indices = restateIndices(b, indices, window, inferred, shape);
  return b.restate(scatterRows(node, b, b.splat(size, x.element(), 0),
                               b.restate(indices, {x.size(), 1}), x),
                   shape);
}

void addUnpoolOps(OpRegistry &ops) { ops.add("MaxUnpool", buildMaxUnpool); }

} // namespace ingot::importer
