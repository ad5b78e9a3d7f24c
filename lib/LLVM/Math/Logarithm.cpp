// The logarithms, and the inverse hyperbolic functions, which are logarithms.
//
//   log(2^n * (1 + f)) = n ln 2 + 2 atanh(s)     s = f / (2 + f)

#include "Coefficients.h"
#include "Functions.h"

#include <cmath>
#include <numbers>

namespace ingot::expansion {

/// n and f, where x = 2^n * (1 + f) and √½ <= 1 + f < √2.
static std::pair<Expr, Expr> decompose(Expr x) {
  Format format = x.format();
  Expr isSubnormal = x < std::ldexp(1, 1 - format.bias);
  Expr bits =
      select(isSubnormal, x * std::ldexp(1, format.precision()), x).asInteger();
  // The exponent steps at √2 if the bits are counted from those of √½.
  Expr n = (bits - x.like(std::numbers::sqrt2 / 2).asInteger())
               .apply<mlir::arith::ShRSIOp>(format.fractionBits);
  Expr f = (bits - (n << format.fractionBits)).asFloat() - 1;
  return {select(isSubnormal, n - format.precision(), n).toFloat(), f};
}

/// `result` where x is positive and finite, and else the logarithm of x.
static Expr unlessSpecial(Expr x, Expr result) {
  result = select(x < kInfinity, result, x);
  return select(x == 0, -kInfinity, select(x < 0, kNaN, result));
}

/// n ln 2, with an exact first part.
static DoubleWord timesLn2(Expr n) {
  auto parts = split(kLn2, n.format().precision() - 12, 2);
  return {n * parts[0], n * parts[1]};
}

/// log(x) + extra, where `extra` is as small as a rounding error.
static Expr logPlus(Expr x, std::optional<Expr> extra) {
  auto [n, f] = decompose(x);
  Expr s = f / (f + 2);
  Expr square = s * s;
  // 2s = f - sf, so the largest term is the exact f.
  Expr series = square * fma(square, kLog(square), 2.0 / 3);
  auto [high, low] = timesLn2(n);
  Expr rest = fma(s, series - f, extra ? low + *extra : low);
  return unlessSpecial(x, high + (f + rest));
}

Expr log(Expr x) { return logPlus(x, std::nullopt); }

Expr log1p(Expr x) {
  Expr sum = x + 1;
  Expr lost = x - (sum - 1);
  return select(sum == 1, x, logPlus(sum, lost / sum));
}

/// For a positive and finite x.
static DoubleWord finiteLog(Expr x) {
  auto [n, f] = decompose(x);
  DoubleWord s = f / exactSum(x.like(2), f);
  DoubleWord square = s * s;
  DoubleWord series =
      DoubleWord::of(kTwoThirds, x) + square.high * kLog(square.high);
  DoubleWord twice = {s.high * 2, s.low * 2};
  DoubleWord sum = timesLn2(n) + (twice + square * s * series);
  return exactSum(sum.high, sum.low);
}

DoubleWord preciseLog(Expr x) {
  auto [high, low] = finiteLog(x);
  return {unlessSpecial(x, high), low};
}

/// Rounds only once, so that a power of the base gives a whole number.
static Expr scaledLog(Expr x, const Constant &factor) {
  return unlessSpecial(x, (finiteLog(x) * DoubleWord::of(factor, x)).rounded());
}

Expr log2(Expr x) { return scaledLog(x, kLog2E); }
Expr log10(Expr x) { return scaledLog(x, kLog10E); }

/// log(1 + excess), where 1 + excess tends to 2x and may overflow before it.
static Expr logOfAboutTwice(Expr x, Expr excess) {
  Expr isLarge = x > std::ldexp(1, x.format().precision());
  Expr result = log1p(select(isLarge, x, excess));
  return select(isLarge, result + std::numbers::ln2, result);
}

Expr asinh(Expr x) {
  Expr size = abs(x), square = x * x;
  Expr excess = size + square / (1 + sqrt(square + 1));
  return copySign(logOfAboutTwice(size, excess), x);
}

Expr acosh(Expr x) {
  Expr t = x - 1;
  return select(x < 1, kNaN, logOfAboutTwice(x, t + sqrt(fma(t, t, t + t))));
}

Expr atanh(Expr x) {
  Expr size = abs(x);
  return copySign(log1p((size + size) / (1 - size)) * 0.5, x);
}

} // namespace ingot::expansion
