// Arithmetic in about twice the precision of a float, for the few steps of an
// expansion that need it. Only `high` means anything unless it is finite.

#ifndef INGOT_LLVM_MATH_DOUBLEWORD_H
#define INGOT_LLVM_MATH_DOUBLEWORD_H

#include "Expr.h"

namespace ingot::expansion {

/// The sum of two floats, of which `low` is as small as a rounding error.
struct DoubleWord {
  Expr high, low;

  /// `constant` in the type of `like`.
  static DoubleWord of(const Constant &constant, Expr like);

  Expr rounded() const { return high + low; }
};

/// `large` must be 0, or have no smaller an exponent than `small`.
DoubleWord exactSum(Expr large, Expr small);
DoubleWord exactProduct(Expr a, Expr b);

/// The operands are ordered as for `exactSum`.
DoubleWord operator+(const DoubleWord &large, const DoubleWord &small);
DoubleWord operator+(const DoubleWord &large, Expr small);
DoubleWord operator*(const DoubleWord &a, const DoubleWord &b);
DoubleWord operator*(const DoubleWord &a, Expr b);
DoubleWord operator/(Expr a, const DoubleWord &b);

} // namespace ingot::expansion

#endif // INGOT_LLVM_MATH_DOUBLEWORD_H
