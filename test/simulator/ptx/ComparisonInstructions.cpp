// Comparisons, and the instructions that select by their results.

#include "Floats.h"
#include "Lanes.h"

#include <cmath>

using namespace simulator;

namespace {
enum Relation : uint8_t { Eq, Ne, Lt, Le, Gt, Ge };
} // namespace

/// False if either operand is a NaN.
template <typename T>
static Handler ordered(Relation relation) {
  return relation == Eq   ? lanewise([](T a, T b) { return a == b; })
         : relation == Ne ? lanewise([](T a, T b) { return a < b || a > b; })
         : relation == Lt || relation == Gt
             ? lanewise([](T a, T b) { return a < b; })
             : lanewise([](T a, T b) { return a <= b; });
}

static Slot invert(Decoder &decoder, Slot predicate) {
  return decoder.compute(onPredicates([](Mask a) { return ~a; }), 0,
                         {predicate});
}

/// Compares operands 1 and 2: one predicate, or one for each half of a pair.
static Slots compare(Decoder &decoder, Type type) {
  Type element = type.element();
  int relation = decoder.takeAny({"eq", "ne", "lt", "le", "gt", "ge"});
  bool inverts = false, flushes = false;
  Handler run = nullptr;
  if (type.isFloat()) {
    if (type.kind == Type::BFloat)
      decoder.requireTarget(90);
    flushes = type != kF64 && decoder.take("ftz");
    // An unordered relation is the inverse of the opposite ordered one.
    if (relation < 0) {
      relation = decoder.takeOne(
          {"neu", "equ", "geu", "gtu", "leu", "ltu", "nan", "num"});
      inverts = relation != 7;
    }
    run = forFloat(type.bytes, [&]<typename T>(T) {
      return relation > Ge
                 ? lanewise([](T a, T b) { return !std::isunordered(a, b); })
                 : ordered<T>(Relation(relation));
    });
  } else {
    if (relation < 0 && type.kind == Type::Unsigned)
      relation = Lt + decoder.takeOne({"lo", "ls", "hi", "hs"});
    if (relation < 0 || !type.isInteger() || type.bytes < 2 || type.isPair ||
        (type.kind == Type::Bits && relation > Ne))
      decoder.fail("lacks a comparison that its type has");
    run = forInteger(
        type, [&]<typename T>(T) { return ordered<T>(Relation(relation)); });
  }

  unsigned halves = type.isPair ? 2 : 1;
  Slots left = unpack(decoder, decoder.source(1, type), halves);
  Slots right = unpack(decoder, decoder.source(2, type), halves);
  if (relation == Gt || relation == Ge)
    std::swap(left, right);
  Slots results;
  for (unsigned half = 0; half < halves; ++half) {
    Slots sources{left[half], right[half]};
    if (type.isFloat())
      for (Slot &value : sources)
        value = widen(decoder,
                      flushes ? flushToZero(decoder, value, element) : value,
                      element);
    Slot result = decoder.compute(run, 0, sources);
    results.push_back(inverts ? invert(decoder, result) : result);
  }
  return results;
}

/// Applies .and, .or or .xor with operand 3, if the instruction has one.
static void combine(Decoder &decoder, Slots &predicates) {
  static constexpr Handler kOperations[] = {
      onPredicates([](Mask a, Mask b) { return a & b; }),
      onPredicates([](Mask a, Mask b) { return a | b; }),
      onPredicates([](Mask a, Mask b) { return a ^ b; })};
  int operation = decoder.takeAny({"and", "or", "xor"});
  if (operation < 0)
    return;
  Slot other = decoder.source(3, kPred);
  for (Slot &predicate : predicates)
    predicate = decoder.compute(kOperations[operation], 0, {predicate, other});
}

static bool decodeSetp(Decoder &decoder) {
  Slots values = compare(decoder, decoder.takeType());
  const Operand &result = decoder.operand(0);
  if (result.kind != Operand::Pair) {
    if (values.size() != 1)
      decoder.fail("needs two results");
    combine(decoder, values);
    decoder.assign(decoder.result(result, kPred), values[0]);
    return true;
  }
  if (values.size() == 1)
    values.push_back(invert(decoder, values[0]));
  combine(decoder, values);
  // One step writes both, since either may be the guard.
  decoder.emit(
      [](Warp &warp, const Step &step, Mask active) {
        for (unsigned i : {0, 1})
          warp.writePredicate(step.slots[i], warp.predicate(step.slots[i + 2]),
                              active);
      },
      {decoder.result(result.items[0], kPred),
       decoder.result(result.items[1], kPred)},
      values);
  return true;
}

static Handler selectHandler(Type type) {
  return forUnsigned(type, []<typename T>(T) {
    return lanewise([](T a, T b, bool c) { return c ? a : b; });
  });
}

static bool decodeSet(Decoder &decoder) {
  Type type = decoder.takeType();
  Slots values = compare(decoder, decoder.takeType());
  combine(decoder, values);
  Type part{type.kind, type.bytes / unsigned(values.size())};
  if (part.bytes != 2 && part.bytes != 4)
    return false;
  uint64_t yes = part == kF32    ? 0x3f800000
                 : part == kF16  ? 0x3c00
                 : part == kBF16 ? 0x3f80
                                 : ~0ull;
  for (Slot &value : values)
    value = decoder.compute(selectHandler(part), part.bytes,
                            {decoder.literal(yes, part.bytes),
                             decoder.literal(0, part.bytes), value});
  decoder.assign(decoder.result(0, type), pack(decoder, values));
  return true;
}

static bool decodeSelp(Decoder &decoder) {
  Type type = decoder.takeType();
  return type.bytes >= 2 && emitInstruction(decoder, selectHandler(type), type,
                                            {type, type, kPred});
}

static bool decodeTestp(Decoder &decoder) {
  Type type = decoder.takeType();
  if (type != kF32 && type != kF64)
    return false;
  int test = decoder.takeOne(
      {"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  Handler run = forFloat(type.bytes, [&]<typename T>(T) {
    const Handler tests[] = {
        lanewise([](T a) { return std::isfinite(a); }),
        lanewise([](T a) { return std::isinf(a); }),
        lanewise([](T a) { return !std::isnan(a); }),
        lanewise([](T a) { return std::isnan(a); }),
        // PTX counts zeros as normal.
        lanewise([](T a) { return std::isnormal(a) || a == 0; }),
        lanewise([](T a) { return std::fpclassify(a) == FP_SUBNORMAL; })};
    return tests[test];
  });
  return emitInstruction(decoder, run, kPred, {type});
}

void simulator::addComparisonOpcodes(Opcodes &opcodes) {
  opcodes.insert({{"setp", decodeSetp},
                  {"set", decodeSet},
                  {"selp", decodeSelp},
                  {"testp", decodeTestp}});
}
