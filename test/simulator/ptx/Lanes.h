// Makes handlers from functions of one lane:
//
//   lanewise([](float a, float b) { return a < b; })
//
// reads two f32 slots and writes a predicate. The function also runs on the
// inactive lanes, so that the loop vectorises, and must not trap on any value.

#ifndef INGOT_TEST_SIMULATOR_PTX_LANES_H
#define INGOT_TEST_SIMULATOR_PTX_LANES_H

#include "Decoder.h"
#include "Warp.h"

#include <type_traits>
#include <utility>

namespace simulator {

template <typename T>
struct LaneReader {
  LaneReader(const Warp &warp, Slot slot) : values(warp.lanes<T>(slot)) {}
  T operator[](unsigned lane) const { return values[lane]; }
  const T *values;
};

template <>
struct LaneReader<bool> {
  LaneReader(const Warp &warp, Slot slot) : bits(warp.predicate(slot)) {}
  bool operator[](unsigned lane) const { return bits >> lane & 1; }
  Mask bits;
};

template <typename Function,
          typename Signature = decltype(&Function::operator())>
struct Lanewise;

template <typename Function, typename Result, typename... Arguments>
struct Lanewise<Function, Result (Function::*)(Arguments...) const> {
  using Indices = std::index_sequence_for<Arguments...>;

  [[gnu::always_inline]] static void apply(Warp &warp, Slot slot, Mask active,
                                           LaneReader<Arguments>... sources) {
    if constexpr (std::is_same_v<Result, bool>) {
      Mask bits = 0;
#pragma nounroll
      for (unsigned lane = 0; lane < kLanes; ++lane)
        bits |= Mask(Function()(sources[lane]...)) << lane;
      warp.writePredicate(slot, bits, active);
    } else {
      alignas(64) Result values[kLanes];
#pragma nounroll
      for (unsigned lane = 0; lane < kLanes; ++lane)
        values[lane] = Function()(sources[lane]...);
      warp.write(slot, values, active);
    }
  }

  static void run(Warp &warp, const Step &step, Mask active) {
    [&]<size_t... I>(std::index_sequence<I...>) {
      apply(warp, step.slots[0], active, {warp, step.slots[I + 1]}...);
    }(Indices());
  }

  static void runOnPredicates(Warp &warp, const Step &step, Mask active) {
    [&]<size_t... I>(std::index_sequence<I...>) {
      warp.writePredicate(step.slots[0],
                          Function()(warp.predicate(step.slots[I + 1])...),
                          active);
    }(Indices());
  }
};

template <typename Function>
constexpr Handler lanewise(Function) {
  return Lanewise<Function>::run;
}

/// From a function of whole masks.
template <typename Function>
constexpr Handler onPredicates(Function) {
  return Lanewise<Function>::runOnPredicates;
}

/// Each calls `choose` with a value of the C++ type that matches.
template <typename Choose>
Handler forBits(unsigned bytes, Choose choose) {
  return bytes == 1   ? choose(uint8_t())
         : bytes == 2 ? choose(uint16_t())
         : bytes == 4 ? choose(uint32_t())
                      : choose(uint64_t());
}

/// For arithmetic, which has no 8-bit types.
template <typename Choose>
Handler forUnsigned(Type type, Choose choose) {
  return type.bytes == 2   ? choose(uint16_t())
         : type.bytes == 4 ? choose(uint32_t())
                           : choose(uint64_t());
}

template <typename Choose>
Handler forInteger(Type type, Choose choose) {
  return forUnsigned(type, [&]<typename T>(T) -> Handler {
    return type.kind == Type::Signed ? choose(std::make_signed_t<T>())
                                     : choose(T());
  });
}

template <typename Choose>
Handler forFloat(unsigned bytes, Choose choose) {
  return bytes == 8 ? choose(double()) : choose(float());
}

/// Emits the whole of an instruction `opcode result, sources...`.
inline bool emitInstruction(Decoder &decoder, Handler run, Type result,
                            std::initializer_list<Type> sources) {
  Slots slots;
  for (Type type : sources)
    slots.push_back(decoder.source(slots.size() + 1, type));
  decoder.emit(run, {decoder.result(0, result)}, slots);
  return true;
}

/// Takes a 16-, 32- or 64-bit integer type.
inline Type takeIntegerType(Decoder &decoder) {
  Type type = decoder.takeType();
  if (!type.isInteger() || type.bytes < 2 || type.isPair)
    decoder.fail("does not take this type");
  return type;
}

} // namespace simulator

#endif // INGOT_TEST_SIMULATOR_PTX_LANES_H
