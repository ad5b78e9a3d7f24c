// Floating-point arithmetic. An instruction on 16-bit values widens them,
// computes and rounds back; one on pairs does so for each half.

#include "Floats.h"
#include "Lanes.h"

#include <cmath>
#include <limits>

using namespace simulator;

namespace {

struct Arithmetic {
  /// On f64 if the instruction is, and else on f32.
  Handler run;
  unsigned operands;
  Rounding rounding = Rounding::Nearest;
  bool saturates = false, rectifies = false;
  /// Whether `run` gives f64 for 16-bit operands, to avoid rounding twice.
  bool givesDouble = false;
};

} // namespace

static bool emitArithmetic(Decoder &decoder, const Arithmetic &arithmetic) {
  Type type = decoder.takeType(), element = type.element();
  bool flushes = (type != kF64 || decoder.opcode() == "rcp" ||
                  decoder.opcode() == "rsqrt") &&
                 decoder.take("ftz");
  if (type.kind == Type::BFloat)
    decoder.requireTarget(80);
  if (element.bytes == 2 && arithmetic.rounding != Rounding::Nearest)
    decoder.fail("16-bit arithmetic only rounds to nearest");

  std::vector<Slots> halves(type.isPair ? 2 : 1);
  for (unsigned i = 1; i <= arithmetic.operands; ++i) {
    Slots parts = unpack(decoder, decoder.source(i, type), halves.size());
    for (size_t half = 0; half < halves.size(); ++half)
      halves[half].push_back(widen(
          decoder,
          flushes ? flushToZero(decoder, parts[half], element) : parts[half],
          element));
  }
  Slots results;
  for (const Slots &sources : halves) {
    Slot value = computeRounded(decoder, arithmetic.run,
                                type == kF64 || arithmetic.givesDouble ? 8 : 4,
                                sources, arithmetic.rounding);
    if (arithmetic.saturates)
      value = saturate(decoder, value);
    if (arithmetic.rectifies)
      value = rectify(decoder, value);
    value = convertFloat(decoder, value, element, Rounding::Nearest);
    results.push_back(flushes ? flushToZero(decoder, value, element) : value);
  }
  decoder.assign(decoder.result(0, type), pack(decoder, results));
  return true;
}

static Rounding takeRequiredRounding(Decoder &decoder) {
  return Rounding(decoder.takeOne({"rn", "rz", "rm", "rp"}));
}

static bool takeSaturation(Decoder &decoder) {
  Type element = decoder.peekType().element();
  return (element == kF32 || element == kF16) && decoder.take("sat");
}

static bool decodeAddSubMul(Decoder &decoder) {
  Type type = decoder.peekType();
  if (!type.isFloat())
    return false;
  if (type.kind == Type::BFloat)
    decoder.requireTarget(90);
  Handler run = forFloat(type.bytes, [&]<typename T>(T) {
    return decoder.opcode() == "add" ? lanewise([](T a, T b) { return a + b; })
           : decoder.opcode() == "sub"
               ? lanewise([](T a, T b) { return a - b; })
               : lanewise([](T a, T b) { return a * b; });
  });
  return emitArithmetic(
      decoder, {run, 2, takeRounding(decoder).value_or(Rounding::Nearest),
                takeSaturation(decoder)});
}

/// a * b + c with an inexact result rounded to odd, which keeps a second
/// rounding to fewer bits correct.
static double multiplyAddToOdd(double a, double b, double c) {
  double product = a * b, sum = product + c, part = sum - product;
  double error = (product - (sum - part)) + (c - part);
  auto bits = std::bit_cast<uint64_t>(sum);
  if (!std::isfinite(sum) || error == 0 || bits & 1)
    return sum;
  return std::bit_cast<double>((error > 0) == (sum > 0) ? bits + 1 : bits - 1);
}

template <typename Function>
static Handler countingFmas(Function) {
  return [](Warp &warp, const Step &step, Mask active) {
    warp.block.counts.fmas += std::popcount(active);
    Lanewise<Function>::run(warp, step, active);
  };
}

static bool decodeFma(Decoder &decoder) {
  Type type = decoder.peekType();
  if (!type.isFloat())
    return false;
  bool isNarrow = type.element().bytes == 2;
  bool rectifies = isNarrow && decoder.take("relu");
  if (rectifies)
    decoder.requireTarget(80);
  Handler run = forFloat(type.bytes, []<typename T>(T) {
    return countingFmas([](T a, T b, T c) { return std::fma(a, b, c); });
  });
  if (isNarrow)
    run = countingFmas(
        [](float a, float b, float c) { return multiplyAddToOdd(a, b, c); });
  return emitArithmetic(decoder,
                        {run, 3, takeRequiredRounding(decoder),
                         takeSaturation(decoder), rectifies, isNarrow});
}

static bool decodeDiv(Decoder &decoder) {
  Type type = decoder.peekType();
  if (type != kF32 && type != kF64)
    return false;
  if (type == kF32 && decoder.take("approx"))
    return emitArithmetic(decoder, {lanewise([](float a, float b) {
                                      return std::fabs(b) > 0x1p126f
                                                 ? a * std::copysign(0.f, b)
                                                 : a * (1 / b);
                                    }),
                                    2});
  Handler run = forFloat(type.bytes, []<typename T>(T) {
    return lanewise([](T a, T b) { return a / b; });
  });
  return emitArithmetic(decoder, {run, 2,
                                  type == kF32 && decoder.take("full")
                                      ? Rounding::Nearest
                                      : takeRequiredRounding(decoder)});
}

static bool decodeRoot(Decoder &decoder) {
  Type type = decoder.peekType();
  if (type != kF32 && type != kF64)
    return false;
  Handler run = forFloat(type.bytes, [&]<typename T>(T) {
    return decoder.opcode() == "rcp" ? lanewise([](T a) { return 1 / a; })
           : decoder.opcode() == "sqrt"
               ? lanewise([](T a) { return std::sqrt(a); })
               : lanewise([](T a) { return T(1 / std::sqrt(double(a))); });
  });
  if (decoder.take("approx"))
    return emitArithmetic(decoder, {run, 1});
  return decoder.opcode() != "rsqrt" &&
         emitArithmetic(decoder, {run, 1, takeRequiredRounding(decoder)});
}

/// These give the host's result, which is closer than a GPU's need be.
static bool decodeApproximation(Decoder &decoder) {
  std::string_view name = decoder.opcode();
  Type type = decoder.peekType();
  if (!type.isFloat() || type == kF64 ||
      (type != kF32 && name != "ex2" && name != "tanh"))
    return false;
  decoder.takeOne({"approx"});
  if (name == "tanh" || type != kF32)
    decoder.requireTarget(type.kind == Type::BFloat ? 90 : 75);
  Handler run = name == "ex2"   ? lanewise([](float a) { return exp2f(a); })
                : name == "lg2" ? lanewise([](float a) { return log2f(a); })
                : name == "sin" ? lanewise([](float a) { return sinf(a); })
                : name == "cos" ? lanewise([](float a) { return cosf(a); })
                                : lanewise([](float a) { return tanhf(a); });
  return emitArithmetic(decoder, {run, 1});
}

template <typename T, bool IsMax, bool KeepsNan>
static Handler extremum() {
  return lanewise([](T a, T b) -> T {
    // -0 is less than +0.
    bool isLess = (a < b) | ((a == b) & std::signbit(a));
    T chosen = isLess != IsMax ? a : b;
    if constexpr (KeepsNan)
      return std::isunordered(a, b) ? std::numeric_limits<T>::quiet_NaN()
                                    : chosen;
    return std::isnan(a) ? b : std::isnan(b) ? a : chosen;
  });
}

static bool decodeMinMax(Decoder &decoder) {
  Type type = decoder.peekType();
  if (!type.isFloat())
    return false;
  bool keepsNan = type != kF64 && decoder.take("NaN");
  if (keepsNan || type.element().bytes == 2)
    decoder.requireTarget(80);
  Handler run = forFloat(type.bytes, [&]<typename T>(T) {
    if (decoder.opcode() == "max")
      return keepsNan ? extremum<T, true, true>() : extremum<T, true, false>();
    return keepsNan ? extremum<T, false, true>() : extremum<T, false, false>();
  });
  return emitArithmetic(decoder, {run, 2});
}

static bool decodeSign(Decoder &decoder) {
  Type type = decoder.peekType();
  if (!type.isFloat())
    return false;
  std::string_view name = decoder.opcode();
  Handler run = forFloat(type.bytes, [&]<typename T>(T) {
    return name == "neg" ? lanewise([](T a) { return -a; })
           : name == "abs"
               ? lanewise([](T a) { return std::fabs(a); })
               // The sign comes from the first operand.
               : lanewise([](T a, T b) { return std::copysign(b, a); });
  });
  return emitArithmetic(decoder, {run, name == "copysign" ? 2u : 1u});
}

void simulator::addFloatOpcodes(Opcodes &opcodes) {
  opcodes.insert({{"add", decodeAddSubMul},
                  {"sub", decodeAddSubMul},
                  {"mul", decodeAddSubMul},
                  {"fma", decodeFma},
                  {"mad", decodeFma},
                  {"div", decodeDiv},
                  {"rcp", decodeRoot},
                  {"sqrt", decodeRoot},
                  {"rsqrt", decodeRoot},
                  {"ex2", decodeApproximation},
                  {"lg2", decodeApproximation},
                  {"sin", decodeApproximation},
                  {"cos", decodeApproximation},
                  {"tanh", decodeApproximation},
                  {"min", decodeMinMax},
                  {"max", decodeMinMax},
                  {"neg", decodeSign},
                  {"abs", decodeSign},
                  {"copysign", decodeSign}});
}
