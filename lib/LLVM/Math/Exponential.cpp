// The exponentials, and the hyperbolic functions that are sums of them.
//
//   exp(x) = 2^n * exp(r)     n is the integer nearest to x / ln 2

#include "Coefficients.h"
#include "Functions.h"

#include <cmath>
#include <numbers>

using namespace mlir;
using std::numbers::ln2;
using std::numbers::log2e;

namespace ingot::expansion {

namespace {
/// The number 2^n * (1 + excess).
struct Exponential {
  /// 2^n * exp(r), for |r| <= ln 2 / 2.
  Exponential(Expr n, Expr r) : n(n), excess(fma(r * r, kExp(r), r)) {}

  Expr value() const { return scale(excess + 1, n); }
  Expr half() const { return scale(excess + 1, n - 1); }

  /// 2^(n - 1) must be a normal float.
  Expr minusOne() const {
    Expr power = powerOfTwo(n - 1);
    return fma(power, excess, power - 0.5) * 2;
  }

  Expr n, excess;
};
} // namespace

/// 2 to this power has overflowed, and its reciprocal has vanished.
static int exponentLimit(Expr x) {
  return x.format().bias + x.format().precision() + 2;
}

static Exponential exponential(Expr x, std::optional<Expr> low = std::nullopt) {
  Whole n = nearest(x, log2e);
  // The first part is short enough for its product to be exact.
  auto parts = split(kLn2, x.format().precision() - 12, 2);
  Expr head = fma(n.real, -parts[0], x);
  if (low)
    return {n.integer, head + fma(n.real, -parts[1], *low)};
  return {n.integer, fma(n.real, -parts[1], head)};
}

static Expr within(Expr x, double limit) {
  return atMost(atLeast(x, -limit), limit);
}

/// Softmax and sigmoid spend their time here, so this gives up subnormal
/// results and two bits for speed. The power is built as 2^(n - 1), so that it
/// is finite wherever the result is. The coefficients minimise the largest
/// relative error (Lawson's iteration).
static Expr quickExp(Expr x) {
  // A sigmoid's negation goes into the constants, and `r` is then negated too.
  auto negation = x.value().getDefiningOp<arith::NegFOp>();
  if (negation)
    x = {x.builder(), negation.getOperand()};
  double sign = negation ? -1 : 1;

  // The result is 0 at the lower limit, and infinite at the upper one.
  constexpr double lowest = -87.3, highest = 89;
  x = atLeast(x, negation ? -highest : lowest);
  x = atMost(x, negation ? -lowest : highest);

  // This sum rounds to an integer, whose low bits are n - 1 with f32's bias.
  constexpr double magic = 0x1.8p23 + 126;
  Expr rounded = fma(x, sign * log2e, magic);
  Expr n = rounded - magic;

  // Without a fused multiply-add, ln 2 needs a first part with exact products.
  Expr r = x;
  for (double part : split(kLn2, 9, x.builder().hasFma ? 1 : 2))
    r = fma(n, -sign * part, r);

  SmallVector<double> coefficients = {1,           0.999999702,  0.499991477,
                                      0.166676372, 0.0418980233, 0.00829029735};
  for (auto [power, coefficient] : llvm::enumerate(coefficients))
    coefficient *= power % 2 ? 2 * sign : 2;
  Expr twice = polynomial(r, coefficients);
  return twice * (rounded.asInteger() << x.format().fractionBits).asFloat();
}

Expr exp(Expr x) {
  if (x.format().isSingle())
    return quickExp(x);
  return exponential(within(x, exponentLimit(x) * ln2)).value();
}

Expr preciseExp(const DoubleWord &x) {
  double limit = exponentLimit(x.high) * ln2;
  Expr low = select(abs(x.high) < limit, x.low, 0);
  return exponential(within(x.high, limit), low).value();
}

Expr exp2(Expr x) {
  x = within(x, exponentLimit(x));
  Whole n = nearest(x, 1);
  return Exponential(n.integer, (x - n.real) * ln2).value();
}

/// Whether x² is lost beside x.
static Expr isTiny(Expr x) {
  return abs(x) < std::ldexp(1, -x.format().precision());
}

Expr expm1(Expr x) {
  Format format = x.format();
  // The result is -1 at the lower limit, and infinite at the upper one.
  Expr bounded = atMost(atLeast(x, -(format.precision() + 2) * ln2),
                        (format.bias + 1.25) * ln2);
  return select(isTiny(x), x, exponential(bounded).minusOne());
}

Expr sinh(Expr x) {
  Expr size = abs(x);
  Exponential e = exponential(atMost(size, exponentLimit(x) * ln2));
  // exp(x) - exp(-x), written so that nothing cancels.
  Expr t = e.minusOne();
  Expr difference = t + t / (t + 1);
  Expr result =
      select(size < x.format().precision(), difference * 0.5, e.half());
  return select(isTiny(x), x, copySign(result, x));
}

Expr cosh(Expr x) {
  Expr half = exponential(atMost(abs(x), exponentLimit(x) * ln2)).half();
  return half + 0.25 / half;
}

} // namespace ingot::expansion
