// A schedule resolved against a kernel: every name is bound, the stages that
// directives add are in place, and the whole is known to be legal.

#ifndef INGOT_LIB_SCHEDULE_PLAN_H
#define INGOT_LIB_SCHEDULE_PLAN_H

#include "LoopNest.h"
#include "ingot/Schedule/Schedule.h"
#include "ingot/Target/Target.h"

namespace ingot {

/// The top of the body of a stage's loop.
struct Site {
  std::string stageName, loopName;
  size_t line = 0;
  /// Set once all directives are applied, since until then both can move.
  unsigned stage = 0, position = 0;

  bool isAt(const Site &other) const {
    return stage == other.stage && position == other.position;
  }
};

struct StagePlan {
  enum Placement : uint8_t {
    /// Computed afresh wherever an element is read.
    Inline,
    /// Computed whole, before its readers start.
    Root,
    /// Computed at `site`, as far as one iteration there reads it.
    At,
  };
  Placement placement = Inline;
  Site site;
  LoopNest nest;
  /// Whether a directive has changed `nest`.
  bool hasLoopDirective = false;
  /// The line of the stage's last directive.
  size_t line = 0;
  /// How the stage's buffer is cut, if it is a packed copy.
  std::optional<Panels> panels;
  /// Which of its reads is the stage that `presum` added.
  std::optional<unsigned> sumsRead;

  /// Of a stage at the root, on a GPU: the size of its blocks, if it was given.
  std::optional<int64_t> threads;

  struct Prefetch {
    enum Subject : uint8_t {
      Operand,
      /// The kernel's arguments that are constant.
      Weights,
      /// Its other arguments, and its outputs.
      Activations,
    } subject;
    /// Of an operand.
    unsigned read;
    Site site;
  };
  std::vector<Prefetch> prefetches;
};

/// A constant that is rewritten at compile time.
struct ConstantPack {
  mlir::BlockArgument buffer;
  Panels panels;
};

struct Plan {
  const Target *target;
  Algorithm algorithm;
  /// One for each node.
  std::vector<StagePlan> stages;
  std::vector<ConstantPack> packs;

  static llvm::Expected<Plan> resolve(mlir::func::FuncOp kernel,
                                      llvm::ArrayRef<std::string> lines);
  /// Resolves the kernel's own schedule, and reports an error on the kernel.
  static mlir::FailureOr<Plan> resolve(mlir::func::FuncOp kernel);

  /// Whether all of `node` is computed inside the loop at `site`.
  bool isInside(unsigned node, const Site &site) const;
  /// Whether a stage is computed at `site`, or a prefetch starts there.
  bool isUsed(const Site &site) const;

  /// Whether a stage is stored in the form, unsigned or widened, in which the
  /// target's dot product takes its left factors.
  bool holdsLeftFactors(unsigned stage) const;

  /// The size of the blocks that compute a stage on a GPU.
  int64_t threadsOf(unsigned stage) const;

  // These rewrite the algorithm without changing what it computes.

  /// Merges the axes `axis` and `axis + 1` of a stage's result into one.
  void mergeAxes(unsigned stage, unsigned axis, llvm::StringRef name);
  /// Makes a stage read a copy of an operand. The copy takes the stage's
  /// number, and the stage the next.
  void insertCopy(unsigned stage, unsigned read, llvm::StringRef name);
  /// Moves a reduction into a stage that reduces each run of `size` iterations
  /// of `loop` on its own, which is numbered as the copy above is.
  void factorReduction(unsigned stage, unsigned loop, llvm::StringRef partLoop,
                       int64_t size);
  /// Gives a product a stage that sums its right operand alone, which is also
  /// numbered so.
  void insertRightSums(unsigned stage);

private:
  void insert(unsigned id, Node node);
};

/// Applies one directive.
llvm::Error applyDirective(Plan &plan, const Directive &directive);

/// Binds the sites, and checks what only the whole schedule decides.
llvm::Error finishPlan(Plan &plan);

/// Checks the loops that a stage binds to a GPU's blocks, warps and threads.
llvm::Error checkBindings(const Plan &plan, llvm::ArrayRef<LoopNest> nests,
                          unsigned stage);

/// Finds a stage or a running loop, or says which ones there are.
llvm::Expected<unsigned> lookupStage(const Plan &plan, llvm::StringRef name,
                                     size_t line);
llvm::Expected<unsigned> lookupLoop(const Plan &plan, unsigned stage,
                                    llvm::StringRef name, size_t line);

} // namespace ingot

#endif // INGOT_LIB_SCHEDULE_PLAN_H
