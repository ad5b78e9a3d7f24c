// Finds where in the host's memory a warp's access lies, having checked its
// bounds and alignment, and counts what it costs.

#ifndef INGOT_TEST_SIMULATOR_PTX_ACCESS_H
#define INGOT_TEST_SIMULATOR_PTX_ACCESS_H

#include "Warp.h"

namespace simulator {

class Access {
public:
  /// Of `step.accessBytes` at `base + offset` in `space`.
  Access(Warp &warp, const Step &step, Mask active, Space space, Slot base,
         unsigned baseBytes, int64_t offset);
  /// At the address that Decoder::emitAccess gave the step.
  Access(Warp &warp, const Step &step, Mask active)
      : Access(warp, step, active, step.space, step.slots[step.results],
               step.addressBytes, step.immediate) {}

  /// Sets `pointers`. Where `sizes` is given, a lane touches only its first
  /// `sizes[lane]` bytes.
  void locate(const uint32_t *sizes = nullptr);
  void countLoad(const uint32_t *sizes = nullptr) const;
  void countStore() const;
  /// Each looks for a race in global memory, if the launch asks for that.
  void checkLoad(const uint32_t *sizes = nullptr) const;
  /// `values`, where each lane has `step.accessBytes`, are yet to be stored.
  void checkStore(const char *values) const;

  /// The active lanes, by the space that their addresses are in.
  Mask global = 0, shared = 0, local = 0, parameter = 0;
  /// Set by `locate`: whether all lanes follow each other from `pointers[0]`.
  bool isContiguous = false;
  alignas(64) std::array<char *, kLanes> pointers;
  /// For the lanes in `shared`.
  alignas(64) SharedMemory::Offsets offsets;

private:
  void locateGlobal(const uint32_t *sizes);
  void locateShared();
  void count(uint64_t &bytes, uint64_t &sectors, const uint32_t *sizes) const;
  [[noreturn]] void fail(unsigned lane, Fault::Kind kind,
                         const std::string &detail) const;

  Warp &warp;
  const Step &step;
  /// Whether the low 32 bits tell the global addresses apart.
  bool isCompact = false;
  alignas(64) std::array<uint64_t, kLanes> addresses;
};

} // namespace simulator

#endif // INGOT_TEST_SIMULATOR_PTX_ACCESS_H
