// The expansions, for f32 and f64. Each treats NaN, infinities and signed zeros
// as its namesake in C does. docs/accuracy.md states the errors.

#ifndef INGOT_LLVM_MATH_FUNCTIONS_H
#define INGOT_LLVM_MATH_FUNCTIONS_H

#include "DoubleWord.h"

namespace ingot::expansion {

// Exponential.cpp
Expr exp(Expr x);
Expr exp2(Expr x);
Expr expm1(Expr x);
Expr sinh(Expr x);
Expr cosh(Expr x);
/// For an argument whose rounding would show in the result.
Expr preciseExp(const DoubleWord &x);

// Logarithm.cpp
Expr log(Expr x);
Expr log2(Expr x);
Expr log10(Expr x);
Expr log1p(Expr x);
Expr asinh(Expr x);
Expr acosh(Expr x);
Expr atanh(Expr x);
/// Has some ten bits more than a float.
DoubleWord preciseLog(Expr x);

// Power.cpp
Expr pow(Expr x, Expr y);
/// A float to the power of an integer.
Expr fpowi(Expr x, Expr n);
/// An integer to the power of an integer.
Expr ipowi(Expr x, Expr n);
Expr rsqrt(Expr x);
Expr cbrt(Expr x);

// Saturating.cpp
Expr tanh(Expr x);
Expr erf(Expr x);
Expr erfc(Expr x);

// Trigonometric.cpp
Expr sin(Expr x);
Expr cos(Expr x);
Expr tan(Expr x);

// InverseTrigonometric.cpp
Expr asin(Expr x);
Expr acos(Expr x);
Expr atan(Expr x);
Expr atan2(Expr y, Expr x);

// Exact.cpp
Expr round(Expr x);
Expr fmod(Expr x, Expr y);
/// From f16 to f32.
Expr widenHalf(Expr x);

} // namespace ingot::expansion

#endif // INGOT_LLVM_MATH_FUNCTIONS_H
