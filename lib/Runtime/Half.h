// Conversions to and from 16-bit floats, on their bits. They use integers only,
// so flushing denormals does not change them.

#ifndef INGOT_RUNTIME_HALF_H
#define INGOT_RUNTIME_HALF_H

#include <stdint.h>

/// Rounds to nearest even a float of `fromBits` bits, of which `fromFraction`
/// are its fraction, into one of 16 bits.
static inline uint16_t narrowFloat(uint64_t bits, int fromBits,
                                   int fromFraction, int toFraction) {
  int fromBias = (1 << (fromBits - fromFraction - 2)) - 1;
  int toBias = (1 << (14 - toFraction)) - 1;
  uint64_t sign = bits >> (fromBits - 1) << 15;
  uint64_t infinity = (uint64_t)(2 * toBias + 1) << toFraction;
  uint64_t fraction = bits & ((1ULL << fromFraction) - 1);
  int exponent = (int)(bits >> fromFraction) & (2 * fromBias + 1);
  int shift = fromFraction - toFraction;
  if (exponent == 2 * fromBias + 1) {
    uint64_t quiet = fraction != 0 ? 1ULL << (toFraction - 1) : 0;
    return (uint16_t)(sign | infinity | quiet | fraction >> shift);
  }

  if (exponent == 0)
    exponent = 1;
  else
    fraction |= 1ULL << fromFraction;
  exponent += toBias - fromBias;
  if (exponent < 1) {
    shift += 1 - exponent;
    exponent = 1;
  }
  if (shift > fromFraction + 1)
    return (uint16_t)sign;
  uint64_t odd = fraction >> shift & 1;
  fraction = (fraction + (1ULL << (shift - 1)) - 1 + odd) >> shift;
  // The leading one, and any carry out of the rounding, add to the exponent.
  uint64_t magnitude = ((uint64_t)(exponent - 1) << toFraction) + fraction;
  return (uint16_t)(sign | (magnitude < infinity ? magnitude : infinity));
}

static inline uint16_t floatToHalf(uint32_t bits) {
  return narrowFloat(bits, 32, 23, 10);
}
static inline uint16_t doubleToHalf(uint64_t bits) {
  return narrowFloat(bits, 64, 52, 10);
}
static inline uint16_t floatToBfloat(uint32_t bits) {
  return narrowFloat(bits, 32, 23, 7);
}
static inline uint16_t doubleToBfloat(uint64_t bits) {
  return narrowFloat(bits, 64, 52, 7);
}

static inline uint32_t halfToFloat(uint16_t bits) {
  uint32_t sign = (uint32_t)(bits >> 15) << 31, magnitude = bits & 0x7fffU;
  if (magnitude == 0)
    return sign;
  if (magnitude >= 0x7c00)
    return sign | 0x7f800000 | magnitude << 13;
  // A denormal moves up until its leading one is the implicit one.
  uint32_t shift = magnitude < 0x400 ? __builtin_clz(magnitude) - 21 : 0;
  return sign | ((magnitude << (13 + shift)) + ((112 - shift) << 23));
}

#endif // INGOT_RUNTIME_HALF_H
