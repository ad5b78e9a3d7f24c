#include "ingot/Dialect/Ingot/IR/Quantized.h"

#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Support/Constant.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

#include <array>

using namespace mlir;

namespace ingot {

static constexpr StringLiteral kConversionAttr = "ingot.conversion";
/// In the order of `Conversion`.
static constexpr std::array<StringLiteral, 4> kNames = {
    "quantize", "dequantize", "flip_sign", "unpack"};

std::optional<Conversion> conversionOf(Operation *op) {
  if (!isa_and_present<MapOp>(op))
    return std::nullopt;
  if (auto name = op->getAttrOfType<StringAttr>(kConversionAttr))
    for (auto [index, known] : llvm::enumerate(kNames))
      if (name == known)
        return static_cast<Conversion>(index);
  return std::nullopt;
}

bool expands(Operation *op) {
  std::optional<Conversion> kind = conversionOf(op);
  if (kind != Conversion::Dequantize)
    return kind == Conversion::Unpack;
  return llvm::any_of(op->getOperandTypes(), [](Type type) {
    Type element = getElementTypeOrSelf(type);
    return element.isInteger() && element.getIntOrFloatBitWidth() <= 16;
  });
}

bool isLargeMatrix(ShapedType type) {
  constexpr int64_t kNegligibleElements = 1024;
  return type.getNumElements() > kNegligibleElements &&
         !llvm::is_contained(type.getShape(), type.getNumElements());
}

std::optional<Quantized> Quantized::match(Value tensor, Conversion kind) {
  Operation *op = tensor.getDefiningOp();
  if (conversionOf(op) != kind || op->getNumOperands() != 3 ||
      shapeOf(op->getOperand(0)) != shapeOf(tensor))
    return std::nullopt;
  return Quantized{op->getOperand(0), op->getOperand(1), op->getOperand(2)};
}

bool Quantized::isPerTensor() const {
  return product(shapeOf(scale)) == 1 && product(shapeOf(zeroPoint)) == 1;
}

static Value createConversion(ImplicitLocOpBuilder &b,
                              std::optional<Conversion> kind, ValueRange inputs,
                              function_ref<Value(ValueRange)> body) {
  auto map = MapOp::create(
      b, b.getLoc(), inputs,
      [&](OpBuilder &, Location, ValueRange scalars) { return body(scalars); });
  if (kind)
    map->setDiscardableAttr(
        kConversionAttr, b.getStringAttr(kNames[static_cast<size_t>(*kind)]));
  return map;
}

static Value toFloat(ImplicitLocOpBuilder &b, Value scalar, Type type) {
  if (scalar.getType() == type)
    return scalar;
  if (scalar.getType().isInteger())
    return arith::SIToFPOp::create(b, type, scalar);
  if (scalar.getType().getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth())
    return arith::ExtFOp::create(b, type, scalar);
  return arith::TruncFOp::create(b, type, scalar);
}

static Value integer(ImplicitLocOpBuilder &b, Type type, int64_t value) {
  return arith::ConstantOp::create(b, b.getIntegerAttr(type, value));
}

Value createQuantize(ImplicitLocOpBuilder &b, const Quantized &operands,
                     std::optional<std::pair<int64_t, int64_t>> range) {
  Type stored = getElementTypeOrSelf(operands.zeroPoint), f32 = b.getF32Type();
  unsigned bits = stored.getIntOrFloatBitWidth();
  std::pair<int64_t, int64_t> ends =
      range.value_or(std::pair(llvm::minIntN(bits), llvm::maxIntN(bits)));
  // A NaN fails the comparison, and so becomes the lower end.
  auto clamp = [&](Value x, arith::CmpFPredicate inside, int64_t end) -> Value {
    Value bound = arith::ConstantOp::create(
        b, b.getF32FloatAttr(static_cast<float>(end)));
    return arith::SelectOp::create(
        b, arith::CmpFOp::create(b, inside, x, bound), x, bound);
  };
  auto body = [&](ValueRange in) -> Value {
    Value x = toFloat(b, in[0], f32);
    x = arith::DivFOp::create(b, x, toFloat(b, in[1], f32));
    x = math::RoundEvenOp::create(b, x);
    x = arith::AddFOp::create(b, x, toFloat(b, in[2], f32));
    x = clamp(x, arith::CmpFPredicate::OGT, ends.first);
    x = clamp(x, arith::CmpFPredicate::OLT, ends.second);
    return arith::TruncIOp::create(
        b, stored, arith::FPToSIOp::create(b, b.getI32Type(), x));
  };
  return createConversion(
      b, range ? std::nullopt : std::optional(Conversion::Quantize),
      {operands.values, operands.scale, operands.zeroPoint}, body);
}

Value createDequantize(ImplicitLocOpBuilder &b, const Quantized &operands,
                       Type element) {
  Type i32 = b.getI32Type(), f32 = b.getF32Type();
  auto widen = [&](Value x) -> Value {
    return x.getType() == i32 ? x : arith::ExtSIOp::create(b, i32, x);
  };
  // A zero point may also lie between two integers.
  auto body = [&](ValueRange in) {
    Value x = widen(in[0]);
    if (in[2].getType().isInteger()) {
      x = toFloat(b, arith::SubIOp::create(b, x, widen(in[2])), f32);
    } else {
      x = toFloat(b, x, f32);
      x = arith::SubFOp::create(b, x, toFloat(b, in[2], f32));
    }
    return toFloat(b, arith::MulFOp::create(b, x, toFloat(b, in[1], f32)),
                   element);
  };
  return createConversion(b, Conversion::Dequantize,
                          {operands.values, operands.scale, operands.zeroPoint},
                          body);
}

Value createFlipSign(ImplicitLocOpBuilder &b, Value tensor) {
  Operation *source = tensor.getDefiningOp();
  if (conversionOf(source) == Conversion::FlipSign &&
      source->getNumOperands() == 1 &&
      source->getOperand(0).getType() == tensor.getType())
    return source->getOperand(0);
  auto type = cast<RankedTensorType>(tensor.getType());
  Type element = type.getElementType();
  if (ElementsAttr constant; matchPattern(tensor, m_Constant(&constant))) {
    ConstantData data(constant);
    size_t width = elementBytes(element);
    return ConstantOp::create(
        b, makeConstant(type, [&](MutableArrayRef<char> bytes) {
          llvm::copy(data.bytes(), bytes.begin());
          for (size_t top = width - 1; top < bytes.size(); top += width)
            bytes[top] = static_cast<char>(bytes[top] ^ 0x80);
        }));
  }
  return createConversion(
      b, Conversion::FlipSign, tensor, [&](ValueRange in) -> Value {
        return arith::XOrIOp::create(
            b, in[0],
            integer(b, element, llvm::minIntN(type.getElementTypeBitWidth())));
      });
}

Value createUnpack(ImplicitLocOpBuilder &b, Value bytes, int64_t axis,
                   unsigned bits, int64_t base) {
  Shape shape = shapeOf(bytes), split = shape, line(shape.size() + 1, 1);
  split.insert(split.begin() + axis + 1, 1);
  line[axis + 1] = 8 / bits;
  shape[axis] = shape[axis] * line[axis + 1];
  Value position =
      IotaOp::create(b, tensorType(line, b.getI64Type()), axis + 1);
  Type i8 = b.getI8Type(), i32 = b.getI32Type();
  // In 32 bits, since x86 cannot shift a vector of bytes.
  auto body = [&](ValueRange in) -> Value {
    Value shift = arith::TruncIOp::create(b, i32, in[1]);
    shift = arith::MulIOp::create(b, shift, integer(b, i32, bits));
    Value x = arith::ExtUIOp::create(b, i32, in[0]);
    x = arith::ShRUIOp::create(b, x, shift);
    x = arith::AndIOp::create(b, x, integer(b, i32, (1 << bits) - 1));
    if (base != 0)
      x = arith::AddIOp::create(b, x, integer(b, i32, base));
    return arith::TruncIOp::create(b, i8, x);
  };
  Value fields = createConversion(
      b, Conversion::Unpack, {createReshape(b, bytes, split), position}, body);
  return createReshape(b, fields, shape);
}

Value createPadWith(ImplicitLocOpBuilder &b, Value tensor, ArrayRef<Dim> low,
                    ArrayRef<Dim> high, Value value) {
  auto pad = [&](Value x, TypedAttr with) {
    return b.createOrFold<PadOp>(x, PadMode::Constant, low, high, with);
  };
  if (TypedAttr known = uniformValue(value))
    return pad(tensor, known);
  Value padded = pad(tensor, b.getZeroAttr(getElementTypeOrSelf(tensor)));
  if (padded == tensor)
    return tensor;

  // Otherwise a mask over the padded axes tells the padding from the rest.
  Shape shape = shapeOf(tensor), ones(shape.size(), 1);
  for (auto [extent, before, after] : llvm::zip_equal(shape, low, high))
    if (before == 0 && after == 0)
      extent = 1;
  Type i1 = b.getI1Type();
  Value inside =
      ConstantOp::create(b, DenseElementsAttr::get(tensorType(ones, i1), true));
  inside = b.createOrFold<BroadcastOp>(tensorType(shape, i1), inside);
  return createConversion(
      b, std::nullopt,
      {pad(inside, b.getZeroAttr(i1)), padded, createReshape(b, value, ones)},
      [&](ValueRange in) -> Value {
        return arith::SelectOp::create(b, in[0], in[1], in[2]);
      });
}

TypedAttr uniformValue(Value tensor) {
  ElementsAttr constant;
  if (!matchPattern(tensor, m_Constant(&constant)) || constant.empty())
    return {};
  if (auto splat = dyn_cast<SplatElementsAttr>(constant))
    return splat.getSplatValue<TypedAttr>();
  ConstantData data(constant);
  size_t width = elementBytes(constant.getElementType());
  if (data.bytes().drop_front(width) != data.bytes().drop_back(width))
    return {};
  return data.at(0);
}

Value createReshape(ImplicitLocOpBuilder &b, Value tensor,
                    ArrayRef<Dim> shape) {
  return b.createOrFold<ReshapeOp>(
      tensorType(shape, getElementTypeOrSelf(tensor)), tensor);
}

} // namespace ingot
