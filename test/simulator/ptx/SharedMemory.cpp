#include "SharedMemory.h"
#include "Warp.h"

#include <algorithm>
#include <utility>

using namespace simulator;

constexpr uint32_t kLaneBits = 0x1f, kWarpBits = 0x3e0;
/// The access stands for several, by lanes of one warp or by several warps.
constexpr uint32_t kManyLanes = 0x400, kManyWarps = 0x800;
/// On a write, in place of kManyLanes.
constexpr uint32_t kAtomic = 0x400;
constexpr uint32_t kTick = 0x1000;
/// The time of a cp.async that has not been awaited.
constexpr uint32_t kInFlight = -kTick;

/// The passes beyond the first that a group of lanes needs. `units` are their
/// addresses in multiples of the access, of which `banks` fit side by side.
static unsigned countReplays(const uint32_t *units, Mask lanes,
                             unsigned banks) {
  uint32_t wanted[kLanes][kLanes];
  uint8_t counts[kLanes] = {};
  unsigned passes = 1;
  forEachLane(lanes, [&](unsigned lane) {
    unsigned bank = units[lane] & (banks - 1);
    uint32_t *end = wanted[bank] + counts[bank];
    if (std::find(wanted[bank], end, units[lane]) != end)
      return;
    *end = units[lane];
    passes = std::max<unsigned>(passes, ++counts[bank]);
  });
  return passes - 1;
}

/// The 32 banks serve 128 bytes in a pass: a whole warp of up to 4 bytes each,
/// half a warp of 8 or a quarter of 16. Lanes that want one word share it.
template <unsigned Width>
static unsigned countConflicts(const SharedMemory::Offsets &offsets,
                               Mask lanes) {
  constexpr unsigned kGroup = 128 / Width;
  unsigned conflicts = 0;
  for (unsigned first = 0; first < kLanes; first += kGroup) {
    Mask group = lanes >> first & kAllLanes >> (kLanes - kGroup);
    uint32_t units[kGroup], banks = 0, low = ~0u, high = 0;
#pragma nounroll
    for (unsigned i = 0; i < kGroup; ++i) {
      uint32_t on = -(group >> i & 1);
      units[i] = offsets[first + i] / Width;
      banks |= on & 1u << units[i] % kGroup;
      low = std::min(low, units[i] | ~on);
      high = std::max(high, units[i] & on);
    }
    if (std::popcount(banks) != std::popcount(group) && high - low >= kGroup)
      conflicts += countReplays(units, group, kGroup);
  }
  return conflicts;
}

static void countAccess(Warp &warp, const Step &step,
                        const SharedMemory::Offsets &offsets, Mask lanes) {
  unsigned conflicts =
      step.accessBytes == 16  ? countConflicts<16>(offsets, lanes)
      : step.accessBytes == 8 ? countConflicts<8>(offsets, lanes)
                              : countConflicts<4>(offsets, lanes);
  Counts &counts = warp.block.counts;
  ++counts.sharedAccesses;
  counts.bankConflicts += conflicts;
  if (step.inMainLoop)
    counts.mainLoopBankConflicts += conflicts;
}

template <typename Function>
static void withCells(unsigned cells, Function function) {
  switch (cells) {
  case 16:
    return function(std::integral_constant<unsigned, 16>());
  case 8:
    return function(std::integral_constant<unsigned, 8>());
  case 4:
    return function(std::integral_constant<unsigned, 4>());
  case 2:
    return function(std::integral_constant<unsigned, 2>());
  default:
    return function(std::integral_constant<unsigned, 1>());
  }
}

/// The stamps of the cells of one lane's access.
template <unsigned Cells>
using Stamps [[clang::ext_vector_type(Cells), gnu::aligned(4)]] = uint32_t;

SharedMemory::SharedMemory(size_t bytes, unsigned granule, unsigned warps)
    : contents(bytes), cellShift(std::countr_zero(granule)),
      writes(alignTo(bytes, granule) / granule), reads(writes.size()),
      warps(warps) {}

void SharedMemory::reset() {
  std::ranges::fill(writes, 0);
  std::ranges::fill(reads, 0);
  epoch = kTick;
  for (WarpState &state : warps) {
    state.now = state.synchronized = epoch;
    state.met.clear();
    state.copies.clear();
  }
}

bool SharedMemory::isOrdered(Stamp earlier, const Warp &warp,
                             unsigned lane) const {
  if (earlier < epoch)
    return true;
  if ((earlier & (kManyWarps | kWarpBits)) != warp.thread(0))
    return false;
  const WarpState &state = warps[warp.index];
  return (earlier & (kManyLanes | kLaneBits)) == lane ||
         earlier < state.synchronized ||
         (!state.met.empty() &&
          earlier < state.met[lane * kLanes + (earlier & kLaneBits)]);
}

static std::string describeThread(uint32_t stamp, const Warp &warp,
                                  unsigned lane) {
  unsigned thread = stamp & (kWarpBits | kLaneBits);
  return thread == warp.thread(lane) ? "another thread"
                                     : format("thread %u", thread);
}

void SharedMemory::checkRead(const Warp &warp, const Step &step, unsigned lane,
                             size_t cell) const {
  Stamp write = writes[cell];
  if (write && write < kInFlight && isOrdered(write & ~kAtomic, warp, lane))
    return;
  std::string why = !write ? "nothing wrote"
                    : write >= kInFlight
                        ? "a cp.async that was not awaited is writing"
                        : describeThread(write, warp, lane) +
                              " wrote: missing barrier (read after write)";
  warp.fail(step, lane, Fault::Other,
            format("reads shared memory at offset %zu, which %s",
                   cell << cellShift, why.c_str()));
}

/// A write `isHarmless` if its order with the last one cannot matter.
void SharedMemory::checkWrite(const Warp &warp, const Step &step, unsigned lane,
                              size_t cell, bool isHarmless) const {
  std::string why;
  if (writes[cell] >= kInFlight)
    why = "a cp.async that was not awaited is writing";
  else if (!isOrdered(reads[cell], warp, lane))
    why = describeThread(reads[cell], warp, lane) +
          " read: missing barrier (write after read)";
  else if (!isHarmless && !isOrdered(writes[cell] & ~kAtomic, warp, lane))
    why = describeThread(writes[cell], warp, lane) +
          " wrote: missing barrier (write after write)";
  else
    return;
  warp.fail(step, lane, Fault::Other,
            format("writes shared memory at offset %zu, which %s",
                   cell << cellShift, why.c_str()));
}

/// Of the lanes whose numbers differ only in `Bit`, those that must be looked
/// at: the upper one of each pair, if all pairs read the same.
template <size_t Bit, size_t... Lane>
static Mask withoutTwins(const SharedMemory::Offsets &offsets,
                         std::index_sequence<Lane...>) {
  Words own;
  memcpy(&own, offsets.data(), sizeof own);
  Words twin = __builtin_shufflevector(own, own, Lane ^ Bit...);
  constexpr Mask kUpper = ((Mask(bool(Lane & Bit)) << Lane) | ...);
  return __builtin_reduce_or(own != twin) ? kAllLanes : kUpper;
}

template <unsigned Cells>
void SharedMemory::readCells(Warp &warp, const Step &step,
                             const Offsets &offsets, Mask lanes) {
  using Vector = Stamps<Cells>;
  const WarpState &state = warps[warp.index];
  // In a broadcast, one lane stands for all that read the same.
  Mask distinct = lanes;
  if (lanes == kAllLanes && step.flow == Flow::Next) {
    constexpr auto kEach = std::make_index_sequence<kLanes>();
    distinct =
        withoutTwins<1>(offsets, kEach) & withoutTwins<2>(offsets, kEach) &
        withoutTwins<4>(offsets, kEach) & withoutTwins<8>(offsets, kEach) &
        withoutTwins<16>(offsets, kEach);
  }
  const Stamp blockTime = epoch, warpTime = state.synchronized,
              now = state.now | warp.thread(0) |
                    (distinct == lanes ? 0 : kManyLanes);
  const unsigned shift = cellShift;
  const Stamp *written = writes.data();
  Stamp *seen = reads.data();
  // Subtracting 1 makes a cell that was never written look the latest of all.
  Vector latest = 0;
  forEachLane(distinct, [&](unsigned lane) {
    size_t cell = offsets[lane] >> shift;
    Vector write, old;
    memcpy(&write, written + cell, sizeof(Stamp) * Cells);
    memcpy(&old, seen + cell, sizeof(Stamp) * Cells);
    latest = __builtin_elementwise_max(latest, write - 1);
    Vector fresh = now | lane, other = old ^ fresh;
    fresh |=
        Vector((old >= blockTime) & ((other & (kManyWarps | kWarpBits)) != 0)) &
        kManyWarps;
    fresh |=
        Vector((old >= warpTime) & ((other & (kManyLanes | kLaneBits)) != 0)) &
        kManyLanes;
    memcpy(seen + cell, &fresh, sizeof(Stamp) * Cells);
  });
  if (__builtin_reduce_max(latest) < blockTime - 1)
    return;
  forEachLane(lanes, [&](unsigned lane) {
    for (unsigned i = 0; i < Cells; ++i)
      checkRead(warp, step, lane, (offsets[lane] >> shift) + i);
  });
}

void SharedMemory::read(Warp &warp, const Step &step, const Offsets &offsets,
                        Mask lanes) {
  withCells(step.accessBytes >> cellShift,
            [&](auto cells) { readCells<cells>(warp, step, offsets, lanes); });
  countAccess(warp, step, offsets, lanes);
}

template <unsigned Cells>
void SharedMemory::writeCells(Warp &warp, const Step &step,
                              const Offsets &offsets, Mask lanes,
                              const char *values, Stamp time) {
  using Vector = Stamps<Cells>;
  const unsigned bytes = step.accessBytes;
  forEachLane(lanes, [&](unsigned lane) {
    size_t cell = offsets[lane] >> cellShift;
    char *target = data() + offsets[lane];
    Vector write, read, fresh = time | warp.thread(lane);
    memcpy(&write, &writes[cell], sizeof(Stamp) * Cells);
    memcpy(&read, &reads[cell], sizeof(Stamp) * Cells);
    if (__builtin_reduce_max(__builtin_elementwise_max(write, read)) >= epoch) {
      bool isSame = values && !memcmp(target, values + lane * bytes, bytes);
      for (unsigned i = 0; i < Cells; ++i) {
        checkWrite(warp, step, lane, cell + i, isSame);
        // The other write could still land after this thread's next one.
        if (isSame && !isOrdered(write[i] & ~kAtomic, warp, lane) &&
            (write[i] & (kManyWarps | kWarpBits)) != warp.thread(0))
          fresh[i] |= kManyWarps;
      }
    }
    memcpy(&writes[cell], &fresh, sizeof(Stamp) * Cells);
    if (values)
      copyAccess(target, values + lane * bytes, bytes);
  });
}

void SharedMemory::recordWrite(Warp &warp, const Step &step,
                               const Offsets &offsets, Mask lanes,
                               const char *values, Stamp time) {
  withCells(step.accessBytes >> cellShift, [&](auto cells) {
    writeCells<cells>(warp, step, offsets, lanes, values, time);
  });
  countAccess(warp, step, offsets, lanes);
}

void SharedMemory::write(Warp &warp, const Step &step, const Offsets &offsets,
                         Mask lanes, const char *values) {
  recordWrite(warp, step, offsets, lanes, values, warps[warp.index].now);
}

void SharedMemory::update(Warp &warp, const Step &step, const Offsets &offsets,
                          Mask lanes) {
  forEachLane(lanes, [&](unsigned lane) {
    for (unsigned i = 0; i < unsigned(step.accessBytes >> cellShift); ++i) {
      size_t cell = (offsets[lane] >> cellShift) + i;
      if (!(writes[cell] & kAtomic))
        checkRead(warp, step, lane, cell);
      checkWrite(warp, step, lane, cell, true);
      bool isAlone = isOrdered(writes[cell] & ~kAtomic, warp, lane);
      writes[cell] = warps[warp.index].now | warp.thread(lane) | kAtomic |
                     (isAlone ? 0 : kManyWarps);
    }
  });
  countAccess(warp, step, offsets, lanes);
}

void SharedMemory::startCopy(Warp &warp, const Step &step,
                             const Offsets &offsets, Mask lanes) {
  recordWrite(warp, step, offsets, lanes, nullptr, kInFlight);
  WarpState &state = warps[warp.index];
  state.copies.push_back({offsets, state.committed, lanes, step.accessBytes});
}

void SharedMemory::commitCopies(const Warp &warp, Mask lanes) {
  for (unsigned lane = 0; lane < kLanes; ++lane)
    warps[warp.index].committed[lane] += lanes >> lane & 1;
}

void SharedMemory::awaitCopies(const Warp &warp, Mask lanes, uint32_t groups) {
  WarpState &state = warps[warp.index];
  for (Copy &copy : state.copies) {
    Mask done = 0;
    for (unsigned lane = 0; lane < kLanes; ++lane)
      done |= Mask(state.committed[lane] - copy.groups[lane] > groups) << lane;
    done &= lanes & copy.lanes;
    copy.lanes &= ~done;
    withCells(copy.bytes >> cellShift, [&](auto cells) {
      forEachLane(done, [&](unsigned lane) {
        std::fill_n(&writes[copy.offsets[lane] >> cellShift], cells(),
                    state.now | warp.thread(lane));
      });
    });
  }
  std::erase_if(state.copies, [](const Copy &copy) { return !copy.lanes; });
}

void SharedMemory::synchronizeBlock() {
  for (const WarpState &state : warps)
    epoch = std::max(epoch, state.now + kTick);
  // Nothing before a barrier needs its exact time, so time can start again.
  if (epoch > kInFlight / 2) {
    std::ranges::fill(reads, 0);
    for (Stamp &write : writes)
      if (write && write < kInFlight)
        write = kTick;
    for (WarpState &state : warps)
      state.met.clear();
    epoch = 2 * kTick;
  }
  for (WarpState &state : warps)
    state.now = state.synchronized = epoch;
}

void SharedMemory::synchronizeWarp(const Warp &warp, const Step &step,
                                   Mask lanes, const Mask *members) {
  if (contents.empty())
    return;
  WarpState &state = warps[warp.index];
  state.now += kTick;
  if (state.now >= kInFlight - kTick)
    warp.fail(step, firstLane(lanes), Fault::Other,
              "too many warp barriers between block barriers to simulate");
  if (!(warp.live & ~members[firstLane(lanes)])) {
    state.synchronized = state.now;
    return;
  }
  state.met.resize(kLanes * kLanes);
  forEachLane(lanes, [&](unsigned lane) {
    forEachLane(members[lane], [&](unsigned other) {
      state.met[lane * kLanes + other] = state.now;
    });
  });
}
