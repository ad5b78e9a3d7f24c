#include "Expr.h"

#include "ingot/Target/Target.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;

namespace ingot::expansion {

SmallVector<double> split(Constant constant, int bits, int count) {
  SmallVector<double> parts;
  while (--count) {
    int shift = bits - 1 - std::ilogb(constant[0]);
    parts.push_back(
        std::ldexp(std::round(std::ldexp(constant[0], shift)), -shift));
    constant[0] -= parts.back();
    // Each term takes from the next what it now has room for.
    for (int i : {0, 1}) {
      double sum = constant[i] + constant[i + 1];
      constant[i + 1] -= sum - constant[i];
      constant[i] = sum;
    }
  }
  parts.push_back(constant[0]);
  return parts;
}

Builder::Builder(Operation *op, OpBuilder &builder)
    : ImplicitLocOpBuilder(op->getLoc(), builder),
      hasFma(Target::of(op).hasFma || Target::of(op).gpu) {}

bool Expr::isFloat() const { return isa<FloatType>(getElementTypeOrSelf(ir)); }

int Expr::width() const {
  return static_cast<int>(getElementTypeOrSelf(ir).getIntOrFloatBitWidth());
}

Format Expr::format() const {
  return width() == 32 ? Format{32, 23, 127} : Format{64, 52, 1023};
}

Type Expr::withElement(Type element) const {
  auto vector = dyn_cast<VectorType>(ir.getType());
  return vector ? vector.clone(element) : element;
}

Expr Expr::splat(TypedAttr element) const {
  if (auto vector = dyn_cast<VectorType>(ir.getType()))
    element = DenseElementsAttr::get(vector, element);
  return {*owner, arith::ConstantOp::create(*owner, element)};
}

Expr Expr::like(Expr other) const {
  if (!other.isLiteral())
    return other;
  if (!isFloat())
    return likeBits(static_cast<int64_t>(other.literal));
  return splat(owner->getFloatAttr(getElementTypeOrSelf(ir), other.literal));
}

Expr Expr::likeBits(uint64_t bits) const {
  return splat(owner->getIntegerAttr(getElementTypeOrSelf(ir),
                                     APInt(64, bits).sextOrTrunc(width())));
}

std::optional<double> Expr::constant() const {
  Value source = ir;
  while (isa_and_present<vector::BroadcastOp, arith::ExtFOp>(
      source.getDefiningOp()))
    source = source.getDefiningOp()->getOperand(0);
  APFloat known(0.0);
  if (!matchPattern(source, m_ConstantFloat(&known)))
    return std::nullopt;
  return known.convertToDouble();
}

static Type floatOfWidth(Expr x) {
  return x.format().isSingle() ? x.builder().getF32Type()
                               : x.builder().getF64Type();
}

Expr Expr::asInteger() const {
  return convert<arith::BitcastOp>(owner->getIntegerType(width()));
}
Expr Expr::asFloat() const {
  return convert<arith::BitcastOp>(floatOfWidth(*this));
}
Expr Expr::toFloat() const {
  return convert<arith::SIToFPOp>(floatOfWidth(*this));
}

/// `a`, with the type of `b` if it has none.
static Expr typed(Expr a, Expr b) { return a.isLiteral() ? b.like(a) : a; }

template <typename FloatOp, typename IntegerOp>
static Expr arithmetic(Expr a, Expr b) {
  a = typed(a, b);
  return a.isFloat() ? a.apply<FloatOp>(b) : a.apply<IntegerOp>(b);
}

Expr operator+(Expr a, Expr b) {
  return arithmetic<arith::AddFOp, arith::AddIOp>(a, b);
}
Expr operator-(Expr a, Expr b) {
  return arithmetic<arith::SubFOp, arith::SubIOp>(a, b);
}
Expr operator*(Expr a, Expr b) {
  return arithmetic<arith::MulFOp, arith::MulIOp>(a, b);
}
Expr operator/(Expr a, Expr b) { return typed(a, b).apply<arith::DivFOp>(b); }
Expr operator-(Expr x) { return x.apply<arith::NegFOp>(); }

Expr operator&(Expr a, Expr b) { return a.apply<arith::AndIOp>(b); }
Expr operator|(Expr a, Expr b) { return a.apply<arith::OrIOp>(b); }
Expr operator^(Expr a, Expr b) { return a.apply<arith::XOrIOp>(b); }
Expr operator<<(Expr a, Expr b) { return a.apply<arith::ShLIOp>(b); }
Expr operator>>(Expr a, Expr b) { return a.apply<arith::ShRUIOp>(b); }

using OnFloats = arith::CmpFPredicate;
using OnIntegers = arith::CmpIPredicate;

static Expr compare(Expr a, Expr b, OnFloats onFloats, OnIntegers onIntegers) {
  Builder &builder = a.builder();
  Value left = a.value(), right = a.like(b).value();
  if (a.isFloat())
    return {builder, arith::CmpFOp::create(builder, onFloats, left, right)};
  return {builder, arith::CmpIOp::create(builder, onIntegers, left, right)};
}

Expr operator==(Expr a, Expr b) {
  return compare(a, b, OnFloats::OEQ, OnIntegers::eq);
}
Expr operator!=(Expr a, Expr b) {
  return compare(a, b, OnFloats::UNE, OnIntegers::ne);
}
Expr operator<(Expr a, Expr b) {
  return compare(a, b, OnFloats::OLT, OnIntegers::slt);
}
Expr operator<=(Expr a, Expr b) {
  return compare(a, b, OnFloats::OLE, OnIntegers::sle);
}
Expr operator>(Expr a, Expr b) {
  return compare(a, b, OnFloats::OGT, OnIntegers::sgt);
}
Expr operator>=(Expr a, Expr b) {
  return compare(a, b, OnFloats::OGE, OnIntegers::sge);
}

Expr select(Expr condition, Expr ifTrue, Expr ifFalse) {
  ifTrue = typed(ifTrue, ifFalse);
  return condition.apply<arith::SelectOp>(ifTrue, ifTrue.like(ifFalse));
}

Expr atMost(Expr x, double limit) {
  Expr bound = x.like(limit);
  return select(x > bound, bound, x);
}

Expr atLeast(Expr x, double limit) {
  Expr bound = x.like(limit);
  return select(x < bound, bound, x);
}

Expr fma(Expr a, Expr b, Expr c) { return a.apply<math::FmaOp>(b, c); }

Expr polynomial(Expr x, ArrayRef<double> coefficients) {
  Expr sum = x.like(coefficients.back());
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = fma(sum, x, coefficient);
  return sum;
}

Whole nearest(Expr x, double factor) {
  // Floats of this size are 1 apart, so the sum is rounded to a whole number,
  // and its low bits count.
  Expr magic = x.like(std::ldexp(1.5, x.format().fractionBits));
  Expr sum = fma(x, factor, magic);
  return {sum - magic, sum.asInteger() - magic.asInteger()};
}

Expr powerOfTwo(Expr n) {
  return ((n + n.format().bias) << n.format().fractionBits).asFloat();
}

Expr scale(Expr x, Expr n) {
  Expr half = n.apply<arith::ShRSIOp>(1);
  return x * powerOfTwo(half) * powerOfTwo(n - half);
}

static Value inAnyLane(Expr condition) {
  if (!isa<VectorType>(condition.value().getType()))
    return condition.value();
  return vector::ReductionOp::create(
      condition.builder(), vector::CombiningKind::OR, condition.value());
}

static SmallVector<Value> unwrap(const Exprs &exprs) {
  return llvm::map_to_vector(exprs, [](Expr x) { return x.value(); });
}

static Exprs wrap(Builder &b, ValueRange values) {
  return llvm::map_to_vector<4>(values, [&](Value x) { return Expr(b, x); });
}

Exprs selectRarely(Expr condition, function_ref<Exprs()> rare,
                   const Exprs &usual) {
  Builder &b = condition.builder();
  auto branch = scf::IfOp::create(
      b, inAnyLane(condition),
      [&](OpBuilder &, Location) {
        Exprs results = rare();
        for (auto [result, other] : llvm::zip_equal(results, usual))
          result = select(condition, result, other);
        scf::YieldOp::create(b, unwrap(results));
      },
      [&](OpBuilder &, Location) { scf::YieldOp::create(b, unwrap(usual)); });
  return wrap(b, branch.getResults());
}

Exprs repeatWhile(const Exprs &state,
                  function_ref<Expr(const Exprs &)> condition,
                  function_ref<Exprs(const Exprs &)> step) {
  Builder &b = state.front().builder();
  SmallVector<Value> initial = unwrap(state);
  auto loop = scf::WhileOp::create(
      b, TypeRange(ValueRange(initial)), initial,
      [&](OpBuilder &, Location, ValueRange now) {
        scf::ConditionOp::create(b, inAnyLane(condition(wrap(b, now))), now);
      },
      [&](OpBuilder &, Location, ValueRange now) {
        scf::YieldOp::create(b, unwrap(step(wrap(b, now))));
      });
  return wrap(b, loop.getResults());
}

} // namespace ingot::expansion
