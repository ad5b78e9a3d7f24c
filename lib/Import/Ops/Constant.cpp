// Ops whose result follows from attributes, shapes and other constants.

#include "ingot/Support/Constant.h"
#include "../Budget.h"
#include "../PackedTensors.h"
#include "Families.h"
#include "RunTimeOperands.h"

#include <cmath>

using namespace mlir;

namespace ingot::importer {

static Tensor buildConstant(const Node &node, TensorBuilder &b) {
  if (node.has("value"))
    return node.getTensor("value");
  if (node.has("sparse_value"))
    return node.getTensor("sparse_value");
  if (node.has("value_int"))
    return b.integers({}, node.getInt("value_int"));
  if (node.has("value_float"))
    return b.splat({}, b.float32(), node.getFloat("value_float"));
  if (node.has("value_ints")) {
    ArrayRef<int64_t> values = node.getInts("value_ints");
    return b.integers(std::ssize(values), values);
  }
  if (node.has("value_floats")) {
    SmallVector<double> values(node.getFloats("value_floats"));
    return b.floats(std::ssize(values), values, b.float32());
  }
  for (StringRef name : {"value_string", "value_strings"})
    if (node.has(name))
      refuse("attribute '{0}' is not supported", name);
  refuse("the required attribute 'value' is missing");
}

static Tensor buildConstantOfShape(const Node &node, TensorBuilder &b) {
  Tensor value =
      node.has("value") ? node.getTensor("value") : b.splat({}, b.float32(), 0);
  if (value.size() != 1)
    refuse("attribute 'value' is {0}, but must have one element",
           value.typeName());
  Shape shape = node.dims(0);
  Dim size = b.checkedExtents(shape);
  bool isStored = isStatic(shape) && Budget::of(b).prefersTable(size);
  if (isStored)
    Budget::of(b).spendTable(size.getStatic() * sizeInBytes(value.type()));
  Tensor filled = isStored
                      ? b.constant(DenseElementsAttr::get(
                                       tensorType(shape, value.element().type),
                                       Attribute(value.scalarConstant())),
                                   value.isUnsigned)
                      : b.broadcast(b.reshape(value, {}), shape);
  return withBitsInModel(b, filled, bitsInModel(value));
}

static int64_t checkedRangeLength(double length) {
  if (!(length <= limits::kElements))
    refuse(
        "the range is too large: it has {0:E2} elements, but the limit is {1}",
        length, limits::kElements);
  return length < 0 ? 0 : static_cast<int64_t>(length);
}

/// A range whose bounds follow from dynamic extents.
static Tensor buildDynamicRange(const Node &node, TensorBuilder &b) {
  auto operand = [&](size_t index) {
    if (!node.input(index).element().isFloat() ||
        b.knownDims(node.input(index)))
      return node.dim(index);
    double value = node.constantFloat(index);
    if (value != std::trunc(value) || std::abs(value) > INT32_MAX)
      refuse("{0} is {1}, but must be a whole number where the range has a "
             "dynamic length",
             node.describeInput(index), value);
    return Dim(static_cast<int64_t>(value));
  };
  Dim start = operand(0), limit = operand(1), step = operand(2);
  if (isHuge(start) || isHuge(limit) || isHuge(step))
    refuseDynamic({start, limit, step}, "a range of such large numbers");
  int64_t delta = fixed(step, node.describeInput(2));
  Dim span = b.max(delta > 0 ? limit - start : start - limit, 0);
  Tensor positions = b.iota(span.ceilDiv(std::abs(delta)), 0);
  if (start != 0 || delta != 1)
    positions = b.map(
        positions, b.dims({}, start, b.int64()),
        [&](Scalar i, Scalar first) { return first + i * i.likeDim(delta); });
  return b.cast(positions, node.input(0).element());
}

static Tensor buildRange(const Node &node, TensorBuilder &b) {
  ElementType type = node.input(0).element();
  if (node.isConstant(2) && node.constantFloat(2) == 0)
    refuse("{0} is 0", node.describeInput(2));
  auto isKnown = [&](size_t index) {
    return node.isConstant(index) || b.knownDims(node.input(index));
  };
  if (!isKnown(0) || !isKnown(1) || !node.isConstant(2))
    return rangeAtRunTime(node, b);
  if (b.knownDims(node.input(0)) || b.knownDims(node.input(1)))
    return buildDynamicRange(node, b);
  if (type.isFloat()) {
    double start = node.constantFloat(0), delta = node.constantFloat(2);
    int64_t length =
        checkedRangeLength(std::ceil((node.constantFloat(1) - start) / delta));
    if (!Budget::of(b).prefersTable(length))
      return b.map(b.iota(Dim(length), 0), [&](Scalar i) {
        return (i.to({b.opBuilder().getF64Type()}) * delta + start).to(type);
      });
    std::vector<double> values(length);
    for (auto [i, value] : llvm::enumerate(values))
      value = start + static_cast<double>(i) * delta;
    return b.cast(b.floats(length, values, type), type);
  }
  __int128 start = node.constantInt(0), delta = node.constantInt(2);
  __int128 span = node.constantInt(1) - start;
  __int128 steps = (span + delta + (delta > 0 ? -1 : 1)) / delta;
  int64_t length = checkedRangeLength(static_cast<double>(steps));
  if (!Budget::of(b).prefersTable(length))
    return b.map(b.iota(Dim(length), 0), [&](Scalar i) {
      return (i * i.likeDim(node.constantInt(2)) +
              i.likeDim(node.constantInt(0)))
          .to(type);
    });
  Ints values(length);
  for (auto [i, value] : llvm::enumerate(values))
    value = static_cast<int64_t>(start + i * delta);
  return b.cast(b.integers(length, values), type);
}

static Tensor buildShape(const Node &node, TensorBuilder &b) {
  ArrayRef<Dim> shape = node.input(0).shape();
  int64_t rank = std::ssize(shape);
  auto clamp = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  int64_t start = clamp(node.getInt("start", 0));
  int64_t length = std::max(start, clamp(node.getInt("end", rank))) - start;
  return b.dims({length}, shape.slice(start, length), b.int64());
}

static Tensor buildEyeLike(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  if (x.rank() != 2)
    refuse("{0} has the shape {1}, but must be a matrix", node.describeInput(0),
           listed(x.shape()));
  ElementType type = node.has("dtype")
                         ? ElementType::fromOnnx(b.opBuilder().getContext(),
                                                 node.getInt("dtype"))
                         : x.element();
  return b.map(b.iota(x.shape(), 0), b.iota(x.shape(), 1),
               b.integers({}, node.getInt("k")),
               [&](Scalar row, Scalar column, Scalar diagonal) {
                 return (column - row == diagonal).to(type);
               });
}

void addConstantOps(OpRegistry &ops) {
  ops.add("Constant", buildConstant);
  ops.add("ConstantOfShape", buildConstantOfShape);
  ops.add("EyeLike", buildEyeLike);
  ops.add("Range", buildRange);
  ops.add("Shape", buildShape);
  ops.add("Size", [](const Node &node, TensorBuilder &b) {
    return b.dims({}, node.input(0).size(), b.int64());
  });
  for (StringRef op : {"BlackmanWindow", "HammingWindow", "HannWindow"})
    ops.addExpansion(op);
}

} // namespace ingot::importer
