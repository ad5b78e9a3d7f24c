// The directives that shape and mark a stage's loops, and that place it.

#include "Applier.h"

#include "ingot/Schedule/Analysis.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;

namespace ingot {

/// The most iterations of a stage's own loop that one of `loop` stands for.
/// Limiting it keeps the coefficients of indices from overflowing.
static int64_t stepOf(const LoopNest &nest, unsigned loop) {
  std::vector<int64_t> steps(nest.loops.size(), 1);
  for (const LoopRelation &r : nest.relations) {
    if (r.isSplit()) {
      steps[r.outer] = steps[r.whole] * r.factor;
      steps[r.inner] = steps[r.whole];
    } else {
      steps[r.whole] = std::max(steps[r.outer], steps[r.inner]);
    }
  }
  return steps[loop];
}

bool Applier::split() {
  std::optional<unsigned> position = plainLoop(0);
  std::optional<int64_t> factor = size(3);
  if (!position || !factor || !isNewName(1, 1) || !isNewName(2, 1))
    return false;
  if (argument(1) == argument(2))
    return refuse("the two loops of a split need different names");
  if (stepOf(nest(), nest().order[*position]) * *factor > Dim::kMaxSymbol)
    return refuse("with the splits before it, one iteration of '" +
                  argument(1) + "' would cover more than " +
                  Twine(Dim::kMaxSymbol) + " of the stage's own");
  nest().split(*position, argument(1), argument(2), *factor, directive.line);
  return stage().hasLoopDirective = true;
}

bool Applier::fuse() {
  std::optional<unsigned> outer = plainLoop(0), inner = plainLoop(1);
  if (!outer || !inner || !isNewName(2, 2))
    return false;
  if (*inner != *outer + 1)
    return refuse("loop '" + argument(1) + "' must be directly inside '" +
                  argument(0) + "' to fuse them");
  if (nest().at(*outer).isReduced != nest().at(*inner).isReduced)
    return refuse("cannot fuse a reduced loop with one that is not");
  // As one axis, a run of the fused loop is a region that can be computed on
  // its own. As two, only the rectangle around that run would be.
  if (!stage().hasLoopDirective && *inner < node().rank() &&
      node().shape[*inner].isStatic() && !stage().panels &&
      !isExtracted(plan.algorithm, id)) {
    plan.mergeAxes(id, *outer, argument(2));
    return true;
  }
  nest().fuse(*outer, argument(2), directive.line);
  return stage().hasLoopDirective = true;
}

bool Applier::reorder() {
  std::set<unsigned> positions;
  std::vector<unsigned> loops;
  for (unsigned i = 0; i < directive.arguments.size(); ++i) {
    std::optional<unsigned> position = loop(i);
    if (!position)
      return false;
    if (!positions.insert(*position).second)
      return refuse("loop '" + argument(i) + "' is named twice");
    loops.push_back(nest().order[*position]);
    nest().at(*position).line = directive.line;
  }
  for (auto [position, moved] : llvm::zip(positions, loops))
    nest().order[position] = moved;
  return stage().hasLoopDirective = true;
}

bool Applier::mark(LoopKind kind, bool isPeeled, unsigned first) {
  for (unsigned i = first; i < directive.arguments.size(); ++i) {
    std::optional<unsigned> position = plainLoop(i);
    if (!position)
      return false;
    Loop &marked = nest().at(*position);
    if (isSharedOut(kind) && kind != LoopKind::Thread && marked.isReduced)
      return refuse("loop '" + marked.name +
                    "' is reduced, so threads would race on the result; "
                    "use rfactor and run its parts in parallel");
    marked.kind = kind;
    marked.isPeeled = isPeeled;
    marked.line = directive.line;
  }
  return stage().hasLoopDirective = true;
}

bool Applier::unroll() { return mark(LoopKind::Unrolled); }

bool Applier::vectorize() { return mark(LoopKind::Vector); }

bool Applier::parallel() { return mark(LoopKind::Parallel); }

bool Applier::peel() { return mark(LoopKind::Serial, /*isPeeled=*/true); }

bool Applier::group() {
  if (nest().grouped())
    return refuse("stage '" + node().name + "' has a grouped loop already");
  return mark(LoopKind::Group);
}

bool Applier::tensorize() { return mark(LoopKind::Tensor); }

bool Applier::bind() {
  auto kind = llvm::StringSwitch<std::optional<LoopKind>>(argument(0))
                  .Case("block", LoopKind::Block)
                  .Case("warp", LoopKind::Warp)
                  .Case("thread", LoopKind::Thread)
                  .Default(std::nullopt);
  if (!kind)
    return refuse("expected block, warp or thread, found '" + argument(0) +
                  "'");
  return mark(*kind, /*isPeeled=*/false, /*first=*/1);
}

bool Applier::threads() {
  const Gpu &gpu = *plan.target->gpu;
  std::optional<int64_t> count = size(0);
  if (!count)
    return false;
  if (*count % gpu.warpThreads != 0 || *count > gpu.maxBlockThreads)
    return refuse("a block has a multiple of " + Twine(gpu.warpThreads) +
                  " threads, and at most " + Twine(gpu.maxBlockThreads));
  stage().threads = count;
  return true;
}

bool Applier::pipeline() {
  std::optional<unsigned> position = plainLoop(0);
  std::optional<int64_t> depth = size(1);
  if (!position || !depth)
    return false;
  if (!node().isContraction() || !nest().at(*position).isReduced)
    return refuse("only a reduced loop of a sum of products can be "
                  "pipelined");
  if (nest().isProduct())
    return refuse("stage '" + node().name + "' has a pipelined loop already");
  nest().at(*position).depth = *depth;
  nest().at(*position).line = directive.line;
  return stage().hasLoopDirective = true;
}

bool Applier::place(StagePlan::Placement placement, Site at) {
  if (id == plan.algorithm.root())
    return refuse("stage '" + node().name +
                  "' writes the outputs, and cannot be moved");
  stage().placement = placement;
  stage().site = std::move(at);
  return true;
}

bool Applier::computeAt() {
  std::optional<Site> at = site(0);
  return at && place(StagePlan::At, *at);
}

bool Applier::computeRoot() { return place(StagePlan::Root); }

bool Applier::makeInline() { return place(StagePlan::Inline); }

bool Applier::isNewStage(const std::string &name) {
  return !plan.algorithm.findStage(name) ||
         refuse("there is already a stage '" + name + "'");
}

bool Applier::rfactor() {
  std::optional<unsigned> reduced = ownLoop(0);
  std::optional<int64_t> partSize = size(2);
  if (!reduced || !partSize || !isNewName(1, 0) ||
      !isNewStage(node().name + "_partial"))
    return false;
  if (*reduced < node().rank())
    return refuse("loop '" + argument(0) + "' is not reduced");
  if (stage().hasLoopDirective)
    return refuse("rfactor must come before the stage's other directives on "
                  "loops");
  plan.factorReduction(id, *reduced, argument(1), *partSize);
  plan.stages[id].line = directive.line;
  return true;
}

} // namespace ingot
