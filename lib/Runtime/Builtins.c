// The helpers that LLVM calls where a target lacks an instruction. They belong
// to libgcc, which an artifact does without.

#include "Half.h"

#define BITS(type, value) __builtin_bit_cast(type, value)

// NOLINTBEGIN: LLVM chose these names.

float __extendhfsf2(_Float16 x) {
  return BITS(float, halfToFloat(BITS(uint16_t, x)));
}

double __extendhfdf2(_Float16 x) {
  // Hidden from the optimiser, which would make this function call itself.
  volatile float wide = __extendhfsf2(x);
  return wide;
}

_Float16 __truncsfhf2(float x) {
  return BITS(_Float16, floatToHalf(BITS(uint32_t, x)));
}

_Float16 __truncdfhf2(double x) {
  return BITS(_Float16, doubleToHalf(BITS(uint64_t, x)));
}

// A bfloat16 is returned in the same register as a half, and naming its type
// would make the compiler convert it by calling these.
_Float16 __truncsfbf2(float x) {
  return BITS(_Float16, floatToBfloat(BITS(uint32_t, x)));
}

_Float16 __truncdfbf2(double x) {
  return BITS(_Float16, doubleToBfloat(BITS(uint64_t, x)));
}

double __powidf2(double base, int exponent) {
  double result = 1;
  for (int rest = exponent; rest != 0; rest /= 2, base *= base)
    if (rest % 2 != 0)
      result *= base;
  return exponent < 0 ? 1 / result : result;
}

float __powisf2(float base, int exponent) {
  return (float)__powidf2(base, exponent);
}

// NOLINTEND
