// Integer arithmetic, which wraps.

#include "Lanes.h"

#include <algorithm>

using namespace simulator;

/// The integer of twice the width and the same sign.
template <typename T>
using Wide = std::conditional_t<
    std::is_signed_v<T>,
    std::conditional_t<sizeof(T) == 2, int32_t,
                       std::conditional_t<sizeof(T) == 4, int64_t, __int128_t>>,
    std::conditional_t<
        sizeof(T) == 2, uint32_t,
        std::conditional_t<sizeof(T) == 4, uint64_t, __uint128_t>>>;

static bool isArithmetic(Type type) {
  return (type.kind == Type::Signed || type.kind == Type::Unsigned) &&
         type.bytes >= 2;
}

static Handler addHandler(Type type) {
  return forUnsigned(type, []<typename T>(T) {
    return lanewise([](T a, T b) -> T { return a + b; });
  });
}

/// add, min and max, which also take pairs.
static bool decodeAddMinMax(Decoder &decoder) {
  if (!isArithmetic(decoder.peekType()))
    return false;
  Type type = decoder.takeType(), element = type.element();
  Handler run = forInteger(element, [&]<typename T>(T) {
    return decoder.opcode() == "min"
               ? lanewise([](T a, T b) { return a < b ? a : b; })
               : lanewise([](T a, T b) { return a > b ? a : b; });
  });
  if (decoder.opcode() == "add")
    run = type == Type{Type::Signed, 4} && decoder.take("sat")
              ? lanewise([](int32_t a, int32_t b) {
                  return __builtin_elementwise_add_sat(a, b);
                })
              : addHandler(element);
  bool rectifies = decoder.opcode() != "add" && type.kind == Type::Signed &&
                   type.bytes == 4 && decoder.take("relu");
  if (type.isPair || rectifies)
    decoder.requireTarget(90);
  unsigned halves = type.isPair ? 2 : 1;
  Slots values = unpack(decoder, decoder.source(1, type), halves);
  Slots right = unpack(decoder, decoder.source(2, type), halves);
  for (unsigned i = 0; i < halves; ++i) {
    values[i] = decoder.compute(run, element.bytes, {values[i], right[i]});
    if (rectifies)
      values[i] = decoder.compute(
          type.isPair
              ? lanewise([](int16_t a) { return std::max<int16_t>(a, 0); })
              : lanewise([](int32_t a) { return std::max(a, 0); }),
          element.bytes, {values[i]});
  }
  decoder.assign(decoder.result(0, type), pack(decoder, values));
  return true;
}

static bool decodeSub(Decoder &decoder) {
  if (!isArithmetic(decoder.peekType()))
    return false;
  Type type = takeIntegerType(decoder);
  Handler run = forUnsigned(type, []<typename T>(T) {
    return lanewise([](T a, T b) -> T { return a - b; });
  });
  if (type == Type{Type::Signed, 4} && decoder.take("sat"))
    run = lanewise([](int32_t a, int32_t b) {
      return __builtin_elementwise_sub_sat(a, b);
    });
  return emitInstruction(decoder, run, type, {type, type});
}

/// mul and mad.
static bool decodeMultiply(Decoder &decoder) {
  if (!isArithmetic(decoder.peekType()))
    return false;
  Type type = takeIntegerType(decoder), result = type;
  Handler run = nullptr;
  switch (decoder.takeOne({"lo", "hi", "wide"})) {
  case 0:
    run = forUnsigned(type, []<typename T>(T) {
      return lanewise([](T a, T b) -> T { return 1u * a * b; });
    });
    break;
  case 1:
    run = forInteger(type, []<typename T>(T) {
      return lanewise(
          [](T a, T b) -> T { return Wide<T>(a) * b >> 8 * sizeof(T); });
    });
    break;
  default:
    if (type.bytes == 8)
      decoder.fail("has no wider type");
    result.bytes *= 2;
    run = forInteger(type, []<typename T>(T) -> Handler {
      if constexpr (sizeof(T) < 8)
        return lanewise([](T a, T b) { return Wide<T>(a) * b; });
      return nullptr;
    });
  }
  Slot value = decoder.compute(
      run, result.bytes, {decoder.source(1, type), decoder.source(2, type)});
  if (decoder.opcode() == "mad")
    value = decoder.compute(addHandler(result), result.bytes,
                            {value, decoder.source(3, result)});
  decoder.assign(decoder.result(0, result), value);
  return true;
}

/// Division by zero gives an unspecified value; here, all ones.
template <typename T>
static T divide(T a, T b) {
  if (b == 0)
    return T(-1);
  if (std::is_signed_v<T> && b == T(-1))
    return T(0 - std::make_unsigned_t<T>(a));
  // Exact, and unlike integer division it vectorises.
  if constexpr (sizeof(T) < 8)
    return T(double(a) / double(b));
  return a / b;
}

static bool decodeDivide(Decoder &decoder) {
  if (!isArithmetic(decoder.peekType()))
    return false;
  Type type = takeIntegerType(decoder);
  Handler run = forInteger(type, [&]<typename T>(T) {
    using U = std::make_unsigned_t<T>;
    if (decoder.opcode() == "div")
      return lanewise([](T a, T b) { return divide(a, b); });
    return lanewise(
        [](T a, T b) -> T { return U(a) - 1u * U(divide(a, b)) * U(b); });
  });
  return emitInstruction(decoder, run, type, {type, type});
}

static bool decodeNegAbs(Decoder &decoder) {
  if (decoder.peekType().kind != Type::Signed)
    return false;
  Type type = takeIntegerType(decoder);
  Handler run = forUnsigned(type, [&]<typename T>(T) {
    if (decoder.opcode() == "neg")
      return lanewise([](T a) -> T { return -a; });
    return lanewise(
        [](T a) -> T { return std::make_signed_t<T>(a) < 0 ? -a : a; });
  });
  return emitInstruction(decoder, run, type, {type});
}

static bool decodeSad(Decoder &decoder) {
  Type type = takeIntegerType(decoder);
  Handler run = forInteger(type, []<typename T>(T) {
    using U = std::make_unsigned_t<T>;
    return lanewise([](T a, T b, U c) -> U {
      return c + (a < b ? U(b) - U(a) : U(a) - U(b));
    });
  });
  return emitInstruction(decoder, run, type, {type, type, type});
}

/// dp4a and dp2a: `c` plus the products of a's parts with b's bytes.
static bool decodeDotProduct(Decoder &decoder) {
  Type left = decoder.takeType(), right = decoder.takeType();
  bool isFour = decoder.opcode() == "dp4a";
  unsigned first = isFour ? 0 : 2 * decoder.takeOne({"lo", "hi"});
  Slots a = unpack(decoder, decoder.source(1, kB32), isFour ? 4 : 2);
  Slots b = unpack(decoder, decoder.source(2, kB32), 4);
  Slot sum = decoder.source(3, kB32);
  for (unsigned i = 0; i < a.size(); ++i)
    sum = decoder.compute(
        lanewise([](uint32_t x, uint32_t y, uint32_t c) { return x * y + c; }),
        4,
        {resize(decoder, a[i], 4, left.kind == Type::Signed),
         resize(decoder, b[first + i], 4, right.kind == Type::Signed), sum});
  decoder.assign(decoder.result(0, kB32), sum);
  return true;
}

void simulator::addIntegerOpcodes(Opcodes &opcodes) {
  opcodes.insert({{"add", decodeAddMinMax},
                  {"min", decodeAddMinMax},
                  {"max", decodeAddMinMax},
                  {"sub", decodeSub},
                  {"mul", decodeMultiply},
                  {"mad", decodeMultiply},
                  {"div", decodeDivide},
                  {"rem", decodeDivide},
                  {"neg", decodeNegAbs},
                  {"abs", decodeNegAbs},
                  {"sad", decodeSad},
                  {"dp4a", decodeDotProduct},
                  {"dp2a", decodeDotProduct}});
}
