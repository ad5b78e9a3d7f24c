// Sine, cosine and tangent.
//
//   |x| = n π/2 + r     n chooses among ±sin(r) and ±cos(r); |r| <= π/4
//
// The remainder comes from subtracting π/2 in parts (Cody and Waite). Behind a
// branch, a large argument is instead multiplied by those bits of 2/π that
// matter at its exponent (Payne and Hanek).

#include "Coefficients.h"
#include "Functions.h"

#include <cmath>
#include <numbers>

using namespace mlir;

namespace ingot::expansion {

/// The words of 2/π that have the given width. Word 0 precedes the point.
static uint64_t twoOverPiWord(int index, int width) {
  if (index == 0)
    return 0;
  int first = (index - 1) * width;
  return kTwoOverPiBits[first / 64] << first % 64 >> (64 - width);
}

/// The three words of 2/π that start `offset` bits into word 0, for an offset
/// of at most `largest`. Selects stand in for a table, so lanes may differ.
static Exprs twoOverPiFrom(Expr offset, int largest) {
  int width = offset.width();
  Exprs words;
  for (int i = 0; i < 4; ++i)
    words.push_back(offset.likeBits(twoOverPiWord(i, width)));
  for (int start = 1; start <= largest / width; ++start) {
    Expr isReached = offset >= start * width;
    for (int i = 0; i < 4; ++i)
      words[i] =
          select(isReached, offset.likeBits(twoOverPiWord(start + i, width)),
                 words[i]);
  }
  // The second shift is in two steps, since one by the whole width is poison.
  Expr shift = offset & (width - 1);
  for (int i = 0; i < 3; ++i)
    words[i] = words[i] << shift | words[i + 1] >> 1 >> (width - 1 - shift);
  words.pop_back();
  return words;
}

/// The upper and the lower word of an unsigned product.
static std::pair<Expr, Expr> wideProduct(Expr a, Expr b) {
  Builder &builder = a.builder();
  auto product = arith::MulUIExtendedOp::create(builder, a.value(), b.value());
  return {{builder, product.getHigh()}, {builder, product.getLow()}};
}

/// n and r, for a large x that is positive and finite.
static Exprs reduceLarge(Expr x) {
  auto [width, fractionBits, bias] = x.format();
  Expr bits = x.asInteger();
  double leadingOne = std::ldexp(1, fractionBits);
  Expr significand = (bits & (leadingOne - 1)) | leadingOne;

  // Earlier bits of 2/π only add whole turns.
  int offset = width - 2 - bias - fractionBits;
  Exprs factor =
      twoOverPiFrom((bits >> fractionBits) + offset, 2 * bias + offset);

  // x * 2/π modulo 4, in two words, with two bits before the point.
  auto [upper, lower] = wideProduct(significand, factor[1]);
  Builder &b = x.builder();
  auto sum = arith::AddUIExtendedOp::create(
      b, lower.value(), wideProduct(significand, factor[2]).first.value());
  lower = {b, sum.getSum()};
  upper = upper + significand * factor[0];
  upper = select({b, sum.getOverflow()}, upper + 1, upper);

  Expr n = ((upper >> (width - 3)) + 1) >> 1;
  upper = upper - (n << (width - 2));

  // Half a word converts exactly.
  int half = width / 2;
  auto piece = [&](Expr integer, int index) {
    return integer.toFloat() * std::ldexp(4, -half * index);
  };
  double mask = std::ldexp(1, half) - 1;
  DoubleWord fraction = exactSum(piece(upper.apply<arith::ShRSIOp>(half), 1),
                                 piece(upper & mask, 2)) +
                        piece(lower >> half, 3) + piece(lower & mask, 4);
  return {n, (fraction * DoubleWord::of(kHalfPi, x)).rounded()};
}

namespace {
/// The n of |x|, and the sine and the cosine of its r.
struct Reduced {
  Expr n, sine, cosine;
};
} // namespace

static Reduced reduce(Expr x) {
  x = abs(x);
  // Without a fused multiply-add, n and each part have half of the bits.
  bool hasFma = x.builder().hasFma;
  int precision = x.format().precision();
  double limit = std::ldexp(1, hasFma ? precision * 2 / 3 : precision / 2);
  Whole n = nearest(x, 2 / std::numbers::pi);
  Expr r = x;
  for (double part :
       hasFma ? split(kHalfPi, precision, 3) : split(kHalfPi, precision / 2, 5))
    r = fma(n.real, -part, r);

  // An infinity has become NaN.
  Exprs reduced = selectRarely((x >= limit) & (x < kInfinity),
                               [&] { return reduceLarge(x); }, {n.integer, r});
  r = reduced[1];
  Expr square = r * r;
  return {reduced[0], fma(r * square, kSin(square), r),
          fma(square, fma(square, kCos(square), -0.5), 1)};
}

/// Negates x if the highest bit of the integer `sign` is set.
static Expr flip(Expr x, Expr sign) {
  Expr highest = sign.likeBits(uint64_t{1} << (x.width() - 1));
  return (x.asInteger() ^ (sign & highest)).asFloat();
}

/// sin(n π/2 + r).
static Expr sineAt(Expr n, const Reduced &angle) {
  return flip(select((n & 1) == 0, angle.sine, angle.cosine),
              n << (n.width() - 2));
}

Expr sin(Expr x) {
  Reduced angle = reduce(x);
  return flip(sineAt(angle.n, angle), x.asInteger());
}

Expr cos(Expr x) {
  Reduced angle = reduce(x);
  return sineAt(angle.n + 1, angle);
}

Expr tan(Expr x) {
  auto [n, sine, cosine] = reduce(x);
  Expr isEven = (n & 1) == 0;
  return flip(select(isEven, sine, -cosine) / select(isEven, cosine, sine),
              x.asInteger());
}

} // namespace ingot::expansion
