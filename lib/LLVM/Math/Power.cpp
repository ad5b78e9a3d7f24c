// Powers and roots.
//
//   |x|^y = exp(y log |x|)     the argument of exp is in twice the precision
//   |x|^0.75 = √|x| * √√|x|    and likewise for other small constants

#include "Functions.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;

namespace ingot::expansion {

/// Whether a few products and square roots give the power to within a few ulp.
static bool isSimple(double y) {
  return std::abs(y) <= 2 && y * 4 == std::trunc(y * 4);
}

static Expr simplePower(Expr base, double y) {
  // A reciprocal comes first or last, so that it overflows only if it must.
  if (y <= -1)
    return simplePower(1 / base, -y);
  if (y < 0)
    return 1 / simplePower(base, -y);
  if (y == 0)
    return base.like(1);
  return y < 1 ? simplePower(sqrt(base), 2 * y)
               : simplePower(base, y - 1) * base;
}

/// |x|^y.
static Expr magnitude(Expr x, Expr y) {
  Expr base = abs(x);
  if (std::optional<double> known = y.constant(); known && isSimple(*known))
    return simplePower(base, *known);
  return select((base == 1) | (y == 0), 1, preciseExp(preciseLog(base) * y));
}

Expr pow(Expr x, Expr y) {
  Expr result = magnitude(x, y);
  Expr isNegative = (x < 0) & (x > -kInfinity);
  if (std::optional<double> known = y.constant()) {
    if (std::trunc(*known) != *known)
      return select(isNegative, kNaN, result);
    return std::abs(std::fmod(*known, 2)) == 1 ? copySign(result, x) : result;
  }
  Expr half = y * 0.5;
  result = select(trunc(half) != half, copySign(result, x), result);
  return select(trunc(y) == y, result, select(isNegative, kNaN, abs(result)));
}

Expr fpowi(Expr x, Expr n) {
  // f32 would round a large exponent.
  Type type = getElementTypeOrSelf(x.value()), f64 = x.builder().getF64Type();
  Expr wide = type == f64 ? x : x.convert<arith::ExtFOp>(f64);
  Expr y = {x.builder(), x.builder().createOrFold<arith::SIToFPOp>(
                             wide.value().getType(), n.value())};
  Expr result = magnitude(wide, y);
  if (type != f64)
    result = result.convert<arith::TruncFOp>(type);
  return select((n & 1) != 0, copySign(result, x), result);
}

Expr ipowi(Expr x, Expr n) {
  enum { Product, Square, Bits };
  // A negative power is 0 unless x is 1 or -1, where only its parity matters.
  Expr isNegative = n < 0;
  Exprs last = repeatWhile(
      {x.like(1), x, select(isNegative, n & 1, n)},
      [](const Exprs &now) { return now[Bits] != 0; },
      [](const Exprs &now) -> Exprs {
        return {now[Product] * select((now[Bits] & 1) != 0, now[Square], 1),
                now[Square] * now[Square], now[Bits] >> 1};
      });
  return select(isNegative & (x != 1) & (x != -1), 0, last[Product]);
}

Expr rsqrt(Expr x) { return 1 / sqrt(x); }

Expr cbrt(Expr x) {
  Expr size = abs(x);
  Expr guess = exp(log(size) * (1.0 / 3));
  // One step of Newton's method.
  Expr root = fma(size / (guess * guess) - guess, 1.0 / 3, guess);
  return select((size > 0) & (size < kInfinity), copySign(root, x), x);
}

} // namespace ingot::expansion
