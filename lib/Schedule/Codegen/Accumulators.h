// The register tile of a reduction: a value for each unrolled result, which the
// reduced loops carry.

#ifndef INGOT_LIB_SCHEDULE_CODEGEN_ACCUMULATORS_H
#define INGOT_LIB_SCHEDULE_CODEGEN_ACCUMULATORS_H

#include "Groups.h"

namespace ingot {

class Accumulators {
public:
  /// Finds the results that the loops from `LoopNest::accumulatorStart` visit.
  /// `groups` is null unless a loop is grouped.
  Accumulators(Emitter &emitter, Evaluator &evaluator, const Node &stage,
               const LoopNest &nest, const LoopState &state, Groups *groups);

  /// Each accumulator's first value: the identity.
  Values initial() const;
  /// Combines the term at `loops` into the accumulator of `state`.
  void accumulate(const LoopState &state, const Point &loops, Values &carried);
  /// Each result's position within the box, and its value. If threads of
  /// `block` shared the terms, this combines their parts.
  std::vector<std::pair<Point, mlir::Value>> finish(const Values &carried,
                                                    ThreadBlock *block);

private:
  std::vector<Index> keyOf(const LoopState &state) const;
  void addRightSums();
  mlir::Value reduceLanes(mlir::Value vector);

  Emitter &emitter;
  Evaluator &evaluator;
  const Node &stage;
  const LoopNest &nest;
  Groups *groups;
  /// The positions of the loops that tell the accumulators apart.
  llvm::SmallVector<unsigned> positions;
  /// If the vectorized loop is reduced, its lanes accumulate side by side.
  int64_t reducedLanes = 0;
  bool isAcrossThreads = false;
  /// Of every accumulator. One for a remainder has idle lanes, so that it can
  /// share its neighbours' broadcasts.
  int64_t width = 1;

  struct Slot {
    Point point;
    int64_t width;
    /// The carried value that sums its right factors, if one must, and whether
    /// it is the first of the slots that share that one.
    std::optional<unsigned> rightSum;
    bool addsRightSum = false;
  };
  std::vector<Slot> slots;
  unsigned rightSums = 0;
  std::map<std::vector<Index>, unsigned> slotOf;
};

/// The conditions without which a reduction's term is its identity, as where a
/// window lies on padding.
llvm::SmallVector<Node::Guard> termGuards(const Plan &plan, unsigned stage);

} // namespace ingot

#endif // INGOT_LIB_SCHEDULE_CODEGEN_ACCUMULATORS_H
