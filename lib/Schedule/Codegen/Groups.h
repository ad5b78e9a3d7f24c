// Generates a loop that `group` marks: its few terms lie side by side in each
// lane, and one dot product or one store takes them all.
//
// Where the instruction reads its left factors as unsigned, their sign bits are
// flipped, which adds 128 to each. What that adds to a sum is taken off again:
//
//   sum(a * b) = sum((a + 128) * b) - 128 * sum(b)      exact modulo 2^32

#ifndef INGOT_LIB_SCHEDULE_CODEGEN_GROUPS_H
#define INGOT_LIB_SCHEDULE_CODEGEN_GROUPS_H

#include "Evaluator.h"
#include "LoopWalker.h"

namespace ingot {

class Groups {
public:
  /// The stage must have a grouped loop.
  Groups(Emitter &emitter, Evaluator &evaluator, const Plan &plan, unsigned id);

  /// Of an accumulator.
  int64_t lanes() const { return plan.target->lanes(sizeof(int32_t)); }
  /// Whether the register tile has to add up the right factors as well.
  bool needsRightSums() const { return isFlipped() && !stage.sumsRead; }

  /// Adds the terms of the group that starts at `loops`.
  mlir::Value accumulate(const LoopState &state, const Point &loops,
                         mlir::Value sum);
  /// Adds only that group's right factors.
  mlir::Value accumulateRight(const LoopState &state, const Point &loops,
                              mlir::Value sum);
  /// Takes off what flipping the left factors added to `sum`.
  mlir::Value correct(mlir::Value sum, mlir::Value rightSum);
  /// Does so for the result at `point`, if the stage has a `presum`.
  mlir::Value correctAt(const Point &point, mlir::Value sum);

  /// Stores a group of a packed copy.
  void copy(const LoopState &state, const Point &loops);

private:
  /// A few neighbouring terms of an operand.
  struct Terms {
    const Node::Read &read;
    Point loops;
    int64_t count;
  };

  bool isFlipped() const { return dot.isLeftUnsigned && node.isContraction(); }
  int64_t countOf(const LoopState &state) const;
  Point step(Point loops, int64_t terms) const;
  mlir::Value splat(int64_t value, mlir::Type type);
  mlir::Value reinterpret(mlir::Value vector, int64_t bits);

  mlir::Value load(const Terms &terms, unsigned &source);
  mlir::Value gather(const Terms &terms);
  mlir::Value factors(const Terms &terms, bool isLeft);
  mlir::Value addUp(const LoopState &state, const Point &loops, mlir::Value sum,
                    bool usesLeft);

  Emitter &emitter;
  IndexSpace &space;
  Evaluator &evaluator;
  const Plan &plan;
  const DotProduct &dot;
  const Node &node;
  const StagePlan &stage;
  /// The grouped loop, and the stage's own loop that it steps through.
  unsigned loop, ownLoop;
};

} // namespace ingot

#endif // INGOT_LIB_SCHEDULE_CODEGEN_GROUPS_H
