// Packs buffers with known lifetimes into as few bytes as it can find.

#ifndef INGOT_LIB_MEMORY_ARENAPLANNER_H
#define INGOT_LIB_MEMORY_ARENAPLANNER_H

#include "llvm/ADT/ArrayRef.h"

#include <cstdint>
#include <vector>

namespace ingot {

struct Lifetime {
  int64_t bytes;
  /// The buffer is live at both of these times, and between them.
  int64_t first, last;
};

struct ArenaPlan {
  /// Sums and differences of the sizes, and so aligned as all of those are.
  std::vector<int64_t> offsets;
  int64_t bytes = 0;
  /// The most that is live at once: a lower bound on `bytes`.
  int64_t peakBytes = 0;
};

/// Buffers that are live at the same time do not overlap. Where it costs no
/// room, a buffer takes over the memory that was freed last, which is the most
/// likely to be in cache.
ArenaPlan planArena(llvm::ArrayRef<Lifetime> buffers);

/// For each buffer, some that `plan` has below it. Whatever their sizes, if
/// each buffer starts above its own, none that are live together overlap. There
/// are at most twice as many entries as buffers.
std::vector<std::vector<uint32_t>>
findSupports(llvm::ArrayRef<Lifetime> buffers, const ArenaPlan &plan);

} // namespace ingot

#endif // INGOT_LIB_MEMORY_ARENAPLANNER_H
