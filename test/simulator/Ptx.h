// Parses PTX and runs its kernels, as the PTX ISA defines them.

#ifndef INGOT_TEST_SIMULATOR_PTX_H
#define INGOT_TEST_SIMULATOR_PTX_H

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace simulator {

/// Text that is not understood, or a kernel that did what it must not. The
/// message names the kernel, the line and the thread.
struct Fault : std::runtime_error {
  enum Kind : uint8_t { InvalidPtx, IllegalAddress, Misaligned, Other };
  Fault(Kind kind, const std::string &message)
      : std::runtime_error(message), kind(kind) {}
  Kind kind;
};

/// An allocation of device memory.
struct Allocation {
  char *data;
  size_t bytes;
};

/// By device address, which the host cannot read.
using DeviceMemory = std::map<uint64_t, Allocation>;

/// What one launch did.
struct Counts {
  /// Each executed by a warp.
  uint64_t instructions = 0;
  /// Multiply-adds of all threads in floating point, and on tensor cores.
  uint64_t fmas = 0, tensorFmas = 0;
  /// The distinct bytes that each warp's access asked of global memory, and the
  /// 32-byte sectors that held them.
  uint64_t loadedBytes = 0, loadedSectors = 0;
  uint64_t storedBytes = 0, storedSectors = 0;
  /// Warps' accesses to shared memory, and the further passes that they took
  /// because threads wanted different words of one bank.
  uint64_t sharedAccesses = 0, bankConflicts = 0;
  /// Those conflicts that were in a loop that also holds an `mma`.
  uint64_t mainLoopBankConflicts = 0;
  uint64_t barriers = 0;
};

struct Launch {
  std::array<uint32_t, 3> grid, block;
  size_t dynamicSharedBytes;
  /// The bytes of each parameter.
  std::vector<std::vector<char>> parameters;
  /// Whether to look for races in global memory, which is slow.
  bool findsGlobalRaces = false;
};

class Kernel {
public:
  virtual ~Kernel() = default;
  virtual std::vector<size_t> parameterBytes() const = 0;
  virtual size_t staticSharedBytes() const = 0;
  /// Throws a Fault. Several threads may run one kernel at once.
  virtual Counts run(const Launch &launch,
                     const DeviceMemory &memory) const = 0;
};

class Module {
public:
  /// Throws a Fault, also for an instruction that the module's `.target` lacks.
  static std::unique_ptr<Module> parse(std::string_view ptx);

  virtual ~Module() = default;
  /// 80 for `.target sm_80`.
  virtual int computeCapability() const = 0;
  /// Null if there is no such entry.
  virtual const Kernel *find(std::string_view name) const = 0;
};

} // namespace simulator

#endif // INGOT_TEST_SIMULATOR_PTX_H
