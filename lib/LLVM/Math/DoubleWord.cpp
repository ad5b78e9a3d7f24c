#include "DoubleWord.h"

namespace ingot::expansion {

DoubleWord DoubleWord::of(const Constant &constant, Expr like) {
  auto parts = split(constant, like.format().precision(), 2);
  return {like.like(parts[0]), like.like(parts[1])};
}

DoubleWord exactSum(Expr large, Expr small) {
  Expr sum = large + small;
  return {sum, small - (sum - large)};
}

/// Two floats of half the bits, whose products are therefore exact.
static std::pair<Expr, Expr> halves(Expr x) {
  Expr bits = x.asInteger();
  int dropped = (x.format().precision() + 1) / 2;
  Expr upper = (bits & bits.likeBits(~uint64_t{0} << dropped)).asFloat();
  return {upper, x - upper};
}

DoubleWord exactProduct(Expr a, Expr b) {
  Expr product = a * b;
  if (a.builder().hasFma)
    return {product, fma(a, b, -product)};
  auto [a1, a0] = halves(a);
  auto [b1, b0] = halves(b);
  return {product, a1 * b1 - product + a1 * b0 + a0 * b1 + a0 * b0};
}

DoubleWord operator+(const DoubleWord &large, const DoubleWord &small) {
  auto [sum, error] = large + small.high;
  return {sum, error + small.low};
}

DoubleWord operator+(const DoubleWord &large, Expr small) {
  auto [sum, error] = exactSum(large.high, small);
  return {sum, error + large.low};
}

DoubleWord operator*(const DoubleWord &a, const DoubleWord &b) {
  auto [product, error] = a * b.high;
  return {product, fma(a.high, b.low, error)};
}

DoubleWord operator*(const DoubleWord &a, Expr b) {
  auto [product, error] = exactProduct(a.high, b);
  return {product, fma(a.low, b, error)};
}

DoubleWord operator/(Expr a, const DoubleWord &b) {
  Expr reciprocal = 1 / b.high;
  Expr quotient = a * reciprocal;
  DoubleWord back = b * quotient;
  return {quotient, (a - back.high - back.low) * reciprocal};
}

} // namespace ingot::expansion
