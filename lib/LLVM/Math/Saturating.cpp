// The functions that level off: tanh, erf and erfc. Activations spend their
// time in the first two, so in f32 those are a single quotient, whose
// coefficients minimise the largest relative error (Lawson's iteration).
//
//   tanh(x) = clamp(x * P(x²) / Q(x²), -1, 1)

#include "Coefficients.h"
#include "Functions.h"

using llvm::ArrayRef;

namespace ingot::expansion {

/// x * P(x²) / Q(x²), for an odd function that has all but reached 1 at
/// `limit`. Beyond that only x grows, so the last clamp gives exactly 1 or -1.
static Expr saturatingRational(Expr x, double limit, ArrayRef<double> p,
                               ArrayRef<double> q) {
  Expr square = atMost(x * x, limit * limit);
  Expr numerator = x * polynomial(square, p);
  return atMost(atLeast(numerator / polynomial(square, q), -1), 1);
}

Expr tanh(Expr x) {
  if (x.format().isSingle())
    return saturatingRational(
        x, 8, {1, 0.134444937, 0.0035715939, 2.18945916e-05, 1.52303183e-08},
        {1, 0.467778206, 0.0261644274, 0.0003411285, 8.52240646e-07});
  Expr t = expm1(atMost(abs(x), 20) * 2);
  return copySign(t / (t + 2), x);
}

/// erfc(|x|).
static Expr upperTail(Expr x) {
  // The result has vanished by here.
  x = atMost(abs(x), 28);
  return preciseExp(exactProduct(-x, x)) *
         (kErfc((x - 3) / (x + 3)) / fma(x, 2, 1));
}

/// erf(x), for |x| <= 1.
static Expr middle(Expr x) { return x * kErf(x * x); }

Expr erf(Expr x) {
  if (x.format().isSingle())
    return saturatingRational(
        x, 3.75,
        {1.12837899, 0.280121952, 0.0624387339, 0.00705875922, 0.000259247434},
        {1, 0.581579626, 0.149221942, 0.0215938371, 0.00177933415,
         1.56654314e-05});
  return select(abs(x) < 1, middle(x), copySign(1 - upperTail(x), x));
}

Expr erfc(Expr x) {
  Expr tail = upperTail(x);
  return select(abs(x) < 0.5, 1 - middle(x), select(x < 0, 2 - tail, tail));
}

} // namespace ingot::expansion
