#include "Place.h"

#include "ingot/Support/Constant.h"

using namespace mlir;
using namespace ingot;

static SmallVector<int64_t> rowMajorStrides(ArrayRef<int64_t> shape) {
  SmallVector<int64_t> strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; --axis)
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  return strides;
}

Place::Place(Value owner, ShapedType type)
    : buffer(owner), elementType(type.getElementType()), shape(type.getShape()),
      strides(rowMajorStrides(shape)) {}

void Place::normalize() {
  if (llvm::is_contained(shape, 0)) {
    offset = 0;
    strides = rowMajorStrides(shape);
    return;
  }
  int64_t span = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1)
      strides[axis] = span;
    span = strides[axis] * shape[axis];
  }
}

int64_t Place::offsetBytes() const {
  return offset * elementBytes(elementType);
}

MemRefType Place::type() const {
  if (strides == rowMajorStrides(shape))
    return MemRefType::get(shape, elementType);
  return MemRefType::get(
      shape, elementType,
      StridedLayoutAttr::get(elementType.getContext(), 0, strides));
}

/// Works outwards. A run of old axes with no gaps between them is one long
/// axis, and the new axes have to divide each such run exactly.
std::optional<Place> Place::reshaped(ArrayRef<int64_t> newShape) const {
  Place result = *this;
  result.shape.assign(newShape);
  result.strides.assign(newShape.size(), 1);
  bool isEmpty = llvm::is_contained(shape, 0);
  size_t old = shape.size();
  int64_t runExtent = 1, runStride = 1;
  for (size_t axis = newShape.size(); !isEmpty && axis-- > 0;) {
    while (runExtent % newShape[axis] != 0) {
      --old;
      if (runExtent == 1)
        runStride = strides[old];
      else if (strides[old] != runStride * runExtent)
        return std::nullopt;
      runExtent *= shape[old];
    }
    result.strides[axis] = runStride;
    runStride *= newShape[axis];
    runExtent /= newShape[axis];
  }
  result.normalize();
  return result;
}

Place Place::piece(int64_t axis, int64_t start, int64_t extent) const {
  Place result = *this;
  result.offset += start * strides[axis];
  result.shape[axis] = extent;
  result.normalize();
  return result;
}

std::optional<Place> Place::joined(int64_t axis, const Place &next) const {
  Place result = *this;
  result.shape[axis] += next.shape[axis];
  if (result.piece(axis, shape[axis], next.shape[axis]) != next)
    return std::nullopt;
  result.normalize();
  return result;
}
