#include "Place.h"

#include "ingot/Support/Constant.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace ingot;

Place::Place(Value owner, Type tensor)
    : buffer(owner), elementType(getElementTypeOrSelf(tensor)),
      shape(shapeOf(tensor)), strides(contiguousStrides(shape)) {}

void Place::normalize() {
  if (llvm::is_contained(shape, 0)) {
    offset = 0;
    strides = contiguousStrides(shape);
    return;
  }
  Dim span = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1)
      strides[axis] = span;
    span = strides[axis] * shape[axis];
  }
}

Dim Place::offsetBytes() const { return offset * elementBytes(elementType); }

static SmallVector<int64_t> orDynamic(ArrayRef<Dim> dims) {
  return llvm::map_to_vector(dims, [](Dim dim) { return dim.orDynamic(); });
}

MemRefType Place::type() const {
  if (strides == contiguousStrides(shape))
    return MemRefType::get(orDynamic(shape), elementType);
  return MemRefType::get(
      orDynamic(shape), elementType,
      StridedLayoutAttr::get(elementType.getContext(), 0, orDynamic(strides)));
}

/// Works outwards. A run of old axes with no gaps between them is one long
/// axis, and the new axes have to divide each such run exactly.
std::optional<Place> Place::reshaped(ArrayRef<Dim> newShape) const {
  if (newShape == ArrayRef(shape))
    return *this;
  Place result = *this;
  result.shape.assign(newShape);
  result.strides = contiguousStrides(newShape);
  bool hasGaps = strides != contiguousStrides(shape);
  size_t old = shape.size();
  Dim runExtent = 1, runStride = 1;
  for (size_t axis = newShape.size(); hasGaps && axis-- > 0;) {
    while (!runExtent.exactDiv(newShape[axis])) {
      // Only a constraint makes the sizes equal.
      if (old-- == 0)
        return std::nullopt;
      if (runExtent == 1)
        runStride = strides[old];
      else if (strides[old] != runStride * runExtent)
        return std::nullopt;
      runExtent = runExtent * shape[old];
    }
    result.strides[axis] = runStride;
    runStride = runStride * newShape[axis];
    runExtent = *runExtent.exactDiv(newShape[axis]);
  }
  result.normalize();
  return result;
}

Place Place::piece(int64_t axis, Dim start, Dim extent) const {
  Place result = *this;
  result.offset = offset + start * strides[axis];
  result.shape[axis] = extent;
  result.normalize();
  return result;
}

Place Place::row(Dim index) const {
  Place result = piece(0, index, 1);
  result.shape.erase(result.shape.begin());
  result.strides.erase(result.strides.begin());
  return result;
}

std::optional<Place> Place::joined(int64_t axis, const Place &next) const {
  Place result = *this;
  result.shape[axis] = shape[axis] + next.shape[axis];
  if (result.piece(axis, shape[axis], next.shape[axis]) != next)
    return std::nullopt;
  result.normalize();
  return result;
}
