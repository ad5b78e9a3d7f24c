// The loops of one stage, as splits, fusions and reorderings have left them.

#ifndef INGOT_LIB_SCHEDULE_LOOPNEST_H
#define INGOT_LIB_SCHEDULE_LOOPNEST_H

#include "ingot/Schedule/Algorithm.h"

#include <set>

namespace ingot {

enum class LoopKind : uint8_t {
  Serial,
  Unrolled,
  Vector,
  /// Its iterations lie side by side within each lane.
  Group,
  Parallel,
  /// Shared out among a GPU's blocks, a block's warps, or a team's threads.
  Block,
  Warp,
  Thread,
  /// One of the three that run on tensor cores.
  Tensor,
};

/// Whether iterations run side by side. Adjacent loops of such a kind start
/// together, and have one body.
inline bool isSharedOut(LoopKind kind) {
  return kind == LoopKind::Parallel || kind == LoopKind::Block ||
         kind == LoopKind::Warp || kind == LoopKind::Thread;
}

/// Whether the generated code has no loop, and so needs to know the extent.
inline bool isExpanded(LoopKind kind) {
  return kind == LoopKind::Unrolled || kind == LoopKind::Vector ||
         kind == LoopKind::Group;
}

/// Of a kind that is shared out: "parallel", "block", "warp" or "thread".
llvm::StringRef nameOf(LoopKind kind);

struct Loop {
  std::string name;
  bool isReduced;
  /// A remainder, or a stage computed for part of its result, runs fewer.
  /// Absent if it has no limit.
  std::optional<int64_t> maxExtent;
  /// Whether the generated code has to compute the extent.
  bool isDynamic = false;
  LoopKind kind = LoopKind::Serial;
  /// Whether the first and the last iteration get code of their own.
  bool isPeeled = false;
  /// If it is pipelined: how many iterations' operands shared memory holds.
  int64_t depth = 0;
  /// The line that last changed the loop, to blame it.
  size_t line = 0;
};

/// `whole = outer * extent(inner) + inner`. A split makes the two from `whole`,
/// and a fusion makes `whole` from the two.
struct LoopRelation {
  unsigned whole, outer, inner;
  /// The extent of `inner` in a split, and 0 in a fusion.
  int64_t factor;
  bool isSplit() const { return factor != 0; }
};

struct LoopNest {
  LoopNest() = default;
  explicit LoopNest(const Node &stage);

  /// The stage's own loops, then those that relations made.
  std::vector<Loop> loops;
  std::vector<LoopRelation> relations;
  /// The loops that run, outermost first.
  std::vector<unsigned> order;

  /// The position in `order` of the loop called `name`.
  std::optional<unsigned> find(llvm::StringRef name) const;
  const Loop &at(unsigned position) const { return loops[order[position]]; }
  Loop &at(unsigned position) { return loops[order[position]]; }

  void split(unsigned position, llvm::StringRef outer, llvm::StringRef inner,
             int64_t factor, size_t line);
  /// Fuses the loop at `position` with the next one.
  void fuse(unsigned position, llvm::StringRef name, size_t line);
  /// Whether the inner side of a split is all unrolled or vectorized, so that
  /// it needs an extent that is known at compile time.
  bool isFixed(const LoopRelation &split) const;

  /// Whether the remainder of a split shares the code of its other iterations,
  /// even where its size is known at compile time.
  bool sharesRemainder(const LoopRelation &split) const;

  /// The loop that `group` marks.
  std::optional<unsigned> grouped() const;
  /// The stage's own loop that moves by one with each iteration of `loop`.
  std::optional<unsigned> steppedBy(unsigned loop) const;

  /// Whether a loop is pipelined, which makes the stage a block's product.
  bool isProduct() const;
  /// How many loops, from the outermost, are bound to blocks.
  unsigned blockDepth() const;
  /// Their iterations together, given the extents of the stage's own loops.
  Dim countBlocks(llvm::ArrayRef<Dim> extents) const;
  /// Whether warps or threads compute different elements of the result.
  bool isDistributed() const;

  /// Sets the other loops' extents from those of the stage's own.
  void deriveExtents();

  /// The running loops that together give the value of `loop`.
  std::set<unsigned> sources(unsigned loop) const;
  /// The running loops that decide whether `loop` is in a remainder.
  std::set<unsigned> extentSources(unsigned loop) const;

  /// The position from which a reduction's results stay in registers: that of
  /// the first reduced loop with only a fixed set of results inside it.
  unsigned accumulatorStart() const;
};

} // namespace ingot

#endif // INGOT_LIB_SCHEDULE_LOOPNEST_H
