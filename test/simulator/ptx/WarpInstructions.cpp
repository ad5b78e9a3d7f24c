// Instructions that exchange registers between the lanes of a warp. Each has
// its member mask as its last operand.

#include "Lanes.h"

#include <algorithm>

using namespace simulator;

namespace {
enum Shuffle : uint8_t { Up, Down, Butterfly, Index };
enum Vote : uint8_t { All, Any, Uniform, Ballot };
} // namespace

template <Shuffle Mode>
static void runShuffle(Warp &warp, const Step &step, Mask active) {
  const auto *values = warp.lanes<uint32_t>(step.slots[2]);
  const auto *operands = warp.lanes<int32_t>(step.slots[3]);
  const auto *limits = warp.lanes<int32_t>(step.slots[4]);
  const auto *members = warp.lanes<Mask>(step.slots[5]);
  uint32_t results[kLanes], sources[kLanes];
  Mask inRange = 0, undefined = 0;
#pragma nounroll
  for (int lane = 0; lane < int(kLanes); ++lane) {
    int b = operands[lane] & 31, segment = limits[lane] >> 8 & 31;
    int first = lane & segment, last = first | (limits[lane] & 31 & ~segment);
    int source = Mode == Up          ? lane - b
                 : Mode == Down      ? lane + b
                 : Mode == Butterfly ? lane ^ b
                                     : first | (b & ~segment);
    bool isValid = Mode == Up ? source >= last : source <= last;
    sources[lane] = isValid ? source : lane;
    inRange |= Mask(isValid) << lane;
    undefined |= (~(active & members[lane]) >> sources[lane] & 1) << lane;
  }
  if (undefined &= active)
    warp.fail(step, firstLane(undefined), Fault::Other,
              format("shuffles from lane %u, which has exited or is not in "
                     "the member mask",
                     sources[firstLane(undefined)]));
  for (unsigned lane = 0; lane < kLanes; ++lane)
    results[lane] = values[sources[lane]];
  warp.write(step.slots[0], results, active);
  warp.writePredicate(step.slots[1], inRange, active);
}

static bool decodeShfl(Decoder &decoder) {
  static constexpr Handler kModes[] = {runShuffle<Up>, runShuffle<Down>,
                                       runShuffle<Butterfly>,
                                       runShuffle<Index>};
  decoder.takeOne({"sync"});
  decoder.takeOne({"b32"});
  const Operand &result = decoder.operand(0);
  Slots results =
      result.kind == Operand::Pair
          ? Slots{decoder.result(result.items[0], kB32),
                  decoder.result(result.items[1], kPred)}
          : Slots{decoder.result(result, kB32), decoder.temporary(0)};
  decoder
      .emit(kModes[decoder.takeOne({"up", "down", "bfly", "idx"})], results,
            {decoder.source(1, kB32), decoder.source(2, kB32),
             decoder.source(3, kB32), decoder.source(4, kB32)})
      .flow = Flow::Converge;
  return true;
}

static void runVote(Warp &warp, const Step &step, Mask active) {
  Mask votes = warp.predicate(step.slots[1]), outcome = 0;
  Mask ballots[kLanes];
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    Mask voters = warp.lanes<Mask>(step.slots[2])[lane] & active;
    ballots[lane] = votes & voters;
    bool all = ballots[lane] == voters, any = ballots[lane];
    outcome |= Mask(step.immediate == All   ? all
                    : step.immediate == Any ? any
                                            : all || !any)
               << lane;
  }
  if (step.immediate == Ballot)
    warp.write(step.slots[0], ballots, active);
  else
    warp.writePredicate(step.slots[0], outcome, active);
}

static bool decodeVote(Decoder &decoder) {
  decoder.takeOne({"sync"});
  int mode = decoder.takeOne({"all", "any", "uni", "ballot"});
  decoder.takeOne({mode == Ballot ? "b32" : "pred"});
  Step &step =
      decoder.emit(runVote, {decoder.result(0, mode == Ballot ? kB32 : kPred)},
                   {decoder.source(1, kPred), decoder.source(2, kB32)});
  step.flow = Flow::Converge;
  step.immediate = mode;
  return true;
}

template <typename T, typename Combine>
static Handler reduction(Combine) {
  return [](Warp &warp, const Step &step, Mask active) {
    const T *values = warp.lanes<T>(step.slots[1]);
    T results[kLanes] = {};
    for (Mask rest = active; rest;) {
      Mask group = warp.lanes<Mask>(step.slots[2])[firstLane(rest)] & active;
      T total = values[firstLane(group)];
      forEachLane(group & (group - 1), [&](unsigned lane) {
        total = Combine()(total, values[lane]);
      });
      forEachLane(group, [&](unsigned lane) { results[lane] = total; });
      rest &= ~group;
    }
    warp.write(step.slots[0], results, active);
  };
}

static bool decodeRedux(Decoder &decoder) {
  decoder.requireTarget(80);
  decoder.takeOne({"sync"});
  int operation = decoder.takeOne({"add", "min", "max", "and", "or", "xor"});
  bool isSigned = operation < 3 ? decoder.takeOne({"u32", "s32"})
                                : decoder.takeOne({"b32"});
  auto min = [](auto a, auto b) { return std::min(a, b); };
  auto max = [](auto a, auto b) { return std::max(a, b); };
  const Handler operations[] = {
      reduction<uint32_t>(std::plus()),
      isSigned ? reduction<int32_t>(min) : reduction<uint32_t>(min),
      isSigned ? reduction<int32_t>(max) : reduction<uint32_t>(max),
      reduction<uint32_t>(std::bit_and()),
      reduction<uint32_t>(std::bit_or()),
      reduction<uint32_t>(std::bit_xor())};
  decoder
      .emit(operations[operation], {decoder.result(0, kB32)},
            {decoder.source(1, kB32), decoder.source(2, kB32)})
      .flow = Flow::Converge;
  return true;
}

static bool decodeActivemask(Decoder &decoder) {
  decoder.takeOne({"b32"});
  Handler run = [](Warp &warp, const Step &step, Mask active) {
    forEachLane(active, [&](unsigned lane) {
      warp.lanes<Mask>(step.slots[0])[lane] = active;
    });
  };
  return emitInstruction(decoder, run, kB32, {});
}

void simulator::addWarpOpcodes(Opcodes &opcodes) {
  opcodes.insert({{"shfl", decodeShfl},
                  {"vote", decodeVote},
                  {"redux", decodeRedux},
                  {"activemask", decodeActivemask}});
}
