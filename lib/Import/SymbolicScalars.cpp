// Scalar arithmetic on Dims. Nothing is guessed: a comparison that cannot be
// decided is itself a Dim, which is 0 or 1.

#include "SymbolicValues.h"
#include "ingot/Import/TensorBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>
#include <numeric>

using namespace mlir;

namespace ingot::importer {

/// Fractions stay this small, so that float32 would have computed them too.
constexpr int64_t kLargestDenominator = 1024;

bool isTractable(Dim value) {
  // A product of two such stays within the limit.
  constexpr int64_t kMostTerms = 64;
  static_assert(kMostTerms * kMostTerms <= limits::kExpression);
  return std::ssize(value.terms()) <= kMostTerms &&
         limits::countFactors(value) <= limits::kExpression / 4 &&
         limits::largestCoefficient(value) <= limits::kSteps;
}

static Symbolic fraction(Dim numerator, int64_t denominator) {
  if (!isTractable(numerator))
    return {};
  int64_t common = std::gcd(denominator, numerator.constant());
  for (const Dim::Term &term : numerator.terms())
    common = std::gcd(common, term.coefficient);
  if (denominator / common > kLargestDenominator)
    return {};
  return {{}, numerator.exactDiv(common), denominator / common};
}

Symbolic Symbolic::of(TypedAttr constant) {
  if (auto integer = dyn_cast<IntegerAttr>(constant)) {
    APInt bits = integer.getValue();
    return {constant, bits.getBitWidth() == 1 ? int64_t(bits.getZExtValue())
                                              : bits.getSExtValue()};
  }
  double scaled =
      cast<FloatAttr>(constant).getValueAsDouble() * kLargestDenominator;
  Symbolic result;
  if (scaled == std::trunc(scaled) && std::abs(scaled) <= INT32_MAX)
    result = fraction(static_cast<int64_t>(scaled), kLargestDenominator);
  result.constant = constant;
  return result;
}

Symbolic Symbolic::of(Dim value, Type type) {
  if (!value.isStatic())
    return {{}, value};
  unsigned bits = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  return of(IntegerAttr::get(type, APInt(bits, value.getStatic(),
                                         /*isSigned=*/true,
                                         /*implicitTrunc=*/true)));
}

/// 1 where `x >= y`, and otherwise 0.
static Dim isAtLeast(Dim x, Dim y, TensorBuilder &b) {
  if (isHuge(x) || isHuge(y))
    return isHuge(x) ? x.getStatic() > 0 : y.getStatic() < 0;
  if (b.shows(x - y) || b.shows(y - x - 1))
    return b.shows(x - y);
  return b.max(0, b.min(1, x - y + 1));
}

static std::optional<Dim> compare(arith::CmpIPredicate predicate, Dim x, Dim y,
                                  TensorBuilder &b) {
  using enum arith::CmpIPredicate;
  Dim above = isAtLeast(x, y, b), below = isAtLeast(y, x, b);
  switch (predicate) {
  case eq:
    return above * below;
  case ne:
    return 1 - above * below;
  case sge:
    return above;
  case sle:
    return below;
  case slt:
    return 1 - above;
  case sgt:
    return 1 - below;
  default:
    return std::nullopt;
  }
}

/// Rounds towards zero. `divisor` is positive.
static Dim truncatedQuotient(Dim x, int64_t divisor, TensorBuilder &b) {
  if (std::optional<Dim> exact = x.exactDiv(divisor))
    return *exact;
  return b.max(x, 0).floorDiv(divisor) - b.max(x * -1, 0).floorDiv(divisor);
}

static Dim choose(Dim condition, Dim x, Dim y, TensorBuilder &b) {
  Dim above = isAtLeast(x, y, b), below = isAtLeast(y, x, b);
  if (condition == above || condition == 1 - below)
    return b.max(x, y);
  if (condition == below || condition == 1 - above)
    return b.min(x, y);
  return y + condition * (x - y);
}

static std::optional<Dim> evaluateLogic(Operation *op, Dim x, Dim y) {
  if (isa<arith::AndIOp>(op))
    return x * y;
  if (isa<arith::OrIOp>(op))
    return x + y - x * y;
  if (isa<arith::XOrIOp>(op))
    return x + y - 2 * x * y;
  return std::nullopt;
}

static std::optional<Dim> evaluateInteger(Operation *op, ArrayRef<Dim> in,
                                          TensorBuilder &b) {
  Dim x = in.front(), y = in.back();
  Type from = op->getOperand(0).getType(), to = op->getResult(0).getType();
  if (auto comparison = dyn_cast<arith::CmpIOp>(op))
    return compare(comparison.getPredicate(), x, y, b);
  if (isa<arith::MinSIOp, arith::MaxSIOp>(op) && (isHuge(x) || isHuge(y)))
    return (isAtLeast(x, y, b) == 1) == isa<arith::MaxSIOp>(op) ? x : y;
  if (llvm::any_of(in, isHuge))
    return std::nullopt;
  if (isa<arith::SelectOp>(op))
    return choose(x, in[1], y, b);
  if (to.isInteger(1))
    return evaluateLogic(op, x, y);
  // An extent would wrap in a narrower type.
  if (to.isInteger() && to.getIntOrFloatBitWidth() < 32)
    return std::nullopt;
  if (isa<arith::ExtSIOp, arith::TruncIOp, arith::IndexCastOp>(op) ||
      (isa<arith::ExtUIOp>(op) && from.isInteger(1)))
    return x;
  if (isa<arith::AddIOp>(op))
    return x + y;
  if (isa<arith::SubIOp>(op))
    return x - y;
  if (isa<arith::MulIOp>(op))
    return x * y;
  if (isa<arith::MinSIOp>(op))
    return b.min(x, y);
  if (isa<arith::MaxSIOp>(op))
    return b.max(x, y);
  if (!isa<arith::DivSIOp, arith::RemSIOp>(op) || !y.isStatic() || y == 0)
    return std::nullopt;
  Dim quotient = truncatedQuotient(x, std::abs(y.getStatic()), b) *
                 (y.getStatic() < 0 ? -1 : 1);
  return isa<arith::DivSIOp>(op) ? quotient : x - quotient * y;
}

/// Exporters scale extents in floats, and round them back.
static Symbolic evaluateFloat(Operation *op, ArrayRef<Symbolic> in,
                              TensorBuilder &b) {
  Dim x = *in.front().numerator, y = *in.back().numerator;
  int64_t p = in.front().denominator, q = in.back().denominator;
  Type to = op->getResult(0).getType();
  if (to.getIntOrFloatBitWidth() < 32 || isHuge(x) || isHuge(y))
    return {};
  if (isa<arith::FPToSIOp>(op))
    return Symbolic::of(truncatedQuotient(x, p, b), to);
  if (isa<arith::SIToFPOp, arith::ExtFOp, arith::TruncFOp>(op))
    return fraction(x, p);
  if (isa<math::FloorOp>(op))
    return fraction(x.floorDiv(p), 1);
  if (isa<math::CeilOp>(op))
    return fraction(x.ceilDiv(p), 1);
  if (isa<arith::AddFOp>(op))
    return fraction(x * q + y * p, p * q);
  if (isa<arith::SubFOp>(op))
    return fraction(x * q - y * p, p * q);
  if (isa<arith::MulFOp>(op))
    return fraction(x * y, p * q);
  if (isa<arith::DivFOp>(op) && y.isStatic() && y.getStatic() > 0)
    return fraction(x * q, p * y.getStatic());
  return {};
}

static Symbolic fold(Operation *op, ArrayRef<Symbolic> operands) {
  auto constants = llvm::map_to_vector(
      operands, [](const Symbolic &x) -> Attribute { return x.constant; });
  // A folder may rewrite its op, and this one serves the other elements too.
  OwningOpRef<Operation *> copy = op->clone();
  SmallVector<OpFoldResult, 1> results;
  if (failed(copy->fold(constants, results)) || results.empty())
    return {};
  if (auto value = dyn_cast<Value>(results.front())) {
    for (auto [operand, known] : llvm::zip(op->getOperands(), operands))
      if (operand == value)
        return known;
    return {};
  }
  auto constant = cast<Attribute>(results.front());
  return isa<IntegerAttr, FloatAttr>(constant)
             ? Symbolic::of(cast<TypedAttr>(constant))
             : Symbolic();
}

Symbolic evaluateScalar(Operation *op, ArrayRef<Symbolic> operands,
                        TensorBuilder &b) {
  Type type = op->getResult(0).getType();
  if (auto dim = dyn_cast<DimOp>(op))
    return Symbolic::of(dim.getValue(), type);
  if (llvm::all_of(operands, [](const Symbolic &x) { return x.constant; }))
    return fold(op, operands);
  if (isa<arith::SelectOp>(op) && operands[0].constant)
    return operands[operands[0].numerator == 1 ? 1 : 2];
  if (!llvm::all_of(operands, [](const Symbolic &x) { return x.numerator; }))
    return {};
  if (llvm::any_of(operands, [](const Symbolic &x) {
        return !x.numerator->isStatic() && !isTractable(*x.numerator);
      }))
    return {};
  if (isa<FloatType>(type) || isa<FloatType>(op->getOperand(0).getType()))
    return evaluateFloat(op, operands, b);
  auto in = llvm::map_to_vector(operands,
                                [](const Symbolic &x) { return *x.numerator; });
  std::optional<Dim> result = evaluateInteger(op, in, b);
  // A huge constant is an operand that was chosen, and so is exact.
  bool isExact =
      result && (isTractable(*result) || llvm::is_contained(in, *result));
  return isExact ? Symbolic::of(*result, type) : Symbolic();
}

} // namespace ingot::importer
