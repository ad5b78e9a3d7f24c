// Ops that cut, join and extend tensors.

#include "Families.h"
#include "RunTimeOperands.h"
#include "ingot/Support/LateSymbols.h"

#include <numeric>

using namespace mlir;

namespace ingot::importer {

/// A bound of a Slice, counted from the front. It may lie outside the axis.
static Dim fromFront(TensorBuilder &b, Dim at, Dim extent) {
  if (isHuge(at))
    return at.getStatic() > 0 ? extent : -1;
  // Where the sign cannot be shown, the likely one becomes a constraint. That
  // is the typical one, but `n - 200` is not meant for small extents alone.
  bool grows = (at - at.constant()).isNonNegative();
  bool isNegative =
      at.typical() < 0 && !grows ? b.require(-1 - at) : !b.require(at);
  return isNegative ? at + extent : at;
}

/// The start and the size of a Slice along one axis. The start is left
/// unclamped where that makes the result empty, which keeps it simple.
static std::pair<Dim, Dim> sliceAxis(TensorBuilder &b, Dim extent, Dim first,
                                     Dim end, int64_t step) {
  first = fromFront(b, first, extent);
  end = fromFront(b, end, extent);
  if (step < 0) {
    Dim start = b.min(b.max(first, 0), extent - 1);
    return {start, b.max(start - b.max(end, -1), 0).ceilDiv(-step)};
  }
  Dim stop = b.min(end, extent);
  return {b.max(first, 0), b.max(b.min(stop - first, stop), 0).ceilDiv(step)};
}

static int64_t clampStep(int64_t step) {
  constexpr int64_t kLongest = int64_t(1) << 45;
  return std::clamp(step, -kLongest, kLongest);
}

/// Where a start, an end or a step depends on data.
static Tensor buildRunTimeSlice(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  SomeDims from = someDims(node, b, 1), to = someDims(node, b, 2);
  SomeDims by =
      node.hasInput(4) ? someDims(node, b, 4) : SomeDims(from.size(), Dim(1));
  Ints axes = normalizeAxes(
      node.intsFrom("axes", 3).value_or(axisRange(0, std::ssize(from))),
      x.rank());
  if (!llvm::all_equal({from.size(), to.size(), axes.size(), by.size()}))
    refuse("starts, ends, axes and steps must have the same length, but have "
           "{0}, {1}, {2} and {3}",
           from.size(), to.size(), axes.size(), by.size());
  if (llvm::is_contained(by, Dim(0)))
    refuse("{0} holds a 0, but no step may be 0", node.describeInput(4));

  SomeDims starts(axes.size()), sizes(axes.size());
  Ints steps(axes.size(), 0);
  for (auto [i, first, end, step] : llvm::enumerate(from, to, by)) {
    if (!step || !step->isStatic())
      continue;
    steps[i] = clampStep(step->getStatic());
    if (first && end)
      std::tie(starts[i], sizes[i]) =
          sliceAxis(b, x.dim(axes[i]), *first, *end, steps[i]);
    else if (first == Dim(0) && steps[i] > 0)
      starts[i] = 0;
  }
  return sliceAtRunTime(node, b, axes, starts, sizes, steps);
}

static Tensor buildSlice(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  bool hasAttributes = node.opset() < 10;
  if (!hasAttributes && (!node.knownDims(1) || !node.knownDims(2) ||
                         (node.hasInput(4) && !node.isConstant(4))))
    return buildRunTimeSlice(node, b);
  Shape from = hasAttributes ? toShape(node.getInts("starts")) : node.dims(1);
  Shape to = hasAttributes ? toShape(node.getInts("ends")) : node.dims(2);
  Ints axes = normalizeAxes(
      node.intsFrom("axes", 3).value_or(axisRange(0, std::ssize(from))),
      x.rank());
  Ints by = node.hasInput(4) ? node.constantInts(4) : Ints(from.size(), 1);
  if (!llvm::all_equal({from.size(), to.size(), axes.size(), by.size()}))
    refuse("starts {0}, ends {1}, axes {2} and steps {3} must have the same "
           "length",
           listed(from), listed(to), listed(axes), listed(by));
  if (llvm::is_contained(by, 0))
    refuse("{0} is {1}, but no step may be 0", node.describeInput(4),
           listed(by));

  Shape starts(x.rank(), 0), sizes(x.shape());
  Ints steps(x.rank(), 1);
  for (auto [axis, first, end, given] : llvm::zip_equal(axes, from, to, by)) {
    int64_t step = clampStep(given);
    auto [start, size] = sliceAxis(b, x.dim(axis), first, end, step);
    sizes[axis] = size;
    starts[axis] = size == 0 ? 0 : start;
    steps[axis] = b.shows(1 - size) ? 1 : step;
  }
  return b.create<SliceOp>(x, starts, sizes, steps);
}

Sequence split(TensorBuilder &b, Tensor x, int64_t axis, ArrayRef<Dim> sizes) {
  if (llvm::any_of(sizes, [&](Dim n) { return isHuge(n) || !b.require(n); }) ||
      !b.equate(std::accumulate(sizes.begin(), sizes.end(), Dim()),
                x.dim(axis)))
    refuse("cannot split axis {0} of the shape {1} into pieces of {2}", axis,
           listed(x.shape()), listed(sizes));
  Sequence pieces;
  Dim start = 0;
  for (Dim size : sizes) {
    pieces.push_back(b.slice(x, axis, start, size));
    start = start + size;
  }
  return pieces;
}

static Outputs buildSplit(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  int64_t axis = normalizeAxis(node.getInt("axis"), x.rank());
  auto count = static_cast<int64_t>(node.numOutputs());
  Shape sizes;
  if (node.has("split"))
    sizes = toShape(node.getInts("split"));
  else if (node.hasInput(1))
    sizes = node.dims(1);
  if (sizes.empty()) {
    sizes.assign(count, x.dim(axis).ceilDiv(count));
    // With `num_outputs`, the last piece may be smaller.
    if (node.has("num_outputs"))
      sizes.back() = x.dim(axis) - sizes.back() * (count - 1);
  }
  if (int64_t asked = node.getInt("num_outputs", std::ssize(sizes));
      asked != count || std::ssize(sizes) != count)
    refuse("it has {0}, but splits into {1}", counted(count, "output"),
           asked != count ? asked : std::ssize(sizes));
  Sequence pieces = split(b, x, axis, sizes);
  return {pieces.begin(), pieces.end()};
}

Tensor concatenate(TensorBuilder &b, ArrayRef<Tensor> inputs, int64_t axis,
                   bool isNewAxis) {
  Tensor first = inputs.front();
  axis = normalizeAxis(axis, first.rank() + isNewAxis);
  SmallVector<Tensor> pieces;
  for (Tensor x : inputs) {
    Shape shape(first.shape());
    if (!isNewAxis && x.rank() == first.rank())
      shape[axis] = x.dim(axis);
    if (x.element() != first.element() || !b.equateAll(shape, x.shape()))
      refuse("cannot join {0} and {1} along axis {2}", first.typeName(),
             x.typeName(), axis);
    if (isNewAxis)
      shape.insert(shape.begin() + axis, 1);
    pieces.push_back(b.restate(x, shape));
  }
  return b.concat(pieces, axis);
}

static Tensor padWithValue(const Node &node, TensorBuilder &b, Tensor x,
                           ArrayRef<Dim> low, ArrayRef<Dim> high) {
  auto pad = [&](Tensor input, TypedAttr value) {
    return padWith(b, input, low, high, value);
  };
  if (!node.hasInput(2) || node.input(2).size() == 0)
    return pad(x, x.element().attr(node.getFloat("value", 0)));
  Tensor value = scalarInput(node, b, 2);
  if (TypedAttr known = value.scalarConstant())
    return pad(x, known);
  Tensor isInside =
      pad(b.splat(x.shape(), b.boolean(), 1), b.boolean().attr(0));
  return b.map(isInside, pad(x, x.element().attr(0)), value, select);
}

static Tensor buildPad(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  std::optional<Shape> known =
      node.opset() < 11 ? toShape(node.getInts("pads")) : node.knownDims(1);
  Shape pads, added;
  if (known) {
    pads = *known;
    for (Dim pad : pads)
      added.push_back(b.max(pad, 0));
  } else {
    std::tie(added, pads) = bindPads(node, b);
    for (auto [pad, more] : llvm::zip_equal(pads, added))
      pad = more - pad;
  }
  Ints axes = node.hasInput(3) ? normalizeAxes(node.constantInts(3), x.rank())
                               : axisRange(0, x.rank());
  if (pads.size() != 2 * axes.size())
    refuse("pads is {0}, but must have {1}, two for each axis", listed(pads),
           counted(2 * std::ssize(axes), "value"));
  StringRef mode =
      node.getChoice("mode", {"constant", "edge", "reflect", "wrap"});

  // A negative amount crops.
  Shape starts(x.rank(), 0), sizes(x.shape()), low = starts, high = starts;
  for (auto [i, axis] : llvm::enumerate(axes)) {
    Dim before = pads[i], after = pads[axes.size() + i];
    low[axis] = added[i];
    high[axis] = added[axes.size() + i];
    checkedSize(low[axis]);
    checkedSize(high[axis]);
    if (isHuge(before) || isHuge(after) ||
        !b.require(x.dim(axis) + before - low[axis] + after - high[axis]))
      refuse("pads {0} crops more than axis {1} of the shape {2} has",
             listed(pads), axis, listed(x.shape()));
    sizes[axis] = x.dim(axis) + before - low[axis] + after - high[axis];
    starts[axis] = sizes[axis] == 0 ? 0 : low[axis] - before;
    if (mode != "constant" && (low[axis] != 0 || high[axis] != 0) &&
        !isLate({low[axis], high[axis]}) && !b.require(sizes[axis] - 1))
      refuse("mode '{0}' cannot pad axis {1}, which is empty", mode, axis);
  }
  x = b.create<SliceOp>(x, starts, sizes, Ints(x.rank(), 1));
  if (mode == "constant")
    return padWithValue(node, b, x, low, high);
  return b.create<PadOp>(x, *symbolizePadMode(mode), low, high, TypedAttr());
}

/// ONNX's function body takes no int32 `shape`, though the schema does.
static Tensor buildCenterCropPad(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  Ints axes = node.has("axes") ? normalizeAxes(node.getInts("axes"), x.rank())
                               : axisRange(0, x.rank());
  Shape wanted = node.dims(1);
  if (wanted.size() != axes.size())
    refuse("{0} is {1}, but must have {2}", node.describeInput(1),
           listed(wanted), counted(std::ssize(axes), "value"));
  b.checkedExtents(wanted);
  Shape starts(x.rank(), 0), sizes(x.shape()), low = starts, high = starts;
  for (auto [axis, extent] : llvm::zip_equal(axes, wanted)) {
    sizes[axis] = b.min(x.dim(axis), extent);
    starts[axis] = (x.dim(axis) - sizes[axis]).floorDiv(2);
    low[axis] = (extent - sizes[axis]).floorDiv(2);
    high[axis] = extent - sizes[axis] - low[axis];
  }
  x = b.create<SliceOp>(x, starts, sizes, Ints(x.rank(), 1));
  return padWith(b, x, low, high, x.element().attr(0));
}

void addSliceOps(OpRegistry &ops) {
  ops.add("Concat", [](const Node &node, TensorBuilder &b) {
    return concatenate(b, node.inputs(), node.getInt("axis"),
                       /*isNewAxis=*/false);
  });
  ops.add("Pad", buildPad);
  ops.add("Slice", buildSlice);
  ops.add("Split", buildSplit);
  ops.add("CenterCropPad", buildCenterCropPad);
}

} // namespace ingot::importer
