// Ops that cut, join and extend tensors.

#include "Families.h"

using namespace mlir;

namespace ingot::importer {

static Tensor buildSlice(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  bool hasAttributes = node.opset() < 10;
  Shape from =
      hasAttributes ? Shape(node.getInts("starts")) : node.constantInts(1);
  Shape to = hasAttributes ? Shape(node.getInts("ends")) : node.constantInts(2);
  Shape axes = normalizeAxes(
      node.intsFrom("axes", 3).value_or(axisRange(0, std::ssize(from))),
      x.rank());
  Shape by = node.hasInput(4) ? node.constantInts(4) : Shape(from.size(), 1);
  if (!llvm::all_equal({from.size(), to.size(), axes.size(), by.size()}))
    refuse("starts {0}, ends {1}, axes {2} and steps {3} must have the same "
           "length",
           listed(from), listed(to), listed(axes), listed(by));
  if (llvm::is_contained(by, 0))
    refuse("{0} is {1}, but no step may be 0", node.describeInput(4),
           listed(by));

  Shape starts(x.rank(), 0), sizes(x.shape()), steps(x.rank(), 1);
  for (auto [axis, first, end, step] : llvm::zip_equal(axes, from, to, by)) {
    int64_t extent = x.dim(axis);
    if (extent == 0)
      continue;
    auto clamp = [&](int64_t at, int64_t least) {
      return std::clamp(at < 0 ? at + extent : at, least,
                        step < 0 ? extent - 1 : extent);
    };
    int64_t start = clamp(first, 0), stop = clamp(end, step < 0 ? -1 : 0);
    sizes[axis] =
        std::max<int64_t>(0, llvm::divideCeilSigned(stop - start, step));
    starts[axis] = sizes[axis] > 0 ? start : 0;
    steps[axis] = sizes[axis] > 1 ? step : 1;
  }
  return b.create<SliceOp>(x, toShape(starts), toShape(sizes), steps);
}

Sequence split(TensorBuilder &b, Tensor x, int64_t axis,
               ArrayRef<int64_t> sizes) {
  int64_t extent = x.dim(axis);
  if (llvm::any_of(sizes, [&](int64_t n) { return n < 0 || n > extent; }) ||
      llvm::sum_of(sizes) != extent)
    refuse("cannot split axis {0} of the shape {1} into pieces of {2}", axis,
           listed(x.shape()), listed(sizes));
  Sequence pieces;
  int64_t start = 0;
  for (int64_t size : sizes) {
    pieces.push_back(b.slice(x, axis, start, size));
    start += size;
  }
  return pieces;
}

static Outputs buildSplit(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  int64_t axis = normalizeAxis(node.getInt("axis"), x.rank());
  auto count = static_cast<int64_t>(node.numOutputs());
  Shape sizes = node.intsFrom("split", 1).value_or(Shape());
  if (sizes.empty()) {
    sizes.assign(count, llvm::divideCeilSigned(x.dim(axis), count));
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
    Shape shape(x.shape());
    if (!isNewAxis && x.rank() == first.rank())
      shape[axis] = first.dim(axis);
    if (shape != first.shape() || x.element() != first.element())
      refuse("cannot join {0} and {1} along axis {2}", first.typeName(),
             x.typeName(), axis);
    shape.insert(shape.begin() + axis, 1);
    pieces.push_back(isNewAxis ? b.reshape(x, shape) : x);
  }
  return b.concat(pieces, axis);
}

static Tensor padWithValue(const Node &node, TensorBuilder &b, Tensor x,
                           ArrayRef<int64_t> low, ArrayRef<int64_t> high) {
  auto pad = [&](Tensor input, TypedAttr value) {
    return b.create<PadOp>(input, PadMode::Constant, toShape(low),
                           toShape(high), value);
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
  Shape pads =
      node.opset() < 11 ? Shape(node.getInts("pads")) : node.constantInts(1);
  Shape axes = node.hasInput(3) ? normalizeAxes(node.constantInts(3), x.rank())
                                : axisRange(0, x.rank());
  if (pads.size() != 2 * axes.size())
    refuse("pads is {0}, but must have {1}, two for each axis", listed(pads),
           counted(2 * std::ssize(axes), "value"));
  StringRef mode =
      node.getChoice("mode", {"constant", "edge", "reflect", "wrap"});

  // A negative amount crops.
  Shape starts(x.rank(), 0), sizes(x.shape()), low = starts, high = starts;
  for (auto [i, axis] : llvm::enumerate(axes)) {
    int64_t before = pads[i], after = pads[axes.size() + i];
    low[axis] = std::max<int64_t>(before, 0);
    high[axis] = std::max<int64_t>(after, 0);
    checkedSize(std::max(low[axis], high[axis]));
    if (before < -x.dim(axis) ||
        after < -x.dim(axis) - std::min<int64_t>(before, 0))
      refuse("pads {0} crops more than axis {1} of the shape {2} has",
             listed(pads), axis, listed(x.shape()));
    sizes[axis] += before - low[axis] + after - high[axis];
    starts[axis] = sizes[axis] ? low[axis] - before : 0;
  }
  x = b.create<SliceOp>(x, toShape(starts), toShape(sizes), Shape(x.rank(), 1));
  if (mode == "constant")
    return padWithValue(node, b, x, low, high);
  return b.create<PadOp>(x, *symbolizePadMode(mode), toShape(low),
                         toShape(high), TypedAttr());
}

void addSliceOps(OpRegistry &ops) {
  ops.add("Concat", [](const Node &node, TensorBuilder &b) {
    return concatenate(b, node.inputs(), node.getInt("axis"),
                       /*isNewAxis=*/false);
  });
  ops.add("Pad", buildPad);
  ops.add("Slice", buildSlice);
  ops.add("Split", buildSplit);
  ops.addExpansion("CenterCropPad");
}

} // namespace ingot::importer
