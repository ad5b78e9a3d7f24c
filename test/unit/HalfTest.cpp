// The runtime's 16-bit conversions against APFloat's.

#include "Runtime/Half.h"
#include "llvm/ADT/APFloat.h"

#include <cmath>
#include <gtest/gtest.h>

using namespace llvm;

namespace {

APFloat convert(APFloat value, const fltSemantics &to) {
  bool inexact;
  value.convert(to, APFloat::rmNearestTiesToEven, &inexact);
  return value;
}

uint64_t bitsOf(const APFloat &value) {
  return value.bitcastToAPInt().getZExtValue();
}

/// Tries every 16-bit value, the tie above it, and the neighbours of both.
template <typename Wide, typename Bits>
void checkNarrowing(const fltSemantics &narrow, uint16_t (*function)(Bits)) {
  auto widen = [&](uint64_t bits) {
    return APFloat(narrow, APInt(16, bits)).convertToDouble();
  };
  for (uint32_t bits = 0; bits <= 0xffff; ++bits) {
    double low = widen(bits), high = widen((bits + 1) & 0xffff);
    double step = std::isinf(high) ? low - widen(bits - 1) : high - low;
    for (auto x : {static_cast<Wide>(low), static_cast<Wide>(low + step / 2)})
      for (Wide y : {x, std::nextafter(x, Wide(0)), std::nextafter(x, 2 * x),
                     x * Wide(1e-9), x * Wide(1e9)})
        ASSERT_EQ(function(bit_cast<Bits>(y)),
                  bitsOf(convert(APFloat(y), narrow)))
            << y;
  }
}

TEST(HalfTest, NarrowsToNearestEven) {
  checkNarrowing<float>(APFloat::IEEEhalf(), floatToHalf);
  checkNarrowing<double>(APFloat::IEEEhalf(), doubleToHalf);
  checkNarrowing<float>(APFloat::BFloat(), floatToBfloat);
  checkNarrowing<double>(APFloat::BFloat(), doubleToBfloat);
}

TEST(HalfTest, WidensEveryValue) {
  for (uint32_t bits = 0; bits <= 0xffff; ++bits) {
    APFloat half(APFloat::IEEEhalf(), APInt(16, bits));
    if (half.isNaN())
      ASSERT_TRUE(std::isnan(bit_cast<float>(halfToFloat(bits))));
    else
      ASSERT_EQ(halfToFloat(bits),
                bitsOf(convert(half, APFloat::IEEEsingle())));
  }
}

} // namespace
