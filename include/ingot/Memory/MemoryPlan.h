// What the `memory` stage decided. It is kept in attributes of the module, so
// it can be read after `llvm` too, and from text.

#ifndef INGOT_MEMORY_MEMORYPLAN_H
#define INGOT_MEMORY_MEMORYPLAN_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinOps.h"

#include <vector>

namespace ingot {

/// The arena, each thread's scratch and the weights must start at a multiple of
/// this, and then every buffer in them does.
inline constexpr int64_t kBufferAlignment = 64;

/// On the two arguments that the entry gains, after its outputs.
inline constexpr llvm::StringLiteral kArenaAttr = "ingot.arena";
inline constexpr llvm::StringLiteral kWeightsAttr = "ingot.weights";

/// Where the arena's size is dynamic: a function `() -> index` that gives it,
/// made of `ingot.dim`, constants, `arith.addi` and `arith.maxsi`.
inline constexpr llvm::StringLiteral kArenaSizeFunction = "ingot_arena_size";
/// On the module, where the scratch's size is dynamic: `#ingot.dims`, of which
/// it is the largest.
inline constexpr llvm::StringLiteral kScratchTopsAttr = "ingot.scratch_tops";

struct PlacedWeight {
  int64_t offset;
  mlir::ElementsAttr value;
};

struct ArenaBuffer {
  int64_t offset, bytes;
  /// The first and the last of the entry's calls during which it is live.
  int64_t first, last;
};

/// Dynamic sizes are given for the symbols' typical values.
struct MemoryPlan {
  int64_t arenaBytes = 0;
  /// The most that is live at once, with each buffer rounded up to the
  /// alignment. No arena can be smaller.
  int64_t peakLiveBytes = 0;
  /// What each thread needs for itself.
  int64_t scratchBytes = 0;
  /// Where the last weight ends.
  int64_t weightBytes = 0;
  /// In order of offset.
  std::vector<PlacedWeight> weights;
  std::vector<ArenaBuffer> buffers;
};

/// Emits an error if `module` has not been through the `memory` stage.
mlir::FailureOr<MemoryPlan> readMemoryPlan(mlir::ModuleOp module);

} // namespace ingot

#endif // INGOT_MEMORY_MEMORYPLAN_H
