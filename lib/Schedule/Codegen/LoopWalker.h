// Generates the loops of a nest.
//
// Where a split leaves a remainder, what is inside it is generated again for
// the smaller size, so nothing needs a mask. If only the run knows that size,
// an inner side that is unrolled or vectorized is generated for each size that
// it may be made of, and any other just gets a computed extent.

#ifndef INGOT_LIB_SCHEDULE_CODEGEN_LOOPWALKER_H
#define INGOT_LIB_SCHEDULE_CODEGEN_LOOPWALKER_H

#include "../LoopNest.h"
#include "ThreadBlock.h"

namespace ingot {

/// What is known of each loop of a nest, at one place in the code.
struct LoopState {
  /// Counted from the start of the box that the stage computes.
  std::vector<std::optional<Index>> values;
  /// Absent until the loops that decide it have been entered.
  std::vector<std::optional<Index>> extents;
  /// For the inner loop of a split: where in the remainder its piece starts.
  Point offsets;
};

class LoopWalker {
public:
  /// Generates code for a state. It takes and returns the values that the
  /// enclosing loops carry.
  using Body = llvm::function_ref<Values(const LoopState &, Values)>;
  /// Called at the top of the body of the loop at a position, with the function
  /// that generates the rest of that body.
  using Hook = llvm::function_ref<Values(unsigned, const LoopState &, Values,
                                         llvm::function_ref<Values(Values)>)>;

  /// Loops that are bound to a GPU need its `block`.
  LoopWalker(Emitter &emitter, const LoopNest &nest,
             ThreadBlock *block = nullptr)
      : emitter(emitter), nest(nest), block(block) {}

  /// The state outside all loops, given the extents of the stage's own.
  LoopState start(const Point &extents) const;

  /// Generates the loops at `positions` around `body`.
  Values walk(llvm::ArrayRef<unsigned> positions, const LoopState &state,
              Values carried, Hook hook, Body body);

  /// The values of the first `count` loops, with free atoms for the part that
  /// loops not yet entered decide.
  Point reach(const LoopState &state, unsigned count);

private:
  void propagate(LoopState &state) const;
  Values settle(LoopState state, Values carried, Body inside);
  Values settleDynamic(const LoopRelation &split, const LoopState &state,
                       Values carried, Body inside);
  Values pieces(const LoopRelation &split, const Index &left,
                const LoopState &state, Values carried, Body inside);
  Values iterate(unsigned id, const Index &value, LoopState state,
                 Values carried, Body inside);
  Values run(unsigned id, const Index &begin, const Index &end,
             const LoopState &state, Values carried, Body inside);
  Values serial(unsigned id, const LoopState &state, Values carried,
                Body inside);
  void parallel(llvm::ArrayRef<unsigned> positions, LoopState state,
                Body inside);
  void acrossBlocks(llvm::ArrayRef<unsigned> positions, LoopState state,
                    Body inside);
  Values withinBlock(llvm::ArrayRef<unsigned> positions, const LoopState &state,
                     Values carried, Body inside);
  Values takeTurn(llvm::ArrayRef<unsigned> positions, const Point &values,
                  LoopState state, Values carried, Body inside);
  Values repeat(const Index &begin, const Index &end, Values carried,
                llvm::function_ref<Values(const Index &, Values)> body);
  Index counter(mlir::Value value, const Index &begin, const Index &end,
                IndexSpace::Assumptions &known);
  Index reach(const LoopState &state, unsigned id,
              std::vector<std::optional<Index>> &known);

  Emitter &emitter;
  const LoopNest &nest;
  ThreadBlock *block;
};

} // namespace ingot

#endif // INGOT_LIB_SCHEDULE_CODEGEN_LOOPWALKER_H
