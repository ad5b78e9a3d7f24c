// The functions whose results have no rounding error. LLVM's own remainder on a
// GPU is x - trunc(x / y) * y, which is wrong once the quotient is large.

#include "Functions.h"

using namespace mlir;

namespace ingot::expansion {

Expr round(Expr x) {
  Expr whole = trunc(x);
  return select(abs(x - whole) >= 0.5, whole + copySign(x.like(1), x), whole);
}

/// The integers m and e, where the positive x is m * 2^e.
static std::pair<Expr, Expr> decompose(Expr x) {
  Format format = x.format();
  Expr bits = x.asInteger();
  // A subnormal has the exponent of the smallest normal, without a leading 1.
  Expr field = atLeast(bits >> format.fractionBits, 1);
  return {bits - ((field - 1) << format.fractionBits),
          field - (format.bias + format.fractionBits)};
}

/// Long division of the significands, by as many bits at a time as a word has
/// to spare. It takes one step unless the quotient is over 2^8.
Expr fmod(Expr x, Expr y) {
  enum { Remainder, Gap };
  Expr dividend = abs(x), divisor = abs(y);
  Expr isDefined = (dividend < kInfinity) & (divisor > 0);
  Expr isNeeded = isDefined & (dividend >= divisor);
  auto [top, topExponent] = decompose(select(isNeeded, dividend, 1));
  auto [bottom, exponent] = decompose(select(isNeeded, divisor, 1));

  auto step = [&](const Exprs &now) -> Exprs {
    Expr bits = atMost(now[Gap], x.width() - x.format().precision());
    return {(now[Remainder] << bits).apply<arith::RemUIOp>(bottom),
            now[Gap] - bits};
  };
  Exprs last = repeatWhile(
      step({top, topExponent - exponent}),
      [](const Exprs &now) { return now[Gap] > 0; }, step);

  Expr result = copySign(scale(last[Remainder].toFloat(), exponent), x);
  return select(isNeeded, result, select(isDefined, x, kNaN));
}

/// No step makes a subnormal f32, which a CPU would flush.
Expr widenHalf(Expr x) {
  constexpr int kSign = 0x8000, kSmallestNormal = 0x400, kInfinite = 0x7c00;
  constexpr int kRebias = (127 - 15) << 23;
  Expr bits = x.asInteger().convert<arith::ExtUIOp>(x.builder().getI32Type());
  Expr magnitude = bits & (kSign - 1);
  Expr normal = (magnitude << 13) + kRebias;
  Expr subnormal = (magnitude.toFloat() * 0x1p-24).asInteger();
  Expr result = select(magnitude < kInfinite, normal, normal + kRebias);
  result = select(magnitude < kSmallestNormal, subnormal, result);
  return (result | (bits & kSign) << 16).asFloat();
}

} // namespace ingot::expansion
