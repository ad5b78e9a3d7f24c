#include "Window.h"

using namespace llvm;

namespace ingot::importer {

Shape spatialAttribute(const Node &node, StringRef name, size_t count,
                       int64_t least) {
  if (!node.has(name) || node.getInts(name).empty())
    return Shape(count, least);
  ArrayRef<int64_t> values = node.getInts(name);
  if (values.size() != count)
    refuse("attribute '{0}' is {1}, but an input of shape {2} needs {3}", name,
           listed(values), listed(node.input(0).shape()),
           counted(count, "value"));
  for (int64_t value : values)
    if (value < least || value > INT32_MAX)
      refuse("attribute '{0}' is {1}, but its values must be from {2} to {3}",
             name, listed(values), least, INT32_MAX);
  return Shape(values);
}

Window::Window(const Node &node, ArrayRef<int64_t> kernel)
    : kernel(kernel),
      strides(spatialAttribute(node, "strides", kernel.size(), 1)),
      dilations(spatialAttribute(node, "dilations", kernel.size(), 1)),
      autoPad(node.getChoice("auto_pad",
                             {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"})) {
  if (is_contained(kernel, 0))
    refuse("the window {0} is empty", listed(kernel));
  Shape pads = spatialAttribute(node, "pads", 2 * kernel.size(), 0);
  if (autoPad != "NOTSET" && any_of(pads, [](int64_t pad) { return pad; }))
    refuse("attribute 'pads' is {0} and 'auto_pad' is '{1}', but only one of "
           "them may be given",
           listed(pads), autoPad);
  low = Shape(ArrayRef(pads).take_front(kernel.size()));
  high = Shape(ArrayRef(pads).take_back(kernel.size()));
}

void Window::distribute(size_t axis, int64_t total) {
  low[axis] = autoPad == "SAME_UPPER" ? total / 2 : total - total / 2;
  high[axis] = total - low[axis];
}

Shape Window::slideOver(ArrayRef<int64_t> extents, bool roundsUp) {
  Shape positions;
  for (auto [axis, extent] : enumerate(extents)) {
    int64_t stride = strides[axis];
    if (padsToSame()) {
      int64_t last = (divideCeilSigned(extent, stride) - 1) * stride;
      distribute(axis, std::max<int64_t>(0, last + span(axis) - extent));
    }
    int64_t padded = low[axis] + extent + high[axis];
    int64_t last = divideFloorSigned(padded - span(axis), stride);
    // One more window may hang over the end, if it starts inside the input.
    if (roundsUp && autoPad == "NOTSET") {
      last = divideCeilSigned(padded - span(axis), stride);
      if (last * stride >= low[axis] + extent)
        --last;
    }
    if (last < 0)
      refuse("the window spans {0} along axis {1}, but the input has only {2} "
             "there, padding included",
             span(axis), axis + 2, padded);
    positions.push_back(last + 1);
  }
  return positions;
}

} // namespace ingot::importer
