#include "Inference.h"

#include <limits>
#include <utility>

using namespace mlir;

namespace ingot {

std::optional<Dim> broadcastExtent(Dim a, Dim b) {
  if (a == 1)
    return b;
  return b == 1 || a == b ? std::optional(a) : std::nullopt;
}

LogicalResult checkCount(OptionalLoc loc, StringRef name, size_t size,
                         int64_t count) {
  if (std::cmp_equal(size, count))
    return success();
  return emitOptionalError(loc, "expected ", count, " entries in '", name,
                           "', but got ", size);
}

LogicalResult checkEntries(OptionalLoc loc, StringRef name,
                           ArrayRef<int64_t> values, int64_t count,
                           int64_t minimum) {
  if (failed(checkCount(loc, name, values.size(), count)))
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

/// Whether `from` is `to`, or a narrower type of its kind. An `i1` has no sign.
static bool widensTo(Type from, Type to) {
  bool areFloats = isa<FloatType>(from) && isa<FloatType>(to);
  bool areIntegers = from.isInteger() && to.isInteger() && !from.isInteger(1);
  return (areFloats || areIntegers) &&
         (from == to ||
          from.getIntOrFloatBitWidth() < to.getIntOrFloatBitWidth());
}

FailureOr<Type> productType(OptionalLoc loc, ShapedType a, ShapedType b,
                            TypeAttr accumulator, bool tf32) {
  if (!accumulator && failed(checkSameElementType(loc, a, b)))
    return failure();
  Type result = accumulator ? accumulator.getValue() : a.getElementType();
  for (Type operand : {a.getElementType(), b.getElementType()}) {
    if (accumulator && !widensTo(operand, result))
      return emitOptionalError(loc, "cannot widen an operand of ", operand,
                               " to the accumulator's ", result);
    if (tf32 && !(operand.isF32() && result.isF32()))
      return emitOptionalError(loc,
                               "expected f32 throughout for 'tf32', but got ",
                               operand.isF32() ? result : operand);
  }
  return result;
}

LogicalResult checkBroadcast(OptionalLoc loc, ShapedType from, ShapedType to) {
  if (from.getRank() != to.getRank())
    return emitOptionalError(loc, "expected an input of rank ", to.getRank(),
                             ", but got ", from);
  for (auto [axis, source, target] :
       llvm::enumerate(shapeOf(from), shapeOf(to)))
    if (source != 1 && source != target)
      return emitOptionalError(loc, "expected extent 1 or ", target.str(),
                               " on axis ", axis, ", but got ", source.str());
  return success();
}

FailureOr<Shape> Window::positions(OptionalLoc loc, ArrayRef<Dim> input) const {
  int64_t rank = std::ssize(input);
  if (failed(checkEntries(loc, "window", extents, rank, 1)) ||
      failed(checkEntries(loc, "strides", strides, rank, 1)) ||
      failed(checkEntries(loc, "dilations", dilations, rank, 1)) ||
      failed(checkEntries(loc, "low", low, rank, 0)) ||
      failed(checkEntries(loc, "high", high, rank, 0)))
    return failure();

  Shape counts(rank);
  for (int64_t axis = 0; axis < rank; ++axis) {
    int64_t span = (extents[axis] - 1) * dilations[axis] + 1;
    Dim padded = input[axis] + low[axis] + high[axis];
    if (!padded.isStatic() || padded.getStatic() >= span)
      counts[axis] = (padded - span).floorDiv(strides[axis]) + 1;
    else if (input[axis] == 0)
      counts[axis] = 0;
    else
      return emitOptionalError(loc, "the window spans ", span,
                               " elements, but the padded input has only ",
                               padded.str());
  }
  return counts;
}

} // namespace ingot
