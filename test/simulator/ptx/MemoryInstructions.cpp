// Loads, stores and asynchronous copies.

#include "Access.h"
#include "Lanes.h"

#include <algorithm>

using namespace simulator;

template <typename T, unsigned Count>
static void runLoad(Warp &warp, const Step &step, Mask active) {
  Access access(warp, step, active);
  access.locate();
  access.countLoad();
  access.checkLoad();
  if (access.shared)
    warp.block.shared.read(warp, step, access.offsets, access.shared);
  alignas(64) T loaded[kLanes][Count];
  if (access.isContiguous) {
    memcpy(loaded, access.pointers[0], sizeof loaded);
  } else if (active == kAllLanes) {
    for (unsigned lane = 0; lane < kLanes; ++lane)
      memcpy(loaded[lane], access.pointers[lane], sizeof loaded[0]);
  } else {
    memset(loaded, 0, sizeof loaded);
    forEachLane(active, [&](unsigned lane) {
      memcpy(loaded[lane], access.pointers[lane], sizeof loaded[0]);
    });
  }
  alignas(64) T values[Count][kLanes];
#pragma nounroll
  for (unsigned lane = 0; lane < kLanes; ++lane)
    for (unsigned i = 0; i < Count; ++i)
      values[i][lane] = loaded[lane][i];
  for (unsigned i = 0; i < Count; ++i)
    warp.write(step.slots[i], values[i], active);
}

template <typename T, unsigned Count>
static void runStore(Warp &warp, const Step &step, Mask active) {
  Access access(warp, step, active);
  access.locate();
  access.countStore();
  alignas(64) T stored[kLanes][Count];
#pragma nounroll
  for (unsigned lane = 0; lane < kLanes; ++lane)
    for (unsigned i = 0; i < Count; ++i)
      stored[lane][i] = warp.lanes<T>(step.slots[i + 1])[lane];
  access.checkStore(reinterpret_cast<const char *>(stored));
  if (access.shared)
    warp.block.shared.write(warp, step, access.offsets, access.shared,
                            reinterpret_cast<const char *>(stored));
  if (access.isContiguous)
    memcpy(access.pointers[0], stored, sizeof stored);
  else
    forEachLane(active & ~access.shared, [&](unsigned lane) {
      memcpy(access.pointers[lane], stored[lane], sizeof stored[0]);
    });
}

/// Takes the modifiers that only advise the caches.
static void takeCacheHints(Decoder &decoder) {
  decoder.takeAny({"L1::evict_normal", "L1::evict_unchanged", "L1::evict_first",
                   "L1::evict_last", "L1::no_allocate"});
  decoder.takeAny({"L2::64B", "L2::128B"});
  if (decoder.take("L2::256B"))
    decoder.requireTarget(80);
}

/// Takes what ld and st have in common, and returns the number of elements.
static unsigned takeAccessModifiers(Decoder &decoder, Type type) {
  if (decoder.takeAny({"weak", "volatile", "relaxed", "acquire", "release"}) >
      1)
    decoder.takeOne({"cta", "gpu", "sys"});
  takeCacheHints(decoder);
  unsigned count = 1u << (decoder.takeAny({"v2", "v4"}) + 1);
  if (!type.bytes || count * type.bytes > 16)
    decoder.fail("must access 1 to 16 bytes");
  return count;
}

static bool decodeLoad(Decoder &decoder) {
  Type type = decoder.takeType();
  Space space = decoder.takeSpace();
  unsigned count = takeAccessModifiers(decoder, type);
  decoder.takeAny({"ca", "cg", "cs", "lu", "cv"});
  if (space == Space::Global)
    decoder.take("nc");

  Slots values(count);
  std::optional<size_t> offset =
      space == Space::Param ? decoder.parameterOffset(1, count * type.bytes)
                            : std::nullopt;
  for (unsigned i = 0; i < count; ++i)
    values[i] = offset ? decoder.input(Input::Parameter,
                                       *offset + i * type.bytes, type.bytes)
                       : decoder.temporary(type.bytes);
  if (!offset) {
    Handler run = forBits(type.bytes, [&]<typename T>(T) {
      return count == 1   ? runLoad<T, 1>
             : count == 2 ? runLoad<T, 2>
                          : runLoad<T, 4>;
    });
    decoder.emitAccess(run, values, decoder.address(1, space), {},
                       count * type.bytes);
  }
  std::vector<Operand> results = decoder.elements(0, count);
  for (unsigned i = 0; i < count; ++i)
    decoder.assignExtended(results[i], values[i], type);
  return true;
}

static bool decodeStore(Decoder &decoder) {
  Type type = decoder.takeType();
  Address address = decoder.address(0, decoder.takeSpace());
  if (address.space == Space::Const || address.space == Space::Param)
    decoder.fail("writes read-only memory");
  unsigned count = takeAccessModifiers(decoder, type);
  decoder.takeAny({"wb", "cg", "cs", "wt"});
  Slots values;
  for (const Operand &value : decoder.elements(1, count))
    values.push_back(decoder.truncatedSource(value, type));
  Handler run = forBits(type.bytes, [&]<typename T>(T) {
    return count == 1   ? runStore<T, 1>
           : count == 2 ? runStore<T, 2>
                        : runStore<T, 4>;
  });
  decoder.emitAccess(run, {}, address, values, count * type.bytes);
  decoder.program.noteStore(address.space, count * type.bytes);
  return true;
}

/// The bytes are copied at once, but to read them before the wait is a fault.
static void runCopy(Warp &warp, const Step &step, Mask active) {
  const unsigned bytes = step.accessBytes;
  const auto *sizes = warp.lanes<uint32_t>(step.slots[2]);
  Mask reading = 0, whole = 0, tooLong = 0;
#pragma nounroll
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    reading |= Mask(sizes[lane] != 0) << lane;
    whole |= Mask(sizes[lane] == bytes) << lane;
    tooLong |= Mask(sizes[lane] > bytes) << lane;
  }
  if (tooLong & active)
    warp.fail(step, firstLane(tooLong & active), Fault::Other,
              "the source size is larger than the copy");
  const uint32_t *partial = active & reading & ~whole ? sizes : nullptr;
  Access to(warp, step, active);
  Access from(warp, step, active & reading, Space::Global, step.slots[1], 8, 0);
  to.locate();
  from.locate(partial);
  from.countLoad(partial);
  from.checkLoad(partial);
  warp.block.shared.startCopy(warp, step, to.offsets, active);
  forEachLane(active & whole, [&](unsigned lane) {
    copyAccess(to.pointers[lane], from.pointers[lane], bytes);
  });
  forEachLane(active & ~whole, [&](unsigned lane) {
    memset(to.pointers[lane], 0, bytes);
    if (sizes[lane])
      memcpy(to.pointers[lane], from.pointers[lane], sizes[lane]);
  });
}

static void runCommit(Warp &warp, const Step &, Mask active) {
  warp.block.shared.commitCopies(warp, active);
}

static void runWait(Warp &warp, const Step &step, Mask active) {
  warp.block.shared.awaitCopies(warp, active, step.immediate);
}

static bool decodeCopy(Decoder &decoder) {
  decoder.takeOne({"async"});
  decoder.requireTarget(80);
  enum { Commit, WaitGroup, WaitAll, CacheAll, CacheGlobal };
  int form =
      decoder.takeOne({"commit_group", "wait_group", "wait_all", "ca", "cg"});
  if (form == Commit || form == WaitAll)
    decoder.emit(runCommit, {}, {});
  if (form == WaitGroup || form == WaitAll) {
    uint64_t groups = form == WaitGroup ? decoder.integer(0) : 0;
    decoder.emit(runWait, {}, {}).immediate = int64_t(groups);
  }
  if (form < CacheAll)
    return true;

  decoder.takeOne({"shared", "shared::cta"});
  decoder.takeOne({"global"});
  takeCacheHints(decoder);
  uint64_t bytes = decoder.integer(2);
  if (bytes != 16 && (form == CacheGlobal || (bytes != 4 && bytes != 8)))
    decoder.fail("cannot copy this many bytes");
  Slot size = decoder.literal(bytes, 4);
  if (decoder.operandCount() > 3 &&
      decoder.registerBytes(decoder.operand(3)) == 0u)
    size = decoder.compute(
        lanewise([](bool ignores, uint32_t all) { return ignores ? 0 : all; }),
        4, {decoder.source(3, kPred), size});
  else if (decoder.operandCount() > 3)
    size = decoder.source(3, kB32);
  Address from = decoder.address(1, Space::Global);
  if (from.offset)
    from.base =
        decoder.compute(lanewise([](uint64_t a, uint64_t b) { return a + b; }),
                        8, {from.base, decoder.literal(from.offset, 8)});
  decoder.emitAccess(runCopy, {}, decoder.address(0, Space::Shared),
                     {from.base, size}, bytes);
  decoder.program.noteStore(Space::Shared, bytes);
  return true;
}

static bool decodePrefetch(Decoder &decoder) {
  decoder.takeOne({"L1", "L2"});
  decoder.address(0, decoder.takeSpace());
  return true;
}

void simulator::addMemoryOpcodes(Opcodes &opcodes) {
  opcodes.insert({{"ld", decodeLoad},
                  {"ldu", decodeLoad},
                  {"st", decodeStore},
                  {"cp", decodeCopy},
                  {"prefetch", decodePrefetch}});
}
