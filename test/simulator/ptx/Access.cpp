#include "Access.h"

#include <algorithm>
#include <cinttypes>
#include <utility>

using namespace simulator;

constexpr uint64_t kSectorBytes = 32;

/// All ones if the lane is in the mask.
template <typename T>
static T spread(Mask lanes, unsigned lane) {
  return -T(lanes >> lane & 1);
}

Access::Access(Warp &warp, const Step &step, Mask active, Space space,
               Slot base, unsigned baseBytes, int64_t offset)
    : warp(warp), step(step) {
  if (baseBytes == 4) {
    const auto *bases = warp.lanes<uint32_t>(base);
    for (unsigned lane = 0; lane < kLanes; ++lane)
      addresses[lane] = uint32_t(bases[lane] + offset);
  } else {
    const auto *bases = warp.lanes<uint64_t>(base);
    for (unsigned lane = 0; lane < kLanes; ++lane)
      addresses[lane] = bases[lane] + offset;
  }
  auto lanesIn = [&](uint64_t window) {
    Mask lanes = 0;
#pragma nounroll
    for (unsigned lane = 0; lane < kLanes; ++lane)
      lanes |= Mask(addresses[lane] >> 32 == window >> 32) << lane;
    return lanes & active;
  };
  if (space == Space::Generic) {
    shared = lanesIn(kSharedWindow);
    local = lanesIn(kLocalWindow);
    parameter = lanesIn(kParamWindow);
    global = active & ~(shared | local | parameter);
    return;
  }
  (space == Space::Shared  ? shared
   : space == Space::Local ? local
   : space == Space::Param ? parameter
                           : global) = active;
}

void Access::fail(unsigned lane, Fault::Kind kind,
                  const std::string &detail) const {
  Mask bit = 1u << lane;
  warp.fail(step, lane, kind,
            format("%s access of %u bytes at %s address 0x%" PRIx64 "%s",
                   kind == Fault::Misaligned ? "misaligned" : "out-of-bounds",
                   step.accessBytes,
                   bit & shared   ? "shared"
                   : bit & local  ? "local"
                   : bit & global ? "global"
                                  : "parameter",
                   addresses[lane], detail.c_str()));
}

/// The last allocation that starts at or before `address`.
static const DeviceMemory::value_type *findAllocation(const Block &block,
                                                      uint64_t address) {
  const DeviceMemory &memory =
      address >= kModuleVariables ? block.variables : block.memory;
  auto after = memory.upper_bound(address);
  return after == memory.begin() ? nullptr : &*std::prev(after);
}

void Access::locateGlobal(const uint32_t *sizes) {
  const uint64_t bytes = step.accessBytes;
  // Nearly always, one allocation holds what all lanes want.
  const auto *found = findAllocation(warp.block, addresses[firstLane(global)]);
  if (found && found->second.bytes >= bytes) {
    const uint64_t start = found->first, first = addresses[0];
    char *data = found->second.data;
    uint64_t furthest = 0, scattered = 0;
#pragma nounroll
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      uint64_t offset =
          (addresses[lane] - start) & spread<uint64_t>(global, lane);
      furthest = std::max(furthest, offset);
      scattered |= addresses[lane] ^ (first + lane * uint32_t(bytes));
      pointers[lane] = data + offset;
    }
    if (furthest <= found->second.bytes - bytes) {
      isCompact = furthest <= INT32_MAX;
      isContiguous = !scattered && global == kAllLanes;
      return;
    }
  }
  forEachLane(global, [&](unsigned lane) {
    const auto *own = findAllocation(warp.block, addresses[lane]);
    if (!own)
      fail(lane, Fault::IllegalAddress, "");
    uint64_t offset = addresses[lane] - own->first, size = own->second.bytes;
    if (offset > size || (sizes ? sizes[lane] : bytes) > size - offset)
      fail(lane, Fault::IllegalAddress,
           format(": offset %" PRIu64 " of an allocation of %" PRIu64 " bytes",
                  offset, size));
    pointers[lane] = own->second.data + offset;
  });
}

void Access::locateShared() {
  SharedMemory &memory = warp.block.shared;
  uint32_t furthest = 0;
#pragma nounroll
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    offsets[lane] = (uint32_t(addresses[lane]) - kSharedStart) &
                    spread<uint32_t>(shared, lane);
    furthest = std::max(furthest, offsets[lane]);
  }
  if (size_t(furthest) + step.accessBytes > memory.size())
    forEachLane(shared, [&](unsigned lane) {
      if (offsets[lane] == furthest)
        fail(lane, Fault::IllegalAddress,
             format(": offset %d of %zu bytes", int(furthest), memory.size()));
    });
  char *data = memory.data();
  if (global)
    forEachLane(shared,
                [&](unsigned lane) { pointers[lane] = data + offsets[lane]; });
  else
    for (unsigned lane = 0; lane < kLanes; ++lane)
      pointers[lane] = data + offsets[lane];
}

void Access::locate(const uint32_t *sizes) {
  const Mask active = global | shared | local | parameter;
  uint64_t bits = 0;
#pragma nounroll
  for (unsigned lane = 0; lane < kLanes; ++lane)
    bits |= addresses[lane] & spread<uint64_t>(active, lane);
  if (bits & (step.accessBytes - 1))
    forEachLane(active, [&](unsigned lane) {
      if (addresses[lane] % step.accessBytes)
        fail(lane, Fault::Misaligned, "");
    });

  if (global)
    locateGlobal(sizes);
  if (shared)
    locateShared();
  Block &block = warp.block;
  forEachLane(local | parameter, [&](unsigned lane) {
    bool isLocal = local >> lane & 1;
    size_t offset = uint32_t(addresses[lane]);
    size_t size = isLocal ? block.program.localBytes : block.parameters.size();
    if (offset + step.accessBytes > size)
      fail(lane, Fault::IllegalAddress, format(": there are %zu bytes", size));
    pointers[lane] = offset + (isLocal ? &block.local[warp.thread(lane) * size]
                                       : block.parameters.data());
  });
}

/// The number of different values.
static unsigned countDistinct(const std::array<uint32_t, kLanes> &values) {
  Words all, before, firstEqual = 0;
  memcpy(&all, values.data(), sizeof all);
  [&]<size_t... Lane>(std::index_sequence<Lane...>) {
    before = __builtin_shufflevector(all, all, (Lane + 31) % kLanes...);
  }(std::make_index_sequence<kLanes>());
  int rises = -__builtin_reduce_add(all > before);
  int falls = -__builtin_reduce_add(all < before);
  // Around the ring of lanes, sorted values fall once.
  if (falls <= 1)
    return rises + 1;
  for (unsigned lane = kLanes; lane--;)
    firstEqual = all == values[lane] ? Words(lane) : firstEqual;
  return std::popcount(__builtin_reduce_or(Words(1) << firstEqual));
}

void Access::count(uint64_t &bytes, uint64_t &sectors,
                   const uint32_t *sizes) const {
  if (!global || step.space == Space::Const)
    return;
  if (isContiguous && !sizes) {
    bytes += kLanes * step.accessBytes;
    sectors +=
        addresses.back() / kSectorBytes - addresses.front() / kSectorBytes + 1;
    return;
  }
  // Aligned accesses of one size are the same or apart, and within a sector.
  if (isCompact && !sizes) {
    std::array<uint32_t, kLanes> starts, holders;
    const auto other = uint32_t(addresses[firstLane(global)]);
#pragma nounroll
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      auto own = uint32_t(addresses[lane]);
      starts[lane] = global >> lane & 1 ? own : other;
      holders[lane] = starts[lane] / kSectorBytes;
    }
    bytes += countDistinct(starts) * step.accessBytes;
    sectors += countDistinct(holders);
    return;
  }
  // Each key has an address above five bits of size.
  uint64_t keys[kLanes], *end = keys, previous = 0;
  bool isSorted = true;
  forEachLane(global, [&](unsigned lane) {
    uint64_t key =
        addresses[lane] << 5 | (sizes ? sizes[lane] : step.accessBytes);
    isSorted &= key >= previous;
    *end = key;
    end += key != previous;
    previous = key;
  });
  if (!isSorted)
    std::sort(keys, end);
  uint64_t distinctBytes = 0, distinctSectors = 0, next = ~0ull;
  for (; end != keys; next = *end) {
    uint64_t key = *--end;
    distinctBytes += key >> 5 != next >> 5 ? key & 31 : 0;
    distinctSectors += (key >> 5) / kSectorBytes != (next >> 5) / kSectorBytes;
  }
  bytes += distinctBytes;
  sectors += distinctSectors;
}

void Access::countLoad(const uint32_t *sizes) const {
  count(warp.block.counts.loadedBytes, warp.block.counts.loadedSectors, sizes);
}

void Access::countStore() const {
  if (parameter)
    warp.fail(step, firstLane(parameter), Fault::IllegalAddress,
              "writes a kernel parameter");
  count(warp.block.counts.storedBytes, warp.block.counts.storedSectors,
        nullptr);
}

void Access::checkLoad(const uint32_t *sizes) const {
  if (warp.block.launch.findsGlobalRaces)
    forEachLane(global, [&](unsigned lane) {
      warp.block.races.read(warp, step, lane, addresses[lane],
                            sizes ? sizes[lane] : step.accessBytes);
    });
}

void Access::checkStore(const char *values) const {
  if (!warp.block.launch.findsGlobalRaces)
    return;
  const size_t bytes = step.accessBytes;
  forEachLane(global, [&](unsigned lane) {
    const char *value = values + lane * bytes, *old = pointers[lane];
    // A lower lane of this instruction may be storing there too.
    forEachLane(global & ((1u << lane) - 1), [&](unsigned other) {
      if (addresses[other] == addresses[lane])
        old = values + other * bytes;
    });
    warp.block.races.write(warp, step, lane, addresses[lane],
                           memcmp(old, value, bytes) != 0);
  });
}
