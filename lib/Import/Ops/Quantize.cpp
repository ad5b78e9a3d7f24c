// Conversions between floats and quantised integers.

#include "../PackedTensors.h"
#include "../PackedTypes.h"
#include "Families.h"
#include "Quantization.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace ingot::importer {

OpSchema quantizedSchema(int required, StringRef inputs,
                         std::vector<AttributeSchema> attributes) {
  static const std::map<StringRef, std::vector<std::string>> types = {
      {"b", {"bool"}},
      {"f", {"float32", "float16", "bfloat16"}},
      {"i", {"int32"}},
      {"n", {"int32", "int64"}},
      {"q", {"int8", "uint8"}},
      {"w", {"int8", "uint8", "int16", "uint16", "int32"}},
      {"", {}}};
  OpSchema schema{.minInputs = required, .attributes = std::move(attributes)};
  for (StringRef input : llvm::split(inputs, ' ')) {
    auto [name, letter] = input.split(':');
    schema.inputs.push_back({name.str(), types.at(letter)});
  }
  schema.maxInputs = static_cast<int>(schema.inputs.size());
  return schema;
}

Tensor toSigned(TensorBuilder &b, Tensor x) {
  ImplicitLocOpBuilder ops = opsOf(b);
  return x.isUnsigned ? Tensor{createFlipSign(ops, x.value)} : x;
}

Tensor zeroPointOf(const Node &node, TensorBuilder &b, size_t index,
                   Tensor like) {
  if (!node.hasInput(index))
    return b.splat({}, like.element(), 0);
  Tensor zero = node.input(index);
  if (zero.element() != like.element())
    refuse("{0} is {1}, but must be {2}, like the values that it belongs to",
           node.describeInput(index), zero.element().name(),
           like.element().name());
  return zero;
}

Tensor alongAxis(const Node &node, TensorBuilder &b, size_t index,
                 Tensor values, Tensor x, std::optional<int64_t> axis) {
  Shape shape(x.rank(), 1);
  if (values.size() == 1)
    return b.reshape(values, shape);
  if (!axis)
    refuse("{0} is {1}, but must have one element", node.describeInput(index),
           values.typeName());
  int64_t at = normalizeAxis(*axis, x.rank());
  shape[at] = x.dim(at);
  if (values.rank() != 1 || !b.equate(values.dim(0), x.dim(at)))
    refuse("{0} has the shape {1}, but must have one element, or one for each "
           "position along axis {2} of {3}",
           node.describeInput(index), listed(values.shape()), at,
           listed(x.shape()));
  return b.restate(values, shape);
}

static Quantized operandsOf(TensorBuilder &b, Tensor x, Tensor scale,
                            Tensor zeroPoint) {
  return {x.value, b.align(scale, x.shape()).value,
          b.align(toSigned(b, zeroPoint), x.shape()).value};
}

Tensor quantize(TensorBuilder &b, Tensor x, Tensor scale, Tensor zeroPoint,
                unsigned bits) {
  std::optional<std::pair<int64_t, int64_t>> range;
  if (bits != 0 && bits < 8) {
    int64_t lowest = llvm::minIntN(zeroPoint.isUnsigned ? 8 : bits);
    range = {lowest, lowest + (1 << bits) - 1};
  }
  ImplicitLocOpBuilder ops = opsOf(b);
  Value y = createQuantize(ops, operandsOf(b, x, scale, zeroPoint), range);
  return {zeroPoint.isUnsigned ? createFlipSign(ops, y) : y,
          zeroPoint.isUnsigned};
}

Tensor dequantize(TensorBuilder &b, Tensor x, Tensor scale, Tensor zeroPoint,
                  ElementType type) {
  ImplicitLocOpBuilder ops = opsOf(b);
  return {createDequantize(ops, operandsOf(b, toSigned(b, x), scale, zeroPoint),
                           type.type)};
}

Tensor quantizeWith(const Node &node, TensorBuilder &b, Tensor x, size_t scale,
                    ElementType type) {
  return quantize(b, x, scalarInput(node, b, scale),
                  node.hasInput(scale + 1) ? scalarInput(node, b, scale + 1)
                                           : b.splat({}, type, 0));
}

Tensor dequantizeInput(const Node &node, TensorBuilder &b, size_t index) {
  Tensor x = node.input(index);
  Tensor zero = zeroPointOf(node, b, index + 2, x);
  return dequantize(b, x, scalarInput(node, b, index + 1),
                    alongAxis(node, b, index + 2, zero, x, std::nullopt),
                    b.float32());
}

Tensor inBlocks(TensorBuilder &b, Tensor x, Tensor scale, Tensor zeroPoint,
                int64_t axis, int64_t block, Convert convert) {
  Dim extent = x.dim(axis), blocks = extent.ceilDiv(block);
  Shape expected(x.shape()), low(x.rank(), 0), high = low;
  expected[axis] = blocks;
  if (extent.isStatic() && blocks == 1)
    block = extent.getStatic();
  auto split = [&](Tensor tensor, Dim inner) {
    Shape shape = expected;
    shape.insert(shape.begin() + axis + 1, inner);
    return b.restate(tensor, shape);
  };
  auto byBlock = [&](Tensor values, StringRef what) {
    if (values.rank() != x.rank() || !b.equateAll(values.shape(), expected))
      refuse("the {0} has the shape {1}, but blocks of {2} along axis {3} of "
             "{4} need {5}",
             what, listed(values.shape()), block, axis, listed(x.shape()),
             listed(expected));
    return split(values, 1);
  };
  scale = byBlock(scale, "scale");
  if (zeroPoint.rank() != 0)
    zeroPoint = byBlock(zeroPoint, "zero point");
  high[axis] = blocks * block - extent;
  Tensor whole = padWith(b, x, low, high, x.element().attr(0));
  Tensor y = convert(split(whole, block), scale, zeroPoint);
  return b.slice(b.restate(y, whole.shape()), axis, 0, extent);
}

/// Applies `convert` per tensor, per axis or in blocks, as the node says.
static Tensor convertInput(const Node &node, TensorBuilder &b, Tensor x,
                           Tensor zeroPoint, Convert convert) {
  Tensor scale = node.input(1);
  int64_t axis = node.getInt("axis", 1), block = node.getInt("block_size", 0);
  if (block < 0 || block > INT32_MAX)
    refuse("attribute 'block_size' is {0}, but must be from 0 to {1}", block,
           INT32_MAX);
  if (block != 0 && (scale.size() != 1 || zeroPoint.size() != 1))
    return inBlocks(b, x, scale, zeroPoint, normalizeAxis(axis, x.rank()),
                    block, convert);
  return convert(x, alongAxis(node, b, 1, scale, x, axis),
                 alongAxis(node, b, 2, zeroPoint, x, axis));
}

static Tensor buildQuantize(const Node &node, TensorBuilder &b) {
  MLIRContext *context = b.opBuilder().getContext();
  ElementType type{b.opBuilder().getI8Type(), /*isUnsigned=*/true};
  int64_t code = node.getInt("output_dtype", 0);
  std::optional<PackedType> packed = PackedType::find(code);
  if (packed)
    type.isUnsigned = packed->isUnsigned;
  else if (code != 0)
    type = ElementType::fromOnnx(context, code);
  Tensor zero = node.hasInput(2) ? node.input(2) : b.splat({}, type, 0);
  if (code != 0 && zero.element() != type)
    refuse("{0} is {1}, but attribute 'output_dtype' asks for another type",
           node.describeInput(2), zero.element().name());
  type = zero.element();
  if (type.isFloat() || type.isBool() || type.bits() > 16)
    refuse("cannot quantise to {0}: the result must be an integer of at most "
           "16 bits",
           type.name());
  unsigned bits = packed ? packed->bits : bitsInModel(zero);
  int64_t precision = node.getInt("precision", 0);
  Tensor y = convertInput(
      node, b, node.input(0), zero, [&](Tensor x, Tensor scale, Tensor zero) {
        if (precision == 0)
          return quantize(b, x, scale, zero, bits);
        ElementType in = ElementType::fromOnnx(context, precision);
        Tensor ratio = b.map(x, scale, [&](Scalar a, Scalar s) {
          return (a.to(in) / s.to(in)).to(b.float32());
        });
        return quantize(b, ratio, b.splat({}, b.float32(), 1), zero, bits);
      });
  return withBitsInModel(b, y, bits);
}

static Tensor buildDequantize(const Node &node, TensorBuilder &b) {
  ElementType type = node.input(1).element();
  if (int64_t code = node.getInt("output_dtype", 0))
    type = ElementType::fromOnnx(b.opBuilder().getContext(), code);
  if (!type.isFloat())
    refuse("cannot dequantise to {0}, which is no float", type.name());
  Tensor x = node.input(0);
  // Signed first, so that a flip which gave `x` cancels before any reshape.
  return convertInput(node, b, toSigned(b, x),
                      toSigned(b, zeroPointOf(node, b, 2, x)),
                      [&](Tensor q, Tensor scale, Tensor zero) {
                        return dequantize(b, q, scale, zero, type);
                      });
}

DynamicallyQuantized quantizeDynamically(TensorBuilder &b, Tensor x) {
  constexpr double kSteps = 255;
  Ints axes = axisRange(0, x.rank());
  Tensor least = b.reduce(x, Combiner::Min, axes);
  Tensor most = b.reduce(x, Combiner::Max, axes);
  Tensor scale = b.map(least, most, [&](Scalar low, Scalar high) {
    Scalar span = atLeast(high, 0.0) - atMost(low, 0.0);
    return select(span == 0.0, span.like(1.0), span / kSteps);
  });
  Tensor offset = b.map(least, [](Scalar low) { return -atMost(low, 0.0); });
  ElementType uint8{b.opBuilder().getI8Type(), /*isUnsigned=*/true};
  Tensor zero = quantize(b, offset, scale, b.splat({}, uint8, 0));
  Tensor values = quantize(b, x, scale, zero);
  ImplicitLocOpBuilder ops = opsOf(b);
  Value scalarZero = b.reshape(toSigned(b, zero), {}).value;
  return {values,
          b.reshape(scale, {}),
          {createFlipSign(ops, scalarZero), /*isUnsigned=*/true}};
}

void addQuantizedOps(OpRegistry &ops) {
  addBlockQuantizedOps(ops);
  addQLinearOps(ops);
  addQuantizedProductOps(ops);
  ops.add("QuantizeLinear", buildQuantize);
  ops.add("DequantizeLinear", buildDequantize);
  ops.add("DynamicQuantizeLinear", [](const Node &node, TensorBuilder &b) {
    auto [values, scale, zero] = quantizeDynamically(b, node.input(0));
    return Outputs{values, scale, zero};
  });
  ops.add(
      "com.microsoft", "QuantizeLinear",
      quantizedSchema(2, "x:f y_scale:f y_zero_point:w", {intOr("axis", 1)}),
      buildQuantize);
  ops.add(
      "com.microsoft", "DequantizeLinear",
      quantizedSchema(2, "x:w x_scale:f x_zero_point:w", {intOr("axis", 1)}),
      buildDequantize);
}

} // namespace ingot::importer
