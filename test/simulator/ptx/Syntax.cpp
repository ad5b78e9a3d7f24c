// The names of types and state spaces, and the values of literals.

#include "Syntax.h"

#include <bit>
#include <cstdarg>
#include <cstdio>

using namespace simulator;

std::string simulator::format(const char *pattern, ...) {
  char text[1024];
  va_list arguments;
  va_start(arguments, pattern);
  vsnprintf(text, sizeof text, pattern, arguments);
  va_end(arguments);
  return text;
}

std::optional<Type> Type::parse(std::string_view name) {
  static constexpr std::pair<std::string_view, Type> kTypes[] = {
      {"b32", kB32},
      {"b64", kB64},
      {"f32", kF32},
      {"b16", kB16},
      {"b8", {Bits, 1}},
      {"s8", {Signed, 1}},
      {"s16", {Signed, 2}},
      {"s32", {Signed, 4}},
      {"s64", {Signed, 8}},
      {"u8", {Unsigned, 1}},
      {"u16", {Unsigned, 2}},
      {"u32", {Unsigned, 4}},
      {"u64", {Unsigned, 8}},
      {"f16", kF16},
      {"bf16", kBF16},
      {"f64", kF64},
      {"pred", kPred},
      {"tf32", {Tf32, 4}},
      {"f16x2", {Float, 4, true}},
      {"bf16x2", {BFloat, 4, true}},
      {"s16x2", {Signed, 4, true}},
      {"u16x2", {Unsigned, 4, true}}};
  for (auto [spelling, type] : kTypes)
    if (spelling == name)
      return type;
  return std::nullopt;
}

std::optional<Space> simulator::parseSpace(std::string_view name) {
  static constexpr std::pair<std::string_view, Space> kSpaces[] = {
      {"global", Space::Global},      {"shared", Space::Shared},
      {"shared::cta", Space::Shared}, {"const", Space::Const},
      {"local", Space::Local},        {"param", Space::Param},
      {"param::entry", Space::Param}, {"param::func", Space::Param},
      {"reg", Space::Register}};
  for (auto [spelling, space] : kSpaces)
    if (spelling == name)
      return space;
  return std::nullopt;
}

std::optional<uint64_t> Operand::literalAs(Type type) const {
  if (kind == Integer && type == kPred)
    return value ? ~0u : 0;
  if (kind == Integer && type != kF32 && type != kF64)
    return value;
  if ((kind == Single && (type == kF32 || type == kB32)) ||
      (kind == Double && (type == kF64 || type == kB64)))
    return value;
  if (kind == Single && type == kF64)
    return std::bit_cast<uint64_t>(
        double(std::bit_cast<float>(uint32_t(value))));
  if (kind == Double && type == kF32)
    return std::bit_cast<uint32_t>(float(std::bit_cast<double>(value)));
  return std::nullopt;
}
