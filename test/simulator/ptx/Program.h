// A kernel in the form that runs: calls are inlined, and each PTX instruction
// has become one or a few steps, each a function over the 32 lanes of a warp.

#ifndef INGOT_TEST_SIMULATOR_PTX_PROGRAM_H
#define INGOT_TEST_SIMULATOR_PTX_PROGRAM_H

#include "Ptx.h"
#include "Syntax.h"

namespace simulator {

constexpr unsigned kLanes = 32;

/// A bit for each lane. It is also how a predicate is stored.
using Mask = uint32_t;
constexpr Mask kAllLanes = ~0u;

/// A value for each lane: an index into Program::slotBytes while decoding, and
/// an offset into a warp's registers after assignRegisters.
using Slot = uint32_t;

/// The generic address of anything in these spaces is its own plus the window.
/// Global and constant addresses are generic as they are.
constexpr uint64_t kSharedWindow = 0xf1ull << 56, kLocalWindow = 0xf2ull << 56,
                   kParamWindow = 0xf3ull << 56;
/// Where a module's own global and constant variables are.
constexpr uint64_t kModuleVariables = 0xf0ull << 56;
/// The first shared address, so that a null pointer is out of bounds.
constexpr uint32_t kSharedStart = 1024;

struct Step;
struct Warp;
using Handler = void (*)(Warp &, const Step &, Mask active);

enum class Flow : uint8_t {
  Next,
  /// To step `immediate`.
  Branch,
  /// To the entry of table `immediate` that the operand selects.
  Table,
  Exit,
  /// Waits for the lanes that the last operand names, then runs.
  Converge,
  /// Waits for the block. `immediate` says whether all must come to this step.
  Barrier
};

struct Step {
  Handler run = nullptr;
  /// A lane is active if its bit of `guard ^ guardFlip` is set.
  Slot guard = 0;
  Mask guardFlip = 0;
  /// Of a warp's diverged paths, the one at the lowest rank runs first.
  uint32_t rank = 0;
  Flow flow = Flow::Next;
  /// Set on one of the steps of each PTX instruction.
  bool counts = false;
  uint8_t results = 0, operands = 0;
  /// The results, then the sources.
  std::array<Slot, 15> slots{};
  uint32_t line = 0;
  int64_t immediate = 0;
  /// What `run` wraps, for a handler that only sets the scene.
  Handler inner = nullptr;
  Space space = Space::Generic;
  /// Of a memory access: the size of its address, and of what each lane moves.
  uint8_t addressBytes = 0, accessBytes = 0;
  bool isMma = false, inMainLoop = false;
};

/// A slot that is filled before the code runs.
struct Input {
  enum Kind : uint8_t {
    Literal,       ///< `value`
    Parameter,     ///< what is at offset `value` of the parameters
    DynamicShared, ///< that memory's address plus `value`
    ThreadId,      ///< this and the next three along axis `value`
    BlockSize,
    BlockId,
    GridSize,
    LaneId,
    WarpId,
    LaneMask, ///< bits 0, 1, 2 of `value`: the lanes below, at, above this one
    DynamicSharedSize
  };
  Kind kind;
  uint64_t value;
  unsigned bytes;
  Slot slot;
};

struct Program {
  /// Decodes `function` and what it calls. `addresses` has the module's global
  /// and constant variables.
  static Program decode(const Source &source, const Function &function,
                        const std::map<std::string_view, uint64_t> &addresses);

  /// Keeps `sharedGranule` true of the program.
  void noteStore(Space space, unsigned bytes) {
    if ((space == Space::Shared || space == Space::Generic) &&
        bytes < sharedGranule)
      sharedGranule = bytes;
  }

  /// The first step of each basic block, then the number of steps.
  std::vector<uint32_t> blockStarts() const;
  /// Sets each step's `rank` and `inMainLoop`.
  void analyzeLoops();
  /// Turns slots into offsets, reusing those that live within a basic block.
  void assignRegisters();

  Counts run(const Launch &launch, const DeviceMemory &memory,
             const DeviceMemory &variables) const;

  std::string name;
  int target = 0;
  std::optional<std::array<uint32_t, 3>> requiredThreads, maxThreads;
  std::vector<Step> steps;
  std::vector<std::vector<uint32_t>> tables;
  std::vector<Input> inputs;
  /// For one lane; 0 for a predicate.
  std::vector<uint8_t> slotBytes;
  std::vector<size_t> parameterOffsets, parameterBytes;
  size_t registerBytes = 0, localBytes = 0, parameterSpaceBytes = 0;
  size_t staticSharedBytes = 0, dynamicSharedAlignment = 16;
  /// No store that can reach shared memory is smaller than this.
  unsigned sharedGranule = 16;
};

constexpr size_t alignTo(size_t value, size_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

} // namespace simulator

#endif // INGOT_TEST_SIMULATOR_PTX_PROGRAM_H
