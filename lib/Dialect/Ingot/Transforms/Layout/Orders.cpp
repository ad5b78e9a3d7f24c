#include "Orders.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;
using namespace ingot;

AxisOrder layout::identityOrder(size_t rank) {
  return llvm::to_vector(llvm::seq<int64_t>(0, static_cast<int64_t>(rank)));
}

AxisOrder layout::withLast(AxisOrder order, int64_t axis) {
  llvm::erase(order, axis);
  order.push_back(axis);
  return order;
}

int64_t layout::positionOf(int64_t axis, ArrayRef<int64_t> order) {
  return llvm::find(order, axis) - order.begin();
}

AxisOrder layout::withoutUnitAxes(ArrayRef<int64_t> order,
                                  ArrayRef<Dim> shape) {
  return llvm::filter_to_vector(order,
                                [&](int64_t axis) { return shape[axis] != 1; });
}

AxisOrder layout::completeOrder(AxisOrder order, int64_t rank) {
  int64_t lowest = order.empty() ? rank : *llvm::min_element(order);
  for (int64_t axis = rank - 1; axis >= 0; --axis) {
    if (llvm::is_contained(order, axis))
      continue;
    int64_t *place = order.begin();
    if (axis > lowest)
      place = axis + 1 < rank ? llvm::find(order, axis + 1)
                              : llvm::max_element(order) + 1;
    order.insert(place, axis);
  }
  return order;
}

RankedTensorType layout::permuteType(Type type, ArrayRef<int64_t> order) {
  return tensorType(applyPermutation(ArrayRef<Dim>(shapeOf(type)), order),
                    cast<ShapedType>(type).getElementType());
}
