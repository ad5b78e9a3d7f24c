// Ops whose result follows from attributes, shapes and other constants.

#include "Families.h"

#include <cmath>

using namespace mlir;

namespace ingot::importer {

static Tensor buildConstant(const Node &node, TensorBuilder &b) {
  if (node.has("value"))
    return node.getTensor("value");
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
  for (StringRef name : {"sparse_value", "value_string", "value_strings"})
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
  Shape shape = node.constantInts(0);
  checkedSize(shape);
  return b.constant(DenseElementsAttr::get(value.type().clone(shape),
                                           Attribute(value.scalarConstant())),
                    value.isUnsigned);
}

/// Every element of the range is a constant of the compiled model.
static int64_t checkedRangeLength(double length) {
  constexpr double kLongest = 1 << 28;
  if (!(length <= kLongest))
    refuse("the range has {0:F0} elements, which is too many", length);
  return length < 0 ? 0 : static_cast<int64_t>(length);
}

static Tensor buildRange(const Node &node, TensorBuilder &b) {
  ElementType type = node.input(0).element();
  if (node.constantFloat(2) == 0)
    refuse("{0} is 0", node.describeInput(2));
  if (type.isFloat()) {
    double start = node.constantFloat(0), delta = node.constantFloat(2);
    int64_t length =
        checkedRangeLength(std::ceil((node.constantFloat(1) - start) / delta));
    std::vector<double> values(length);
    for (auto [i, value] : llvm::enumerate(values))
      value = start + static_cast<double>(i) * delta;
    return b.cast(b.floats(length, values, type), type);
  }
  __int128 start = node.constantInt(0), delta = node.constantInt(2);
  __int128 span = node.constantInt(1) - start;
  __int128 steps = (span + delta + (delta > 0 ? -1 : 1)) / delta;
  int64_t length = checkedRangeLength(static_cast<double>(steps));
  Shape values(length);
  for (auto [i, value] : llvm::enumerate(values))
    value = static_cast<int64_t>(start + i * delta);
  return b.cast(b.integers(length, values), type);
}

static Tensor buildShape(const Node &node, TensorBuilder &b) {
  ArrayRef<int64_t> shape = node.input(0).shape();
  int64_t rank = std::ssize(shape);
  auto clamp = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  int64_t start = clamp(node.getInt("start", 0));
  int64_t length = std::max(start, clamp(node.getInt("end", rank))) - start;
  return b.integers(length, shape.slice(start, length));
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
    return b.integers({}, node.input(0).size());
  });
  for (StringRef op :
       {"AffineGrid", "BlackmanWindow", "HammingWindow", "HannWindow"})
    ops.addExpansion(op);
}

} // namespace ingot::importer
