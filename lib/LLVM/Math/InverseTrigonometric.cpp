// The angle that has a given sine, cosine or tangent. A polynomial covers small
// angles, and the others are reflected onto them:
//
//   asin(x) = π/2 - 2 asin(√((1 - x) / 2))     x > 1/2
//   atan(x) = π/2 - atan(1 / x)                x > 1

#include "Coefficients.h"
#include "Functions.h"

namespace ingot::expansion {

/// count * π/2 - angle.
static Expr quarterTurnsLess(int count, Expr angle) {
  auto parts = split(kHalfPi, angle.format().precision(), 2);
  return count * parts[0] - (angle - count * parts[1]);
}

/// Whether |x| > 1/2; if so acos |x|, and else asin |x|.
static std::pair<Expr, Expr> smallerAngle(Expr x) {
  Expr size = abs(x);
  Expr isLarge = size > 0.5;
  Expr square = select(isLarge, fma(size, -0.5, 0.5), x * x);
  Expr sine = select(isLarge, sqrt(square), size);
  Expr angle = fma(sine * square, kAsin(square), sine);
  return {isLarge, select(isLarge, angle + angle, angle)};
}

Expr asin(Expr x) {
  auto [isLarge, angle] = smallerAngle(x);
  return copySign(select(isLarge, quarterTurnsLess(1, angle), angle), x);
}

Expr acos(Expr x) {
  auto [isLarge, angle] = smallerAngle(x);
  return select(isLarge, select(x < 0, quarterTurnsLess(2, angle), angle),
                quarterTurnsLess(1, copySign(angle, x)));
}

/// The angle in the first quadrant whose tangent is `slope`, or 1 / slope where
/// it is steep. The slope is at most 1.
static Expr angleOf(Expr slope, Expr isSteep) {
  Expr square = slope * slope;
  Expr angle = fma(slope * square, kAtan(square), slope);
  return select(isSteep, quarterTurnsLess(1, angle), angle);
}

Expr atan(Expr x) {
  Expr size = abs(x);
  Expr isSteep = size > 1;
  return copySign(angleOf(select(isSteep, 1 / size, size), isSteep), x);
}

Expr atan2(Expr y, Expr x) {
  Expr rise = abs(y), run = abs(x);
  Expr isSteep = rise > run;
  Expr slope = select(isSteep, run, rise) / select(isSteep, rise, run);
  // Two zeros lie on an axis, and two infinities on a diagonal.
  slope = select(rise == run, select(run == 0, 0, x.like(1)), slope);
  Expr angle = angleOf(slope, isSteep);
  Expr isLeft = x.asInteger() < 0;
  return copySign(select(isLeft, quarterTurnsLess(2, angle), angle), y);
}

} // namespace ingot::expansion
