// Copies between registers: whole, resized, in parts, or as another kind of
// address.

#include "Lanes.h"

using namespace simulator;

Handler simulator::copyHandler(unsigned bytes) {
  if (!bytes)
    return onPredicates([](Mask a) { return a; });
  return forBits(bytes,
                 []<typename T>(T) { return lanewise([](T a) { return a; }); });
}

Slot simulator::resize(Decoder &decoder, Slot value, unsigned bytes,
                       bool isSigned) {
  if (decoder.bytesOf(value) == bytes)
    return value;
  Handler run = forBits(decoder.bytesOf(value), [&]<typename From>(From) {
    return forBits(bytes, [&]<typename To>(To) {
      if constexpr (sizeof(To) > sizeof(From))
        if (isSigned)
          return lanewise([](std::make_signed_t<From> a) { return To(a); });
      return lanewise([](From a) { return To(a); });
    });
  });
  return decoder.compute(run, bytes, {value});
}

/// Calls `choose` with values of the whole's type and of the part's.
template <typename Choose>
static Handler forParts(unsigned wholeBytes, unsigned partBytes,
                        Choose choose) {
  return forBits(wholeBytes, [&]<typename Whole>(Whole) {
    return forBits(partBytes, [&]<typename Part>(Part) -> Handler {
      if constexpr (sizeof(Whole) > sizeof(Part))
        return choose(Whole(), Part());
      return nullptr;
    });
  });
}

template <typename Whole, typename Part>
static void runUnpack(Warp &warp, const Step &step, Mask active) {
  constexpr unsigned kCount = sizeof(Whole) / sizeof(Part);
  const Whole *whole = warp.lanes<Whole>(step.slots[kCount]);
  for (unsigned i = 0; i < kCount; ++i) {
    Part parts[kLanes];
#pragma nounroll
    for (unsigned lane = 0; lane < kLanes; ++lane)
      parts[lane] = whole[lane] >> 8 * sizeof(Part) * i;
    warp.write(step.slots[i], parts, active);
  }
}

template <typename Whole, typename Part>
static void runPack(Warp &warp, const Step &step, Mask active) {
  Whole whole[kLanes] = {};
  for (unsigned i = 0; i < sizeof(Whole) / sizeof(Part); ++i) {
    const Part *parts = warp.lanes<Part>(step.slots[i + 1]);
#pragma nounroll
    for (unsigned lane = 0; lane < kLanes; ++lane)
      whole[lane] |= Whole(parts[lane]) << 8 * sizeof(Part) * i;
  }
  warp.write(step.slots[0], whole, active);
}

Slots simulator::unpack(Decoder &decoder, Slot value, unsigned count) {
  if (count == 1)
    return {value};
  unsigned bytes = decoder.bytesOf(value);
  Slots parts(count);
  for (Slot &part : parts)
    part = decoder.temporary(bytes / count);
  decoder.emit(
      forParts(bytes, bytes / count,
               []<typename W, typename P>(W, P) { return runUnpack<W, P>; }),
      parts, {value});
  return parts;
}

Slot simulator::pack(Decoder &decoder, const Slots &parts) {
  if (parts.size() == 1)
    return parts[0];
  unsigned partBytes = decoder.bytesOf(parts[0]);
  unsigned bytes = partBytes * parts.size();
  return decoder.compute(
      forParts(bytes, partBytes,
               []<typename W, typename P>(W, P) { return runPack<W, P>; }),
      bytes, parts);
}

static bool decodeMov(Decoder &decoder) {
  Type type = decoder.takeType();
  const Operand &to = decoder.operand(0), &from = decoder.operand(1);
  if (to.kind != Operand::Vector && from.kind != Operand::Vector)
    return emitInstruction(decoder, copyHandler(type.bytes), type, {type});

  const std::vector<Operand> &items =
      (to.kind == Operand::Vector ? to : from).items;
  unsigned count = items.size();
  if (!std::has_single_bit(count) || count > 4 || count > type.bytes)
    decoder.fail("cannot divide its type among the vector's elements");
  Type part{Type::Bits, type.bytes / count};
  if (to.kind == Operand::Vector) {
    Slots parts = unpack(decoder, decoder.source(from, type), count);
    for (unsigned i = 0; i < count; ++i)
      decoder.assign(decoder.result(items[i], part), parts[i]);
    return true;
  }
  Slots parts;
  for (const Operand &item : items)
    parts.push_back(decoder.source(item, part));
  decoder.assign(decoder.result(to, type), pack(decoder, parts));
  return true;
}

static uint64_t windowOf(Space space) {
  return space == Space::Shared  ? kSharedWindow
         : space == Space::Local ? kLocalWindow
         : space == Space::Param ? kParamWindow
                                 : 0;
}

static bool decodeCvta(Decoder &decoder) {
  decoder.takeOne({"u64"});
  Space space = decoder.takeSpace();
  uint64_t shift = decoder.take("to") ? -windowOf(space) : windowOf(space);
  decoder.emit(lanewise([](uint64_t a, uint64_t b) { return a + b; }),
               {decoder.result(0, kB64)},
               {decoder.source(1, kB64), decoder.literal(shift, 8)});
  return space != Space::Generic;
}

static bool decodeIsspacep(Decoder &decoder) {
  Space space = decoder.takeSpace();
  decoder.emit(lanewise([](uint64_t a, uint64_t window) {
                 return window ? a >> 32 == window >> 32 : a < kSharedWindow;
               }),
               {decoder.result(0, kPred)},
               {decoder.source(1, kB64), decoder.literal(windowOf(space), 8)});
  return space != Space::Generic && space != Space::Const;
}

void simulator::addMoveOpcodes(Opcodes &opcodes) {
  opcodes.insert(
      {{"mov", decodeMov}, {"cvta", decodeCvta}, {"isspacep", decodeIsspacep}});
}
