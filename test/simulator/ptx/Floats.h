// The 16-bit floating-point formats, and the steps that instructions on
// floating-point values are put together from.

#ifndef INGOT_TEST_SIMULATOR_PTX_FLOATS_H
#define INGOT_TEST_SIMULATOR_PTX_FLOATS_H

#include "Decoder.h"

#include <bit>
#include <cmath>

namespace simulator {

/// In the order of the modifiers .rn, .rz, .rm and .rp.
enum class Rounding : uint8_t { Nearest, Zero, Down, Up };

inline float fromHalf(uint16_t bits) { return std::bit_cast<_Float16>(bits); }
inline float fromBFloat(uint16_t bits) {
  return std::bit_cast<float>(uint32_t(bits) << 16);
}
inline uint16_t toHalf(float value) {
  return std::isnan(value) ? 0x7fff : std::bit_cast<uint16_t>(_Float16(value));
}
inline uint16_t toBFloat(float value) {
  auto bits = std::bit_cast<uint32_t>(value);
  return std::isnan(value) ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

std::optional<Rounding> takeRounding(Decoder &decoder);
/// Decoder::compute with the host's arithmetic rounding as given.
Slot computeRounded(Decoder &decoder, Handler run, unsigned bytes,
                    const Slots &sources, Rounding rounding);
/// From f16 or bf16 to f32; wider values stay as they are.
Slot widen(Decoder &decoder, Slot value, Type type);
/// From f32 or f64 to `type`.
Slot convertFloat(Decoder &decoder, Slot value, Type type, Rounding rounding);
/// Replaces subnormal values with zeros of their sign.
Slot flushToZero(Decoder &decoder, Slot value, Type type);
/// Clamps f32 or f64 to [0, 1], and NaN to 0.
Slot saturate(Decoder &decoder, Slot value);
/// Replaces negative f32 or f64 values with 0.
Slot rectify(Decoder &decoder, Slot value);

} // namespace simulator

#endif // INGOT_TEST_SIMULATOR_PTX_FLOATS_H
