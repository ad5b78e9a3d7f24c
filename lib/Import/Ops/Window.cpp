#include "Window.h"

#include "Families.h"

using namespace llvm;

namespace ingot::importer {

Ints spatialAttribute(const Node &node, StringRef name, size_t count,
                      int64_t least) {
  if (!node.has(name) || node.getInts(name).empty())
    return Ints(count, least);
  ArrayRef<int64_t> values = node.getInts(name);
  if (values.size() != count)
    refuse("attribute '{0}' is {1}, but an input of shape {2} needs {3}", name,
           listed(values), listed(node.input(0).shape()),
           counted(count, "value"));
  for (int64_t value : values)
    if (value < least || value > INT32_MAX)
      refuse("attribute '{0}' is {1}, but its values must be from {2} to {3}",
             name, listed(values), least, INT32_MAX);
  return Ints(values);
}

Dim quotient(TensorBuilder &b, Dim a, Dim divisor, StringRef name) {
  if (divisor.isStatic())
    return a.floorDiv(divisor.getStatic());
  if (std::optional<Dim> exact = a.exactDiv(divisor))
    return *exact;
  Tensor value = b.map(b.dims({1}, a, b.int64()),
                       [&](Scalar x) { return x / x.likeDim(divisor); });
  int64_t typical = a.typical() / std::max<int64_t>(divisor.typical(), 1);
  return b.bindExtents(value, name, std::max<int64_t>(typical, 1)).front();
}

Window::Window(const Node &node, ArrayRef<int64_t> kernel)
    : kernel(kernel),
      strides(spatialAttribute(node, "strides", kernel.size(), 1)),
      dilations(spatialAttribute(node, "dilations", kernel.size(), 1)),
      extraLow(kernel.size(), 0), extraHigh(extraLow),
      autoPad(node.getChoice("auto_pad",
                             {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"})) {
  if (is_contained(kernel, 0))
    refuse("the window {0} is empty", listed(kernel));
  if (any_of(kernel, [](int64_t extent) { return extent > INT32_MAX; }))
    refuse("the window is {0}, but the limit on its extents is {1}",
           listed(kernel), INT32_MAX);
  Ints pads = spatialAttribute(node, "pads", 2 * kernel.size(), 0);
  if (autoPad != "NOTSET" && any_of(pads, [](int64_t pad) { return pad; }))
    refuse("attribute 'pads' is {0} and 'auto_pad' is '{1}', but only one of "
           "them may be given",
           listed(pads), autoPad);
  low = Ints(ArrayRef(pads).take_front(kernel.size()));
  high = Ints(ArrayRef(pads).take_back(kernel.size()));
}

void Window::distribute(size_t axis, int64_t total) {
  low[axis] = autoPad == "SAME_UPPER" ? total / 2 : total - total / 2;
  high[axis] = total - low[axis];
}

void Window::padToSame(TensorBuilder &b, size_t axis, Dim extent) {
  int64_t stride = strides[axis];
  Dim total = (extent.ceilDiv(stride) - 1) * stride + span(axis) - extent;
  if (span(axis) < stride)
    total = span(axis) == 1 ? 0 : b.max(total, 0);
  if (total.isStatic()) {
    distribute(axis, total.getStatic());
    return;
  }
  extraLow[axis] =
      autoPad == "SAME_UPPER" ? total.floorDiv(2) : total.ceilDiv(2);
  extraHigh[axis] = total - extraLow[axis];
}

Tensor Window::padExtra(TensorBuilder &b, Tensor x,
                        mlir::TypedAttr value) const {
  if (isStatic(extraLow) && isStatic(extraHigh))
    return x;
  Shape zeros(2, 0);
  return padWith(b, x, joined({zeros, extraLow}), joined({zeros, extraHigh}),
                 value);
}

Shape Window::slideOver(TensorBuilder &b, ArrayRef<Dim> extents,
                        bool roundsUp) {
  Shape positions;
  for (auto [axis, extent] : enumerate(extents)) {
    int64_t stride = strides[axis];
    if (padsToSame())
      padToSame(b, axis, extent);
    Dim padded =
        extent + low[axis] + high[axis] + extraLow[axis] + extraHigh[axis];
    Dim last = (padded - span(axis)).floorDiv(stride);
    // One more window may hang over the end, if it starts inside the input.
    if (roundsUp && autoPad == "NOTSET" && high[axis] < span(axis)) {
      last = (extent + low[axis] + highRoundingUp(axis) - span(axis))
                 .floorDiv(stride);
    } else if (roundsUp && autoPad == "NOTSET") {
      int64_t known =
          fixed(extent, "with padding wider than the window, the extent");
      int64_t up = (padded - span(axis)).ceilDiv(stride).getStatic();
      last = up * stride >= low[axis] + known ? up - 1 : up;
    }
    if (!b.require(padsToSame() ? extent - 1 : last))
      refuse("the window spans {0} along axis {1}, but the input has only {2} "
             "there, padding included",
             span(axis), axis + 2, padded);
    positions.push_back(last + 1);
  }
  return positions;
}

} // namespace ingot::importer
