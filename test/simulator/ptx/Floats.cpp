#include "Floats.h"
#include "Lanes.h"

#include <algorithm>
#include <cfenv>
#include <cmath>

using namespace simulator;

std::optional<Rounding> simulator::takeRounding(Decoder &decoder) {
  int mode = decoder.takeAny({"rn", "rz", "rm", "rp"});
  return mode < 0 ? std::nullopt : std::optional(Rounding(mode));
}

Slot simulator::computeRounded(Decoder &decoder, Handler run, unsigned bytes,
                               const Slots &sources, Rounding rounding) {
  if (rounding == Rounding::Nearest)
    return decoder.compute(run, bytes, sources);
  static constexpr int kModes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD,
                                   FE_UPWARD};
  Slot result = decoder.temporary(bytes);
  Step &outer = decoder.emit(
      [](Warp &warp, const Step &step, Mask active) {
        fesetround(int(step.immediate));
        step.inner(warp, step, active);
        fesetround(FE_TONEAREST);
      },
      {result}, sources);
  outer.inner = run;
  outer.immediate = kModes[int(rounding)];
  return result;
}

Slot simulator::widen(Decoder &decoder, Slot value, Type type) {
  if (type.bytes > 2)
    return value;
  return decoder.compute(
      type == kF16 ? lanewise([](uint16_t a) { return fromHalf(a); })
                   : lanewise([](uint16_t a) { return fromBFloat(a); }),
      4, {value});
}

/// Rounds to the 16-bit format that has `fraction` bits after the point.
static uint16_t roundTo16Bits(double value, int fraction, Rounding rounding) {
  if (std::isnan(value))
    return 0x7fff;
  const int minExponent = 2 - (1 << (14 - fraction));
  const int infinity = 0x7fff >> fraction << fraction;
  const int sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isinf(value))
    return sign | infinity;
  bool nearest = rounding == Rounding::Nearest;
  bool away = rounding == (sign ? Rounding::Down : Rounding::Up);
  int exponent = std::max(std::ilogb(value), minExponent);
  double units = std::ldexp(std::fabs(value), fraction - exponent);
  units = nearest ? std::rint(units)
          : away  ? std::ceil(units)
                  : std::floor(units);
  int bits = ((exponent - minExponent) << fraction) + int(units);
  return sign | std::min(bits, nearest || away ? infinity : infinity - 1);
}

Slot simulator::convertFloat(Decoder &decoder, Slot value, Type type,
                             Rounding rounding) {
  unsigned bytes = decoder.bytesOf(value);
  if (bytes == type.bytes)
    return value;
  if (type == kF64)
    return decoder.compute(lanewise([](float a) { return double(a); }), 8,
                           {value});
  if (type == kF32)
    return computeRounded(decoder, lanewise([](double a) { return float(a); }),
                          4, {value}, rounding);
  if (bytes == 4 && rounding == Rounding::Nearest)
    return decoder.compute(type == kF16
                               ? lanewise([](float a) { return toHalf(a); })
                               : lanewise([](float a) { return toBFloat(a); }),
                           2, {value});
  return decoder.compute(
      lanewise([](double a, uint8_t fraction, Rounding mode) {
        return roundTo16Bits(a, fraction, mode);
      }),
      2,
      {convertFloat(decoder, value, kF64, rounding),
       decoder.literal(type == kF16 ? 10 : 7, 1),
       decoder.literal(uint8_t(rounding), 1)});
}

Slot simulator::flushToZero(Decoder &decoder, Slot value, Type type) {
  uint64_t exponent = type == kF16    ? 0x7c00
                      : type == kBF16 ? 0x7f80
                      : type == kF32  ? 0x7f800000
                                      : 0x7ffull << 52;
  Handler run = forUnsigned(type, []<typename T>(T) {
    return lanewise([](T a, T exponent) -> T {
      return a & exponent ? a : a & T(1) << (sizeof(T) * 8 - 1);
    });
  });
  return decoder.compute(run, type.bytes,
                         {value, decoder.literal(exponent, type.bytes)});
}

Slot simulator::saturate(Decoder &decoder, Slot value) {
  unsigned bytes = decoder.bytesOf(value);
  Handler run = forFloat(bytes, []<typename T>(T) {
    return lanewise([](T a) -> T { return a > 1 ? 1 : a > 0 ? a : 0; });
  });
  return decoder.compute(run, bytes, {value});
}

Slot simulator::rectify(Decoder &decoder, Slot value) {
  unsigned bytes = decoder.bytesOf(value);
  Handler run = forFloat(bytes, []<typename T>(T) {
    return lanewise([](T a) -> T { return a <= 0 ? 0 : a; });
  });
  return decoder.compute(run, bytes, {value});
}
