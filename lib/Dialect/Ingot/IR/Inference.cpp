#include "Inference.h"

#include <limits>

using namespace mlir;

namespace ingot {

std::optional<int64_t> broadcastExtent(int64_t a, int64_t b) {
  if (a == 1 || b == 1)
    return a == 1 ? b : a;
  if (!mayEqual(a, b))
    return std::nullopt;
  return ShapedType::isDynamic(a) ? b : a;
}

int64_t productOf(ArrayRef<int64_t> extents) {
  return ShapedType::isDynamicShape(extents)
             ? ShapedType::kDynamic
             : ShapedType::getNumElements(extents);
}

LogicalResult checkCount(OptionalLoc loc, StringRef name,
                         ArrayRef<int64_t> values, int64_t count) {
  if (std::ssize(values) == count)
    return success();
  return emitOptionalError(loc, "expected ", count, " entries in '", name,
                           "', but got ", values.size());
}

LogicalResult checkEntries(OptionalLoc loc, StringRef name,
                           ArrayRef<int64_t> values, int64_t count,
                           int64_t minimum) {
  if (failed(checkCount(loc, name, values, count)))
    return failure();
  constexpr int64_t maximum = std::numeric_limits<int32_t>::max();
  for (int64_t value : values)
    if (value < minimum || value > maximum)
      return emitOptionalError(
          loc, "expected each entry of '", name, "' to be at ",
          value < minimum ? "least " : "most ",
          value < minimum ? minimum : maximum, ", but got ", value);
  return success();
}

LogicalResult checkAxis(OptionalLoc loc, int64_t axis, int64_t rank) {
  if (axis >= 0 && axis < rank)
    return success();
  return emitOptionalError(loc, "expected an axis in [0, ", rank, "), but got ",
                           axis);
}

LogicalResult checkSameElementType(OptionalLoc loc, ShapedType a,
                                   ShapedType b) {
  if (a.getElementType() == b.getElementType())
    return success();
  return emitOptionalError(loc, "expected one element type, but got ",
                           a.getElementType(), " and ", b.getElementType());
}

LogicalResult checkBroadcast(OptionalLoc loc, ShapedType from, ShapedType to) {
  if (from.getRank() != to.getRank())
    return emitOptionalError(loc, "expected an input of rank ", to.getRank(),
                             ", but got ", from);
  for (auto [axis, source, target] :
       llvm::enumerate(from.getShape(), to.getShape()))
    if (source != 1 && !mayEqual(source, target))
      return emitOptionalError(loc, "expected extent 1 or ", target,
                               " on axis ", axis, ", but got ", source);
  return success();
}

FailureOr<SmallVector<int64_t>>
Window::positions(OptionalLoc loc, ArrayRef<int64_t> input) const {
  int64_t rank = std::ssize(input);
  if (failed(checkCount(loc, "window", extents, rank)) ||
      failed(checkEntries(loc, "strides", strides, rank, 1)) ||
      failed(checkEntries(loc, "dilations", dilations, rank, 1)) ||
      failed(checkEntries(loc, "low", low, rank, 0)) ||
      failed(checkEntries(loc, "high", high, rank, 0)))
    return failure();

  SmallVector<int64_t> counts(rank, ShapedType::kDynamic);
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (ShapedType::isDynamic(extents[axis]))
      continue;
    if (failed(checkEntries(loc, "window", extents[axis], 1, 1)))
      return failure();
    if (ShapedType::isDynamic(input[axis]))
      continue;
    int64_t span = (extents[axis] - 1) * dilations[axis] + 1;
    int64_t padded = input[axis] + low[axis] + high[axis];
    if (padded >= span)
      counts[axis] = (padded - span) / strides[axis] + 1;
    else if (input[axis] == 0)
      counts[axis] = 0;
    else
      return emitOptionalError(loc, "the window spans ", span,
                               " elements, but the padded input has only ",
                               padded);
  }
  return counts;
}

} // namespace ingot
