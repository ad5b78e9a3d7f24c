// Logic, shifts and bit fields.

#include "Lanes.h"

#include <algorithm>

using namespace simulator;

template <typename T>
constexpr uint32_t kBits = 8 * sizeof(T);

static bool decodeLogic(Decoder &decoder) {
  std::string_view name = decoder.opcode();
  auto choose = [&]<typename T>(T, auto handler) {
    return name == "and"   ? handler([](T a, T b) -> T { return a & b; })
           : name == "or"  ? handler([](T a, T b) -> T { return a | b; })
           : name == "xor" ? handler([](T a, T b) -> T { return a ^ b; })
                           : handler([](T a) -> T { return ~a; });
  };
  Type type = decoder.take("pred") ? kPred : takeIntegerType(decoder);
  Handler run =
      type == kPred
          ? choose(Mask(), [](auto function) { return onPredicates(function); })
          : forUnsigned(type, [&](auto zero) {
              return choose(zero,
                            [](auto function) { return lanewise(function); });
            });
  if (name == "not")
    return emitInstruction(decoder, run, type, {type});
  return emitInstruction(decoder, run, type, {type, type});
}

static bool decodeLop3(Decoder &decoder) {
  decoder.takeOne({"b32"});
  Handler run =
      lanewise([](uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
        uint32_t result = 0;
        for (unsigned row = 0; row < 8; ++row)
          result |= -(table >> row & 1) & (row & 4 ? a : ~a) &
                    (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
        return result;
      });
  return emitInstruction(decoder, run, kB32, {kB32, kB32, kB32, kB32});
}

/// Amounts beyond the width shift everything out.
static bool decodeShift(Decoder &decoder) {
  Type type = takeIntegerType(decoder);
  Handler run = forUnsigned(type, [&]<typename T>(T) {
    using S = std::make_signed_t<T>;
    if (decoder.opcode() == "shl")
      return lanewise(
          [](T a, uint32_t n) -> T { return n < kBits<T> ? a << n : 0; });
    if (type.kind != Type::Signed)
      return lanewise(
          [](T a, uint32_t n) -> T { return n < kBits<T> ? a >> n : 0; });
    return lanewise(
        [](S a, uint32_t n) -> S { return a >> std::min(n, kBits<T> - 1); });
  });
  return emitInstruction(decoder, run, type, {type, kB32});
}

template <bool Left, bool Clamps>
static Handler funnelShift() {
  return lanewise([](uint32_t low, uint32_t high, uint32_t n) -> uint32_t {
    uint64_t both = uint64_t(high) << 32 | low;
    n = Clamps ? std::min(n, 32u) : n & 31;
    return Left ? both << n >> 32 : both >> n;
  });
}

static bool decodeShf(Decoder &decoder) {
  decoder.takeOne({"b32"});
  bool left = decoder.takeOne({"r", "l"});
  Handler run =
      decoder.takeOne({"wrap", "clamp"})
          ? left ? funnelShift<true, true>() : funnelShift<false, true>()
      : left ? funnelShift<true, false>()
             : funnelShift<false, false>();
  return emitInstruction(decoder, run, kB32, {kB32, kB32, kB32});
}

template <typename T>
static T lowBits(uint32_t count) {
  return count < kBits<T> ? (T(1) << count) - 1 : T(-1);
}

static bool decodeBfe(Decoder &decoder) {
  Type type = takeIntegerType(decoder);
  Handler run = forInteger(type, []<typename T>(T) {
    using U = std::make_unsigned_t<T>;
    return lanewise([](U a, uint32_t start, uint32_t length) -> U {
      start = std::min(start & 0xff, kBits<T>);
      length &= 0xff;
      U field = lowBits<U>(std::min(length, kBits<T> - start));
      bool isNegative = std::is_signed_v<T> && length &&
                        a >> std::min(start + length - 1, kBits<T> - 1) & 1;
      return (a >> start % kBits<T> & field) | (isNegative ? ~field : 0);
    });
  });
  return type.bytes >= 4 &&
         emitInstruction(decoder, run, type, {type, kB32, kB32});
}

static bool decodeBfi(Decoder &decoder) {
  Type type = takeIntegerType(decoder);
  Handler run = forUnsigned(type, []<typename T>(T) {
    return lanewise([](T a, T b, uint32_t start, uint32_t length) -> T {
      start &= 0xff;
      if (start >= kBits<T>)
        return b;
      T field = lowBits<T>(length & 0xff) << start;
      return (b & ~field) | (a << start & field);
    });
  });
  return type.bytes >= 4 &&
         emitInstruction(decoder, run, type, {type, type, kB32, kB32});
}

static bool decodeCount(Decoder &decoder) {
  Type type = takeIntegerType(decoder);
  Handler run = forUnsigned(type, [&]<typename T>(T) {
    if (decoder.opcode() == "popc")
      return lanewise([](T a) { return std::popcount(a); });
    return lanewise([](T a) { return std::countl_zero(a); });
  });
  return type.bytes >= 4 && emitInstruction(decoder, run, kB32, {type});
}

static bool decodeBfind(Decoder &decoder) {
  Type type = takeIntegerType(decoder);
  Handler run = forInteger(type, []<typename T>(T) {
    return lanewise([](T a, bool givesShift) -> int32_t {
      int zeros = std::countl_zero(std::make_unsigned_t<T>(a < 0 ? ~a : a));
      return zeros == kBits<T> ? -1 : givesShift ? zeros : kBits<T> - 1 - zeros;
    });
  });
  Slot givesShift =
      decoder.literal(decoder.take("shiftamt") ? kAllLanes : 0, 0);
  decoder.emit(run, {decoder.result(0, kB32)},
               {decoder.source(1, type), givesShift});
  return type.bytes >= 4;
}

static bool decodeBrev(Decoder &decoder) {
  Type type = takeIntegerType(decoder);
  Handler run =
      type.bytes == 4
          ? lanewise([](uint32_t a) { return __builtin_bitreverse32(a); })
          : lanewise([](uint64_t a) { return __builtin_bitreverse64(a); });
  return type.bytes >= 4 && emitInstruction(decoder, run, type, {type});
}

/// Each nibble of the selector picks a byte, or with its top bit that byte's
/// sign.
static bool decodePrmt(Decoder &decoder) {
  decoder.takeOne({"b32"});
  Handler run = lanewise([](uint32_t a, uint32_t b, uint32_t selector) {
    uint32_t result = 0;
    for (unsigned i = 0; i < 4; ++i, selector >>= 4) {
      uint32_t byte = (selector & 4 ? b : a) >> 8 * (selector & 3) & 0xff;
      result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    return result;
  });
  return emitInstruction(decoder, run, kB32, {kB32, kB32, kB32});
}

static bool decodeSzext(Decoder &decoder) {
  Type type = takeIntegerType(decoder);
  Slot length = decoder.source(2, kB32);
  if (decoder.takeOne({"clamp", "wrap"}))
    length = decoder.compute(lanewise([](uint32_t n) { return n & 31; }), 4,
                             {length});
  decoder.emit(lanewise([](uint32_t a, uint32_t n, bool isSigned) {
                 auto field = lowBits<uint32_t>(n);
                 return isSigned && a & field & ~(field >> 1) ? a | ~field
                                                              : a & field;
               }),
               {decoder.result(0, kB32)},
               {decoder.source(1, kB32), length,
                decoder.literal(type.kind == Type::Signed ? kAllLanes : 0, 0)});
  return true;
}

void simulator::addBitOpcodes(Opcodes &opcodes) {
  opcodes.insert({{"and", decodeLogic},
                  {"or", decodeLogic},
                  {"xor", decodeLogic},
                  {"not", decodeLogic},
                  {"lop3", decodeLop3},
                  {"shl", decodeShift},
                  {"shr", decodeShift},
                  {"shf", decodeShf},
                  {"bfe", decodeBfe},
                  {"bfi", decodeBfi},
                  {"popc", decodeCount},
                  {"clz", decodeCount},
                  {"bfind", decodeBfind},
                  {"brev", decodeBrev},
                  {"prmt", decodePrmt},
                  {"szext", decodeSzext}});
}
