// A block's shared memory, which remembers who last wrote and read each part
// and when, so that a missing barrier is found whatever order warps run in.

#ifndef INGOT_TEST_SIMULATOR_PTX_SHAREDMEMORY_H
#define INGOT_TEST_SIMULATOR_PTX_SHAREDMEMORY_H

#include "Program.h"

namespace simulator {

class SharedMemory {
public:
  /// For each lane, from the start of this memory, in bounds and aligned.
  using Offsets = std::array<uint32_t, kLanes>;

  /// Every write covers whole `granule`s of bytes.
  SharedMemory(size_t bytes, unsigned granule, unsigned warps);
  /// Forgets everything, for the next block.
  void reset();

  char *data() { return contents.data(); }
  size_t size() const { return contents.size(); }

  /// Each checks, records and counts an access of `step.accessBytes`.
  void read(Warp &warp, const Step &step, const Offsets &offsets, Mask lanes);
  /// Also stores `values`, where each lane has `step.accessBytes`.
  void write(Warp &warp, const Step &step, const Offsets &offsets, Mask lanes,
             const char *values);
  void update(Warp &warp, const Step &step, const Offsets &offsets, Mask lanes);
  /// Nothing may touch the destination until the copy is awaited.
  void startCopy(Warp &warp, const Step &step, const Offsets &offsets,
                 Mask lanes);

  void commitCopies(const Warp &warp, Mask lanes);
  /// Completes all but the latest `groups` committed groups.
  void awaitCopies(const Warp &warp, Mask lanes, uint32_t groups);

  void synchronizeBlock();
  /// `members` has, for each lane, the lanes that it meets.
  void synchronizeWarp(const Warp &warp, const Step &step, Mask lanes,
                       const Mask *members);

private:
  /// From the top: the time (20 bits), two flags, the warp (5) and the lane
  /// (5) of an access. 0 if there was none. Time advances at barriers.
  using Stamp = uint32_t;

  struct Copy {
    Offsets offsets;
    std::array<uint32_t, kLanes> groups;
    Mask lanes;
    unsigned bytes;
  };

  struct WarpState {
    Stamp now = 0;
    /// Accesses before this time are ordered for all of the warp.
    Stamp synchronized = 0;
    /// The same for each pair of lanes, once only some have met.
    std::vector<Stamp> met;
    std::array<uint32_t, kLanes> committed{};
    std::vector<Copy> copies;
  };

  template <unsigned Cells>
  void readCells(Warp &warp, const Step &step, const Offsets &offsets,
                 Mask lanes);
  template <unsigned Cells>
  void writeCells(Warp &warp, const Step &step, const Offsets &offsets,
                  Mask lanes, const char *values, Stamp time);
  void recordWrite(Warp &warp, const Step &step, const Offsets &offsets,
                   Mask lanes, const char *values, Stamp time);
  bool isOrdered(Stamp earlier, const Warp &warp, unsigned lane) const;
  void checkRead(const Warp &warp, const Step &step, unsigned lane,
                 size_t cell) const;
  void checkWrite(const Warp &warp, const Step &step, unsigned lane,
                  size_t cell, bool isHarmless) const;

  std::vector<char> contents;
  /// A cell has 2^cellShift bytes.
  unsigned cellShift;
  std::vector<Stamp> writes, reads;
  /// The time of the block's last barrier.
  Stamp epoch = 0;
  std::vector<WarpState> warps;
};

} // namespace simulator

#endif // INGOT_TEST_SIMULATOR_PTX_SHAREDMEMORY_H
