// cvt, between any two of the integer and floating-point types.

#include "Floats.h"
#include "Lanes.h"

#include <algorithm>
#include <cmath>
#include <limits>

using namespace simulator;

static Slot integerToInteger(Decoder &decoder, Slot value, Type from, Type to) {
  bool fromSigned = from.kind == Type::Signed;
  if (decoder.take("sat")) {
    bool toSigned = to.kind == Type::Signed;
    uint64_t high = ~0ull >> (64 - 8 * to.bytes + toSigned);
    Handler clamp = lanewise(
        [](uint64_t a, uint64_t low, uint64_t high, bool isSigned) -> uint64_t {
          return isSigned && int64_t(a) < 0 ? std::max<int64_t>(a, low)
                                            : std::min(a, high);
        });
    value = decoder.compute(clamp, 8,
                            {resize(decoder, value, 8, fromSigned),
                             decoder.literal(toSigned ? ~high : 0, 8),
                             decoder.literal(high, 8),
                             decoder.literal(fromSigned ? kAllLanes : 0, 0)});
  }
  return resize(decoder, value, to.bytes, fromSigned);
}

static Slot integerToFloat(Decoder &decoder, Slot value, Type from, Type to) {
  auto rounding = Rounding(decoder.takeOne({"rn", "rz", "rm", "rp"}));
  bool isSigned = from.kind == Type::Signed;
  if (to == kF32)
    decoder.take("ftz");
  if (to.bytes == 2) {
    // Folding the low bits into one keeps the f64 exact and the rounding right.
    Handler run = forInteger({from.kind, 8}, []<typename T>(T) {
      return lanewise([](T a) {
        bool folds = std::fabs(double(a)) >= 0x1p53 && a & 0x7ff;
        return double(folds ? T((a & ~T(0x7ff)) | 0x800) : a);
      });
    });
    value = decoder.compute(run, 8, {resize(decoder, value, 8, isSigned)});
  } else {
    from.bytes = std::max(from.bytes, 4u);
    Handler run = forInteger(from, [&]<typename T>(T) {
      return forFloat(to.bytes, []<typename F>(F) {
        return lanewise([](T a) { return a ? F(a) : F(0); });
      });
    });
    value = computeRounded(decoder, run, to.bytes,
                           {resize(decoder, value, from.bytes, isSigned)},
                           rounding);
  }
  if (decoder.take("sat"))
    value = saturate(decoder, value);
  return convertFloat(decoder, value, to, rounding);
}

static Slot roundToIntegral(Decoder &decoder, Slot value, Rounding rounding) {
  unsigned bytes = decoder.bytesOf(value);
  Handler run = forFloat(bytes, [&]<typename T>(T) {
    const Handler modes[] = {lanewise([](T a) { return std::rint(a); }),
                             lanewise([](T a) { return std::trunc(a); }),
                             lanewise([](T a) { return std::floor(a); }),
                             lanewise([](T a) { return std::ceil(a); })};
    return modes[int(rounding)];
  });
  return decoder.compute(run, bytes, {value});
}

template <typename T, typename F>
static Handler clampToInteger() {
  return lanewise([](F a) -> T {
    using Limits = std::numeric_limits<T>;
    constexpr T kNan =
        sizeof(F) == 8 || sizeof(T) == 8 ? T(1ull << (8 * sizeof(T) - 1)) : 0;
    return std::isnan(a)           ? kNan
           : a <= F(Limits::min()) ? Limits::min()
           : a >= F(Limits::max()) ? Limits::max()
                                   : T(a);
  });
}

static Slot floatToInteger(Decoder &decoder, Slot value, Type from, Type to) {
  auto rounding = Rounding(decoder.takeOne({"rni", "rzi", "rmi", "rpi"}));
  // The result is always clamped.
  decoder.take("sat");
  if (from == kF32 && decoder.take("ftz"))
    value = flushToZero(decoder, value, from);
  value = roundToIntegral(decoder, widen(decoder, value, from), rounding);
  Handler run = forBits(to.bytes, [&]<typename T>(T) {
    return forFloat(from.bytes, [&]<typename F>(F) {
      return to.kind == Type::Signed
                 ? clampToInteger<std::make_signed_t<T>, F>()
                 : clampToInteger<T, F>();
    });
  });
  return decoder.compute(run, to.bytes, {value});
}

/// `to` is a scalar type, or a pair of them made from two sources.
static Slot floatToFloat(Decoder &decoder, Slots values, Type from, Type to) {
  Type element = to.element();
  int integral =
      from == to ? decoder.takeAny({"rni", "rzi", "rmi", "rpi"}) : -1;
  std::optional<Rounding> rounding = takeRounding(decoder);
  if (!rounding && element.bytes < from.bytes)
    decoder.fail("needs a rounding modifier");
  bool flushes = (from == kF32 || to == kF32) && decoder.take("ftz");
  bool saturates = decoder.take("sat");
  bool rectifies = from == kF32 && element.bytes == 2 && decoder.take("relu");
  if (rectifies || to.isPair)
    decoder.requireTarget(80);
  for (Slot &value : values) {
    value = widen(decoder, value, from);
    if (flushes && from != kF64)
      value = flushToZero(decoder, value, kF32);
    if (integral >= 0)
      value = roundToIntegral(decoder, value, Rounding(integral));
    if (saturates)
      value = saturate(decoder, value);
    if (rectifies)
      value = rectify(decoder, value);
    value = convertFloat(decoder, value, element,
                         rounding.value_or(Rounding::Nearest));
    if (flushes && from == kF64)
      value = flushToZero(decoder, value, kF32);
  }
  return pack(decoder, values);
}

static Slot floatToTf32(Decoder &decoder, Slot value) {
  int mode = decoder.takeOne({"rna", "rn", "rz"});
  decoder.requireTarget(mode == 0 ? 80 : 90);
  if (mode != 0 && decoder.take("relu"))
    value = rectify(decoder, value);
  Handler run = lanewise([](uint32_t a, uint32_t half, uint32_t even) {
    bool isNan = (a & 0x7fffffff) > 0x7f800000;
    return (isNan ? 0x7fffffff : a + half + (a >> 13 & even)) & ~0x1fffu;
  });
  static constexpr uint32_t kHalves[] = {0x1000, 0xfff, 0};
  return decoder.compute(run, 4,
                         {value, decoder.literal(kHalves[mode], 4),
                          decoder.literal(mode == 1, 4)});
}

static bool decodeCvt(Decoder &decoder) {
  Type to = decoder.takeType(), from = decoder.takeType();
  for (Type type : {to, from})
    if (type.kind == Type::Bits || type == kPred)
      decoder.fail("does not take this type");
  if (from.isPair || from.kind == Type::Tf32 ||
      ((to.isPair || to.kind == Type::Tf32) &&
       (from != kF32 || to.isInteger())))
    decoder.fail("does not convert between these types");
  if (to.kind == Type::BFloat || from.kind == Type::BFloat)
    decoder.requireTarget(to == kF32 || from == kF32 ? 80 : 90);

  Slot value = decoder.truncatedSource(decoder.operand(1), from);
  if (to.kind == Type::Tf32)
    value = floatToTf32(decoder, value);
  else if (to.isPair) // The first source becomes the upper half.
    value = floatToFloat(decoder, {decoder.source(2, from), value}, from, to);
  else if (from.isFloat())
    value = to.isFloat() ? floatToFloat(decoder, {value}, from, to)
                         : floatToInteger(decoder, value, from, to);
  else
    value = to.isFloat() ? integerToFloat(decoder, value, from, to)
                         : integerToInteger(decoder, value, from, to);
  decoder.assignExtended(decoder.operand(0), value, to);
  return true;
}

void simulator::addConversionOpcodes(Opcodes &opcodes) {
  opcodes.emplace("cvt", decodeCvt);
}
