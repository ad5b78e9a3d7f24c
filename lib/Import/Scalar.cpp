#include "ingot/Import/Scalar.h"

#include "Model.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Import/Refusal.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <bit>
#include <cmath>

using namespace mlir;
using FloatPredicate = arith::CmpFPredicate;
using IntPredicate = arith::CmpIPredicate;

namespace ingot::importer {

ElementType ElementType::fromOnnx(MLIRContext *context, int64_t dataType) {
  const DataType *type = DataType::find(dataType);
  if (!type)
    refuse("the element type {0} is not supported", DataType::nameOf(dataType));
  Builder b(context);
  if (type->kind == DataType::BrainFloat)
    return {b.getBF16Type()};
  if (type->kind == DataType::Float)
    return {type->bits == 16   ? b.getF16Type()
            : type->bits == 32 ? b.getF32Type()
                               : b.getF64Type()};
  return {b.getIntegerType(type->bits), type->kind == DataType::Unsigned};
}

ElementType ElementType::widened() const {
  if (isFloat() && bits() < 32)
    return {Float32Type::get(type.getContext())};
  return *this;
}

TypedAttr ElementType::attr(double value) const {
  if (isFloat())
    return FloatAttr::get(type, value);
  return IntegerAttr::get(type, APInt(bits(), int64_t(value), /*isSigned=*/true,
                                      /*implicitTrunc=*/true));
}

std::string ElementType::name() const {
  if (isBool())
    return "bool";
  const char *family = type.isBF16() ? "bfloat"
                       : isFloat()   ? "float"
                       : isUnsigned  ? "uint"
                                     : "int";
  return family + std::to_string(bits());
}

Scalar Scalar::wrap(Value value) const {
  return {*builder, loc, value, isUnsigned};
}

Scalar Scalar::like(const Operand &operand) const {
  if (const auto *scalar = std::get_if<Scalar>(&operand))
    return *scalar;
  return wrap(arith::ConstantOp::create(
      *builder, loc, type().attr(std::get<double>(operand))));
}

Scalar Scalar::ofDim(OpBuilder &builder, Location loc, Dim dim) {
  Value value;
  if (dim.isStatic())
    value = arith::ConstantOp::create(
        builder, loc, builder.getI64IntegerAttr(dim.getStatic()));
  else
    value = arith::IndexCastOp::create(builder, loc, builder.getI64Type(),
                                       materializeDim(builder, loc, dim));
  return {builder, loc, value, /*isUnsigned=*/false};
}

Scalar Scalar::likeDim(Dim dim) const {
  if (dim.isStatic() && !type().type.isInteger(64))
    return like(static_cast<double>(dim.getStatic()));
  return ofDim(*builder, loc, dim).to(type());
}

/// The name of the op that converts between two different types.
static StringRef conversion(ElementType from, ElementType to) {
  bool grows = to.bits() > from.bits();
  if (from.isFloat() && to.isFloat())
    return grows ? arith::ExtFOp::getOperationName()
                 : arith::TruncFOp::getOperationName();
  if (from.isFloat())
    return to.isUnsigned ? arith::FPToUIOp::getOperationName()
                         : arith::FPToSIOp::getOperationName();
  if (to.isFloat())
    return from.isUnsigned ? arith::UIToFPOp::getOperationName()
                           : arith::SIToFPOp::getOperationName();
  if (!grows)
    return arith::TruncIOp::getOperationName();
  return from.isUnsigned ? arith::ExtUIOp::getOperationName()
                         : arith::ExtSIOp::getOperationName();
}

Scalar Scalar::to(ElementType target) const {
  ElementType source = type();
  if (source.type == target.type)
    return reinterpret(target);
  if (target.isBool())
    return *this != 0.0;
  // float16 and bfloat16 meet in float32.
  if (source.isFloat() && target.isFloat() && source.bits() == target.bits())
    return to(source.widened()).to(target);
  // A float that a narrow integer cannot hold wraps, as it does in NumPy,
  // where a direct conversion would give LLVM's poison.
  if (source.isFloat() && !target.isFloat() && target.bits() < 32)
    return to({builder->getI32Type()}).to(target);
  Operation *op =
      builder->create(loc, builder->getStringAttr(conversion(source, target)),
                      result, target.type);
  return {*builder, loc, op->getResult(0), target.isUnsigned};
}

Scalar Scalar::reinterpret(ElementType target) const {
  Value bits = result;
  if (target.type != result.getType())
    bits = arith::BitcastOp::create(*builder, loc, target.type, result);
  return {*builder, loc, bits, target.isUnsigned};
}

Scalar Scalar::operator-() const {
  return type().isFloat() ? apply<arith::NegFOp>() : 0.0 - *this;
}

Scalar Scalar::operator+(const Operand &rhs) const {
  return type().isFloat() ? apply<arith::AddFOp>(like(rhs))
                          : apply<arith::AddIOp>(like(rhs));
}

Scalar Scalar::operator-(const Operand &rhs) const {
  return type().isFloat() ? apply<arith::SubFOp>(like(rhs))
                          : apply<arith::SubIOp>(like(rhs));
}

Scalar Scalar::operator*(const Operand &rhs) const {
  return type().isFloat() ? apply<arith::MulFOp>(like(rhs))
                          : apply<arith::MulIOp>(like(rhs));
}

/// Whether the hardware may trap on an integer divisor: on 0, and on -1 with
/// the lowest dividend.
static Scalar mayTrap(Scalar divisor) {
  Scalar isZero = divisor == 0.0;
  return divisor.type().isUnsigned ? isZero : isZero | (divisor == -1.0);
}

Scalar Scalar::operator/(const Operand &rhs) const {
  Scalar divisor = like(rhs);
  if (type().isFloat())
    return apply<arith::DivFOp>(divisor);
  Scalar traps = mayTrap(divisor);
  Scalar safe = select(traps, like(1.0), divisor);
  Scalar quotient =
      isUnsigned ? apply<arith::DivUIOp>(safe) : apply<arith::DivSIOp>(safe);
  return select(traps, *this * divisor, quotient);
}

Scalar Scalar::operator%(const Operand &rhs) const {
  Scalar divisor = like(rhs);
  if (type().isFloat())
    return apply<arith::RemFOp>(divisor);
  Scalar safe = select(mayTrap(divisor), like(1.0), divisor);
  return isUnsigned ? apply<arith::RemUIOp>(safe) : apply<arith::RemSIOp>(safe);
}

template <auto Float, auto Signed, auto Unsigned>
Scalar Scalar::compare(const Operand &rhs) const {
  Value other = like(rhs).value(), holds;
  if (type().isFloat())
    holds = arith::CmpFOp::create(*builder, loc, Float, result, other);
  else
    holds = arith::CmpIOp::create(*builder, loc, isUnsigned ? Unsigned : Signed,
                                  result, other);
  return {*builder, loc, holds, /*isUnsigned=*/true};
}

Scalar Scalar::operator==(const Operand &rhs) const {
  return compare<FloatPredicate::OEQ, IntPredicate::eq, IntPredicate::eq>(rhs);
}

Scalar Scalar::operator!=(const Operand &rhs) const {
  return compare<FloatPredicate::UNE, IntPredicate::ne, IntPredicate::ne>(rhs);
}

Scalar Scalar::operator<(const Operand &rhs) const {
  return compare<FloatPredicate::OLT, IntPredicate::slt, IntPredicate::ult>(
      rhs);
}

Scalar Scalar::operator<=(const Operand &rhs) const {
  return compare<FloatPredicate::OLE, IntPredicate::sle, IntPredicate::ule>(
      rhs);
}

Scalar Scalar::operator>(const Operand &rhs) const {
  return compare<FloatPredicate::OGT, IntPredicate::sgt, IntPredicate::ugt>(
      rhs);
}

Scalar Scalar::operator>=(const Operand &rhs) const {
  return compare<FloatPredicate::OGE, IntPredicate::sge, IntPredicate::uge>(
      rhs);
}

Scalar Scalar::operator~() const { return *this ^ like(-1.0); }
Scalar Scalar::operator&(Scalar rhs) const { return apply<arith::AndIOp>(rhs); }
Scalar Scalar::operator|(Scalar rhs) const { return apply<arith::OrIOp>(rhs); }
Scalar Scalar::operator^(Scalar rhs) const { return apply<arith::XOrIOp>(rhs); }

Scalar select(Scalar condition, Scalar chosen, Scalar otherwise) {
  return condition.apply<arith::SelectOp>(chosen, otherwise)
      .reinterpret(chosen.type());
}

Scalar atLeast(Scalar x, const Scalar::Operand &bound) {
  Scalar lowest = x.like(bound);
  return select(x < lowest, lowest, x);
}

Scalar atMost(Scalar x, const Scalar::Operand &bound) {
  Scalar highest = x.like(bound);
  return select(x > highest, highest, x);
}

Scalar abs(Scalar x) {
  if (x.type().isFloat())
    return x.apply<math::AbsFOp>();
  return x.type().isUnsigned ? x : select(x < 0.0, -x, x);
}

Scalar exp(Scalar x) { return x.apply<math::ExpOp>(); }
Scalar log(Scalar x) { return x.apply<math::LogOp>(); }
Scalar sqrt(Scalar x) { return x.apply<math::SqrtOp>(); }
Scalar tanh(Scalar x) { return x.apply<math::TanhOp>(); }

Scalar pow(Scalar x, double exponent) {
  constexpr double kLargestUnrolled = 8;
  if (exponent == 0.5)
    return sqrt(x);
  if (exponent != std::trunc(exponent) || std::abs(exponent) > kLargestUnrolled)
    return x.apply<math::PowFOp>(x.like(exponent));
  if (exponent == 0)
    return x.like(1.0);
  auto count = static_cast<unsigned>(std::abs(exponent));
  Scalar product = x;
  for (unsigned bit = std::bit_floor(count) >> 1; bit; bit >>= 1) {
    product = product * product;
    if (count & bit)
      product = product * x;
  }
  return exponent < 0 ? 1 / product : product;
}

} // namespace ingot::importer
