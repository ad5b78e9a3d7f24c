// What each directive of the schedule language does to a plan.

#ifndef INGOT_LIB_SCHEDULE_DIRECTIVES_APPLIER_H
#define INGOT_LIB_SCHEDULE_DIRECTIVES_APPLIER_H

#include "../Plan.h"

namespace ingot {

/// Applies one directive to one stage. The first refusal is kept, and lookups
/// that fail return nothing, so a directive reads as its checks in order.
class Applier {
public:
  Applier(Plan &plan, const Directive &directive, unsigned id)
      : plan(plan), directive(directive), id(id) {}

  llvm::Error run();

private:
  enum Hardware : uint8_t { Any, CpuOnly, GpuOnly };
  struct Form {
    llvm::StringLiteral name, arguments;
    size_t min, max;
    bool (Applier::*apply)();
    Hardware hardware = Any;
  };

  Node &node() { return plan.algorithm.nodes[id]; }
  StagePlan &stage() { return plan.stages[id]; }
  LoopNest &nest() { return stage().nest; }
  const std::string &argument(unsigned i) { return directive.arguments[i]; }

  bool refuse(const llvm::Twine &why);
  std::optional<unsigned> loop(unsigned i);
  /// A loop that no directive has marked yet.
  std::optional<unsigned> plainLoop(unsigned i);
  /// One of the loops that the stage started with, which may be split since.
  std::optional<unsigned> ownLoop(unsigned i);
  std::optional<int64_t> size(unsigned i);
  /// Whether argument `i` can name a new loop, once the first `replaced`
  /// arguments' loops are gone.
  bool isNewName(unsigned i, unsigned replaced);
  std::optional<Site> site(unsigned i);
  std::optional<unsigned> operand(unsigned i);
  /// The axis of the operand in argument 0 that the loop in argument 1 indexes.
  std::optional<unsigned> axisOf(unsigned read, unsigned along);

  // The directives on a stage's loops and place.
  bool split();
  bool fuse();
  bool reorder();
  /// Marks the loops that the arguments name, from the one at `first`.
  bool mark(LoopKind kind, bool isPeeled = false, unsigned first = 0);
  bool unroll();
  bool vectorize();
  bool parallel();
  bool peel();
  bool group();
  bool tensorize();
  bool bind();
  bool threads();
  bool pipeline();
  bool place(StagePlan::Placement placement, Site at = {});
  bool computeAt();
  bool computeRoot();
  bool makeInline();
  bool isNewStage(const std::string &name);
  bool rfactor();

  // The directives on its operands.
  /// Makes the stage read a copy, placed as argument `where` says.
  bool copy(unsigned read, unsigned where, std::optional<Panels> panels);
  bool cache();
  bool packConstant(unsigned read, Panels panels);
  bool pack();
  /// The panels that a `pack` has asked for, or that a constant has already.
  Panels *panelsOf(unsigned operand);
  bool interleave();
  bool presum();
  bool prefetch();

  Plan &plan;
  const Directive &directive;
  unsigned id;
  std::string reason;
};

} // namespace ingot

#endif // INGOT_LIB_SCHEDULE_DIRECTIVES_APPLIER_H
