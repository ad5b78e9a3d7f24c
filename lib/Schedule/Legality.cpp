// The rules that hold for a schedule as a whole.

#include "Product/Product.h"
#include "Regions.h"

#include "ingot/Schedule/Analysis.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using llvm::Error;
using llvm::Expected;

namespace ingot {

// These keep a slip of the finger from making a compile run for hours.
constexpr uint64_t kMaxCopies = 4096;
constexpr int64_t kMaxLanes = 64;

static Error refuse(size_t line, const Twine &reason) {
  return llvm::make_error<ScheduleError>(line, reason);
}

static Error checkNest(const LoopNest &nest) {
  std::set<unsigned> outside;
  // Parallel loops start together, so none of them is outside another.
  std::vector<unsigned> starting;
  std::set<LoopKind> started;
  for (auto [position, id] : llvm::enumerate(nest.order)) {
    const Loop &loop = nest.loops[id];
    if (!starting.empty() && loop.kind != nest.loops[starting[0]].kind) {
      outside.insert(starting.begin(), starting.end());
      starting.clear();
    }
    if (isSharedOut(loop.kind) && !started.insert(loop.kind).second &&
        starting.empty())
      return refuse(loop.line, nameOf(loop.kind) + " loop '" + loop.name +
                                   "' must be next to the other " +
                                   nameOf(loop.kind) + " loops");
    for (unsigned source : nest.extentSources(id)) {
      const Loop &outer = nest.loops[source];
      size_t line = std::max(loop.line, outer.line);
      if (source == id)
        return refuse(line, "loop '" + loop.name +
                                "' fuses the two sides of one split");
      if (llvm::is_contained(starting, source))
        return refuse(line,
                      "loops '" + outer.name + "' and '" + loop.name +
                          "' come from one split, so only one can be " +
                          (loop.kind == LoopKind::Parallel
                               ? "parallel"
                               : "a " + nameOf(loop.kind).str() + " loop"));
      if (!outside.contains(source))
        return refuse(line, "loop '" + loop.name + "' must stay inside '" +
                                outer.name + "', which decides its extent");
    }
    if (loop.isDynamic && isExpanded(loop.kind))
      return refuse(loop.line,
                    "loop '" + loop.name +
                        "' has an extent that is known only at run time; split "
                        "it, and unroll or vectorize all of the inner side");
    if (loop.isDynamic && loop.isReduced && !nest.isProduct() &&
        position < nest.accumulatorStart())
      return refuse(
          loop.line,
          "loop '" + loop.name +
              "' is reduced and may not run at all, so the loops inside it "
              "that are not reduced must be unrolled or vectorized");
    if (loop.kind == LoopKind::Vector && position + 1 != nest.order.size())
      return refuse(loop.line,
                    "vectorized loop '" + loop.name + "' must be innermost");
    if (loop.kind == LoopKind::Vector && loop.maxExtent.value_or(0) > kMaxLanes)
      return refuse(loop.line, "vectorized loop '" + loop.name + "' has " +
                                   Twine(loop.maxExtent.value_or(0)) +
                                   " iterations, and a vector has at most " +
                                   Twine(kMaxLanes) + "; split it");
    if (isSharedOut(loop.kind))
      starting.push_back(id);
    else
      outside.insert(id);
  }
  return Error::success();
}

static Error bind(const Plan &plan, Site &site) {
  Expected<unsigned> stage = lookupStage(plan, site.stageName, site.line);
  if (!stage)
    return stage.takeError();
  if (plan.stages[*stage].placement == StagePlan::Inline)
    return refuse(site.line,
                  "stage '" + site.stageName + "' is inline, and has no loops");
  Expected<unsigned> position =
      lookupLoop(plan, *stage, site.loopName, site.line);
  if (!position)
    return position.takeError();
  const LoopNest &nest = plan.stages[*stage].nest;
  if (nest.at(*position).kind == LoopKind::Vector)
    return refuse(site.line, "nothing can run inside the vectorized loop '" +
                                 site.loopName + "'");
  for (unsigned outer = 0; outer <= *position; ++outer)
    if (nest.at(outer).kind == LoopKind::Group)
      return refuse(site.line, "nothing can run inside the grouped loop '" +
                                   nest.at(outer).name + "'");
  site.stage = *stage;
  site.position = *position;
  // Parallel loops share one body.
  while (site.position + 1 < nest.order.size() &&
         isSharedOut(nest.at(site.position).kind) &&
         nest.at(site.position + 1).kind == nest.at(site.position).kind)
    ++site.position;
  if (nest.isProduct() && site.position >= nest.blockDepth())
    return refuse(site.line, "nothing can run inside the loop '" +
                                 site.loopName + "' of a pipelined stage");
  return Error::success();
}

static Error bindSites(Plan &plan, unsigned id) {
  StagePlan &stage = plan.stages[id];
  const std::string &name = plan.algorithm.nodes[id].name;
  if (stage.placement == StagePlan::Inline &&
      (stage.hasLoopDirective || stage.threads || !stage.prefetches.empty()))
    return refuse(stage.line, "stage '" + name +
                                  "' is inline, and has no loops; place it "
                                  "with compute_at or compute_root");
  if (stage.placement == StagePlan::At) {
    if (Error error = bind(plan, stage.site))
      return error;
    if (stage.site.stage <= id)
      return refuse(stage.site.line, "stage '" + name +
                                         "' can only be computed inside a "
                                         "stage that comes after it");
  }
  for (StagePlan::Prefetch &prefetch : stage.prefetches)
    if (Error error = bind(plan, prefetch.site))
      return error;
  return Error::success();
}

/// A stage's buffer lives for one iteration, so its readers must run there.
static Error checkReaders(const Plan &plan, unsigned id) {
  const Site &site = plan.stages[id].site;
  std::set<unsigned> carriers = {id};
  for (unsigned reader = id + 1; reader < plan.stages.size(); ++reader) {
    const Node &node = plan.algorithm.nodes[reader];
    if (llvm::none_of(node.reads, [&](const Node::Read &read) {
          return carriers.contains(read.node);
        }))
      continue;
    if (plan.stages[reader].placement == StagePlan::Inline)
      carriers.insert(reader);
    else if (reader != site.stage && !plan.isInside(reader, site))
      return refuse(site.line, "stage '" + node.name + "' reads '" +
                                   plan.algorithm.nodes[id].name +
                                   "' outside of " + site.stageName + "." +
                                   site.loopName);
  }
  return Error::success();
}

static Error checkStoredBefore(const Plan &plan, unsigned operand,
                               const Site &site) {
  Node::Kind kind = plan.algorithm.nodes[operand].kind;
  if (kind == Node::Table)
    return refuse(site.line, "this operand is a table of coefficients, which "
                             "is part of the code and cannot be prefetched");
  if (kind == Node::Stage &&
      (plan.stages[operand].placement == StagePlan::Inline ||
       plan.isInside(operand, site)))
    return refuse(site.line,
                  "only what is stored before the loop starts can be "
                  "prefetched, and this operand is computed in it");
  return Error::success();
}

static Error checkPrefetches(const Plan &plan, unsigned id) {
  const Node &node = plan.algorithm.nodes[id];
  for (const auto &[subject, read, site] : plan.stages[id].prefetches) {
    if (subject == StagePlan::Prefetch::Operand)
      if (Error error = checkStoredBefore(plan, node.reads[read].node, site))
        return error;
    if (site.stage != id && !plan.isInside(id, site))
      return refuse(site.line, "stage '" + node.name +
                                   "' does not run inside " + site.stageName +
                                   "." + site.loopName);
  }
  return Error::success();
}

/// Checks the loops around a stage's body: its own, and those of its hosts.
static Error checkEnclosingLoops(const Plan &plan, ArrayRef<LoopNest> nests,
                                 unsigned id) {
  const Loop *parallel = nullptr;
  uint64_t copies = 1;
  unsigned count = plan.stages[id].nest.order.size();
  for (unsigned host = id;;) {
    const StagePlan &stage = plan.stages[host];
    const Loop *inner = parallel;
    for (unsigned position = 0; position < count; ++position) {
      const Loop &loop = nests[host].at(position);
      if (loop.kind == LoopKind::Parallel && inner)
        return refuse(inner->line, "parallel loop '" + inner->name +
                                       "' is inside the parallel loop '" +
                                       loop.name + "'");
      if (loop.kind == LoopKind::Parallel)
        parallel = &loop;
      if (loop.kind == LoopKind::Unrolled)
        copies = llvm::SaturatingMultiply<uint64_t>(copies,
                                                    loop.maxExtent.value_or(1));
      if (copies > kMaxCopies)
        return refuse(loop.line, "unrolling '" + loop.name +
                                     "' makes more than " + Twine(kMaxCopies) +
                                     " copies of a loop's body");
    }
    if (stage.placement != StagePlan::At)
      return Error::success();
    host = stage.site.stage;
    count = stage.site.position + 1;
  }
}

static Error checkInlineReduction(const Plan &plan, unsigned id) {
  constexpr int64_t kMaxTerms = 64;
  const Node &node = plan.algorithm.nodes[id];
  Dim terms = product(ArrayRef(node.extents).drop_front(node.rank()));
  if (terms.isStatic() && terms.getStatic() <= kMaxTerms)
    return Error::success();
  return refuse(plan.stages[id].line,
                "stage '" + node.name + "' reduces " + terms.str() +
                    " terms, and an inline stage may have " + Twine(kMaxTerms));
}

static Error checkGroup(const Plan &plan, const LoopNest &nest, unsigned id) {
  constexpr int64_t kMaxTerms = 4;
  if (!nest.grouped())
    return Error::success();
  const Node &node = plan.algorithm.nodes[id];
  const StagePlan &stage = plan.stages[id];
  const Loop &loop = nest.loops[*nest.grouped()];
  auto fail = [&](const Twine &why) {
    return refuse(loop.line, "grouped loop '" + loop.name + "' " + why);
  };
  std::optional<unsigned> own = nest.steppedBy(*nest.grouped());
  if (!own || loop.maxExtent > kMaxTerms)
    return fail("must run over at most " + Twine(kMaxTerms) +
                " neighbouring iterations of one of the stage's own loops");
  if (stage.panels && stage.panels->group > 1 &&
      stage.panels->groupAxis == *own)
    return Error::success();
  if (!loop.isReduced || !isSumOfBytes(node))
    return fail("must be reduced in a sum of bytes or of their products, or be "
                "interleaved in a packed copy");
  if (plan.target->dot.intrinsic.empty())
    return fail("needs a dot product, which " + plan.target->name + " lacks");
  const Loop &last = nest.loops[nest.order.back()];
  if (int64_t lanes = plan.target->lanes(sizeof(int32_t));
      last.kind == LoopKind::Vector &&
      (last.isReduced || last.maxExtent > lanes))
    return fail("needs vectors of at most " + Twine(lanes) + " results");
  if (!stage.sumsRead)
    return Error::success();
  const StagePlan &sums = plan.stages[node.reads[*stage.sumsRead].node];
  if (sums.placement == StagePlan::At && sums.site.stage == id &&
      sums.site.position >= nest.accumulatorStart())
    return refuse(sums.site.line, "stage '" + node.name +
                                      "' reads its presum after the loop '" +
                                      sums.site.loopName + "'");
  return Error::success();
}

static Error checkStage(const Plan &plan, ArrayRef<LoopNest> nests,
                        unsigned id) {
  const StagePlan &stage = plan.stages[id];
  if (plan.algorithm.nodes[id].kind != Node::Stage)
    return Error::success();
  if (stage.placement == StagePlan::Inline)
    return checkInlineReduction(plan, id);
  if (Error error = checkNest(nests[id]))
    return error;
  if (Error error = checkGroup(plan, nests[id], id))
    return error;
  if (Error error = checkPrefetches(plan, id))
    return error;
  if (Error error = checkEnclosingLoops(plan, nests, id))
    return error;
  if (Error error = checkBindings(plan, nests, id))
    return error;
  return nests[id].isProduct() ? checkProduct(plan, nests[id], id)
                               : Error::success();
}

Error finishPlan(Plan &plan) {
  for (StagePlan &stage : plan.stages)
    stage.nest.deriveExtents();
  for (unsigned id = 0; id < plan.stages.size(); ++id)
    if (Error error = bindSites(plan, id))
      return error;
  for (unsigned id = 0; id < plan.stages.size(); ++id)
    if (plan.stages[id].placement == StagePlan::At)
      if (Error error = checkReaders(plan, id))
        return error;
  std::vector<LoopNest> nests = typicalNests(plan);
  for (unsigned id = 0; id < plan.stages.size(); ++id)
    if (Error error = checkStage(plan, nests, id))
      return error;
  return Error::success();
}

} // namespace ingot
