// The rules for loops that are bound to a GPU: blocks hold warps, and warps
// hold threads, across the stages of a launch.

#include "Plan.h"

using namespace mlir;
using llvm::Error;

namespace ingot {

static Error refuse(const Loop &loop, const Twine &reason) {
  return llvm::make_error<ScheduleError>(
      loop.line, nameOf(loop.kind) + " loop '" + loop.name + "' " + reason);
}

static bool isWithinBlock(const Loop &loop) {
  return loop.kind == LoopKind::Warp || loop.kind == LoopKind::Thread;
}

/// The innermost warp or thread loop of the hosts of a stage, if there is one.
static const Loop *enclosingTeam(const Plan &plan, ArrayRef<LoopNest> nests,
                                 unsigned id) {
  for (; plan.stages[id].placement == StagePlan::At;
       id = plan.stages[id].site.stage) {
    const Site &site = plan.stages[id].site;
    for (unsigned position = site.position + 1; position-- > 0;)
      if (isWithinBlock(nests[site.stage].at(position)))
        return &nests[site.stage].at(position);
  }
  return nullptr;
}

static Error checkReducedThreads(const LoopNest &nest, unsigned position) {
  const Loop &loop = nest.at(position);
  if (position > 0 && nest.at(position - 1).kind == LoopKind::Thread &&
      nest.at(position - 1).isReduced != loop.isReduced)
    return refuse(loop, "and the one outside it must both be reduced, or "
                        "neither; bind the outer one to warps");
  if (loop.isReduced && position < nest.accumulatorStart())
    return refuse(loop, "is reduced, so the loops inside it that are not must "
                        "be unrolled or vectorized");
  return Error::success();
}

Error checkBindings(const Plan &plan, ArrayRef<LoopNest> nests, unsigned id) {
  const StagePlan &stage = plan.stages[id];
  const LoopNest &nest = nests[id];
  const std::string &name = plan.algorithm.nodes[id].name;
  bool isRoot = stage.placement == StagePlan::Root;
  if (stage.threads && !isRoot)
    return llvm::make_error<ScheduleError>(
        stage.line, "stage '" + name +
                        "' runs in the blocks of another, which sets their "
                        "threads");
  const Loop *team = enclosingTeam(plan, nests, id);
  if (team && nest.isProduct())
    return refuse(*team, "holds the pipelined stage '" + name +
                             "', which needs a whole block");

  for (unsigned position = 0; position < nest.order.size(); ++position) {
    const Loop &loop = nest.at(position);
    if (loop.kind == LoopKind::Block &&
        (!isRoot || position >= nest.blockDepth()))
      return refuse(loop, "must be outermost, in a stage at the root");
    if (loop.kind == LoopKind::Tensor && !nest.isProduct())
      return llvm::make_error<ScheduleError>(
          loop.line, "tensor cores read shared memory, so stage '" + name +
                         "' needs a pipelined loop");
    if (!isWithinBlock(loop))
      continue;
    bool continues = position > 0 && nest.at(position - 1).kind == loop.kind;
    if (team && !continues && team->kind >= loop.kind)
      return refuse(loop, "is inside the " + nameOf(team->kind) + " loop '" +
                              team->name + "'");
    team = &loop;
    if (loop.kind == LoopKind::Thread && !nest.isProduct())
      if (Error error = checkReducedThreads(nest, position))
        return error;
  }
  return Error::success();
}

} // namespace ingot
