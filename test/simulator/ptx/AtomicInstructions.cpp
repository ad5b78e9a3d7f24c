// atom and red. Lanes take their turns in order.

#include "Access.h"
#include "Floats.h"
#include "Lanes.h"

#include <algorithm>
#include <cmath>

using namespace simulator;

/// `Update` maps the old value and the two operands to the new value.
template <typename T, typename Update>
static Handler atomic(Update) {
  return [](Warp &warp, const Step &step, Mask active) {
    Access access(warp, step, active);
    access.locate();
    access.countLoad();
    access.countStore();
    if (access.shared)
      warp.block.shared.update(warp, step, access.offsets, access.shared);
    forEachLane(active, [&](unsigned lane) {
      T old;
      memcpy(&old, access.pointers[lane], sizeof old);
      T fresh = Update()(old, warp.lanes<T>(step.slots[2])[lane],
                         warp.lanes<T>(step.slots[3])[lane]);
      memcpy(access.pointers[lane], &fresh, sizeof fresh);
      warp.lanes<T>(step.slots[0])[lane] = old;
    });
  };
}

static float flush(float value) {
  return std::isnormal(value) || !std::isfinite(value)
             ? value
             : std::copysign(0, value);
}

template <auto Widen, auto Narrow>
static Handler narrowAddition(bool isPair) {
  static constexpr auto kAdd = [](uint16_t a, uint16_t b) -> uint32_t {
    return Narrow(Widen(a) + Widen(b));
  };
  if (!isPair)
    return atomic<uint16_t>([](auto a, auto b, auto) { return kAdd(a, b); });
  return atomic<uint32_t>([](auto a, auto b, auto) {
    return kAdd(a, b) | kAdd(a >> 16, b >> 16) << 16;
  });
}

static Handler floatAddition(Decoder &decoder, Type type, Space space) {
  decoder.takeOne({"add"});
  // Only global memory's adder flushes subnormal f32 values.
  if (type == kF32 && space != Space::Shared)
    return atomic<float>(
        [](float a, float b, float) { return flush(flush(a) + flush(b)); });
  if (type == kF32 || type == kF64)
    return forFloat(type.bytes, []<typename T>(T) {
      return atomic<T>([](T a, T b, T) { return a + b; });
    });
  decoder.takeOne({"noftz"});
  if (type.kind == Type::Float)
    return narrowAddition<fromHalf, toHalf>(type.isPair);
  decoder.requireTarget(90);
  return narrowAddition<fromBFloat, toBFloat>(type.isPair);
}

static Handler integerUpdate(Decoder &decoder, Type type) {
  int extremum = decoder.takeAny({"min", "max"});
  if (extremum >= 0)
    return forInteger(type, [&]<typename T>(T) {
      return extremum ? atomic<T>([](T a, T b, T) { return std::max(a, b); })
                      : atomic<T>([](T a, T b, T) { return std::min(a, b); });
    });
  int operation =
      decoder.takeOne({"add", "and", "or", "xor", "exch", "inc", "dec"});
  return forUnsigned(type, [&]<typename T>(T) {
    const Handler operations[] = {
        atomic<T>([](T a, T b, T) { return a + b; }),
        atomic<T>([](T a, T b, T) { return a & b; }),
        atomic<T>([](T a, T b, T) { return a | b; }),
        atomic<T>([](T a, T b, T) { return a ^ b; }),
        atomic<T>([](T, T b, T) { return b; }),
        atomic<T>([](T a, T b, T) { return a >= b ? 0 : a + 1; }),
        atomic<T>([](T a, T b, T) { return a == 0 || a > b ? b : a - 1; })};
    return operations[operation];
  });
}

static bool decodeAtomic(Decoder &decoder) {
  decoder.takeAny({"relaxed", "acquire", "release", "acq_rel"});
  decoder.takeAny({"cta", "gpu", "sys"});
  Type type = decoder.peekType().isFloat() ? decoder.takeType()
                                           : takeIntegerType(decoder);
  bool hasResult = decoder.opcode() == "atom";
  Address address = decoder.address(hasResult, decoder.takeSpace());
  if (address.space > Space::Shared || address.space == Space::Const)
    decoder.fail("needs global or shared memory");
  Slots values(2, decoder.source(hasResult + 1, type));
  Handler run = nullptr;
  if (type.isFloat()) {
    run = floatAddition(decoder, type, address.space);
  } else if (hasResult && decoder.take("cas")) {
    values[1] = decoder.source(3, type);
    run = forUnsigned(type, []<typename T>(T) {
      return atomic<T>([](T a, T b, T c) { return a == b ? c : a; });
    });
  } else {
    run = integerUpdate(decoder, type);
  }
  Slot result =
      hasResult ? decoder.result(0, type) : decoder.temporary(type.bytes);
  decoder.emitAccess(run, {result}, address, values, type.bytes);
  decoder.program.noteStore(address.space, type.bytes);
  return true;
}

void simulator::addAtomicOpcodes(Opcodes &opcodes) {
  opcodes.insert({{"atom", decodeAtomic}, {"red", decodeAtomic}});
}
