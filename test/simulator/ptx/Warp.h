// The state of a running block and of its warps.

#ifndef INGOT_TEST_SIMULATOR_PTX_WARP_H
#define INGOT_TEST_SIMULATOR_PTX_WARP_H

#include "GlobalRaces.h"
#include "Program.h"
#include "SharedMemory.h"

#include <bit>
#include <cstring>

namespace simulator {

/// A word for each lane.
using Words [[clang::ext_vector_type(kLanes)]] = uint32_t;

inline unsigned firstLane(Mask lanes) { return std::countr_zero(lanes); }

template <typename Function>
inline void forEachLane(Mask lanes, Function function) {
  for (; lanes; lanes &= lanes - 1)
    function(firstLane(lanes));
}

/// A memcpy of the size of an access, without a call.
inline void copyAccess(char *to, const char *from, unsigned bytes) {
  if (bytes == 16)
    memcpy(to, from, 16);
  else if (bytes == 4)
    memcpy(to, from, 4);
  else if (bytes == 8)
    memcpy(to, from, 8);
  else if (bytes == 2)
    memcpy(to, from, 2);
  else
    *to = *from;
}

/// Blocks run one after the other, so one of these serves a whole launch.
struct Block {
  Block(const Program &program, const Launch &launch,
        const DeviceMemory &memory, const DeviceMemory &variables);

  std::array<uint32_t, 3> threadId(unsigned thread) const {
    auto [x, y, z] = launch.block;
    return {thread % x, thread / x % y, thread / x / y};
  }

  const Program &program;
  const Launch &launch;
  const DeviceMemory &memory, &variables;
  unsigned threads;
  size_t dynamicSharedOffset;
  std::array<uint32_t, 3> id{};
  std::vector<char> parameters, local;
  SharedMemory shared;
  GlobalRaces races;
  Counts counts;
  /// The count of instructions at which the block is taken to be stuck.
  uint64_t deadline = 0;
  /// For bar.red: the predicates given to the coming barrier and to the last.
  struct Votes {
    uint32_t yes = 0, no = 0;
  } openVotes, closedVotes;
};

struct Warp {
  template <typename T>
  T *lanes(Slot slot) const {
    return reinterpret_cast<T *>(registers + slot);
  }
  Mask &predicate(Slot slot) const { return *lanes<Mask>(slot); }

  template <typename T>
  void write(Slot slot, const T *values, Mask active) const {
    T *result = lanes<T>(slot);
    if (active == kAllLanes) {
      memcpy(result, values, kLanes * sizeof(T));
      return;
    }
#pragma nounroll
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      T fresh = values[lane], old = result[lane];
      result[lane] = active >> lane & 1 ? fresh : old;
    }
  }
  void writePredicate(Slot slot, Mask values, Mask active) const {
    predicate(slot) = (predicate(slot) & ~active) | (values & active);
  }

  unsigned thread(unsigned lane) const { return index * kLanes + lane; }
  [[noreturn]] void fail(const Step &step, unsigned lane, Fault::Kind kind,
                         const std::string &message) const;

  /// Runs until all lanes have exited, or returns the barrier they are at.
  const Step *run();

  /// Lanes that are at the same step.
  struct Path {
    const Step *next;
    Mask lanes;
    /// Whether they need other lanes to come before they can go on.
    bool waits;
  };

  Block &block;
  unsigned index;
  char *registers;
  /// The lanes that have not exited.
  Mask live = 0;
  std::vector<Path> paths;
  /// How many of its own barriers it has passed.
  uint32_t barriers = 0;

private:
  const Step *follow(Path path, uint32_t rankLimit);
  void park(const Step *step, Mask lanes, bool waits = false);
  Mask neededLanes(const Step &step, Mask active) const;
};

} // namespace simulator

#endif // INGOT_TEST_SIMULATOR_PTX_WARP_H
