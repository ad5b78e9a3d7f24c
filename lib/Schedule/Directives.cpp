// What each directive of the schedule language does to a plan.

#include "Plan.h"

#include "ingot/Schedule/Analysis.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using llvm::Error;
using llvm::Expected;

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

namespace {

/// Applies one directive to one stage. The first refusal is kept, and lookups
/// that fail return nothing, so a directive reads as its checks in order.
class Applier {
public:
  Applier(Plan &plan, const Directive &directive, unsigned id)
      : plan(plan), directive(directive), id(id) {}

  Error run();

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

  bool refuse(const Twine &why) {
    if (reason.empty())
      reason = why.str();
    return false;
  }

  std::optional<unsigned> loop(unsigned i) {
    Expected<unsigned> position =
        lookupLoop(plan, id, argument(i), directive.line);
    if (position)
      return *position;
    refuse(llvm::toString(position.takeError()));
    return std::nullopt;
  }

  /// A loop that no directive has marked yet.
  std::optional<unsigned> plainLoop(unsigned i) {
    std::optional<unsigned> position = loop(i);
    if (!position ||
        (nest().at(*position).kind == LoopKind::Serial &&
         !nest().at(*position).isPeeled && nest().at(*position).depth == 0))
      return position;
    refuse("loop '" + argument(i) +
           (plan.target->gpu
                ? "' is already unrolled, vectorized, bound, peeled, pipelined "
                  "or tensorized"
                : "' is already unrolled, vectorized, parallel or peeled"));
    return std::nullopt;
  }

  /// One of the loops that the stage started with, which may be split since.
  std::optional<unsigned> ownLoop(unsigned i) {
    auto *it = llvm::find(node().loops, argument(i));
    if (it != node().loops.end())
      return it - node().loops.begin();
    refuse("unknown loop '" + argument(i) + "'; before any split, stage '" +
           node().name + "' has " + llvm::join(node().loops, ", "));
    return std::nullopt;
  }

  std::optional<int64_t> size(unsigned i) {
    int32_t value = 0;
    if (llvm::to_integer(argument(i), value, 10) && value > 0)
      return value;
    refuse("expected a positive size, found '" + argument(i) + "'");
    return std::nullopt;
  }

  /// Whether argument `i` can name a new loop, once the first `replaced`
  /// arguments' loops are gone.
  bool isNewName(unsigned i, unsigned replaced) {
    const std::string &name = argument(i);
    if (llvm::isDigit(name[0]) || StringRef(name).contains('.'))
      return refuse("'" + name + "' cannot be the name of a loop");
    if (nest().find(name) &&
        !llvm::is_contained(ArrayRef(directive.arguments).take_front(replaced),
                            name))
      return refuse("stage '" + node().name + "' already has a loop '" + name +
                    "'");
    return true;
  }

  std::optional<Site> site(unsigned i) {
    auto [host, hostLoop] = StringRef(argument(i)).split('.');
    if (!host.empty() && !hostLoop.empty())
      return Site{host.str(), hostLoop.str(), directive.line};
    refuse("expected STAGE.LOOP, found '" + argument(i) + "'");
    return std::nullopt;
  }

  std::optional<unsigned> operand(unsigned i) {
    StringRef name = argument(i);
    unsigned read = name == "lhs" ? 0 : name == "rhs" ? 1 : ~0U;
    if (name.consume_front("in"))
      llvm::to_integer(name, read, 10);
    if (read < node().reads.size() && node().reads[read].map)
      return read;
    refuse("stage '" + node().name + "' has no operand '" + argument(i) +
           "'; operands are lhs and rhs, or in0, in1 and so on");
    return std::nullopt;
  }

  /// The axis of the operand in argument 0 that the loop in argument 1 indexes.
  std::optional<unsigned> axisOf(unsigned read, unsigned along) {
    AffineMap map = node().reads[read].map;
    std::optional<unsigned> axis =
        map.getResultPosition(getAffineDimExpr(along, map.getContext()));
    if (!axis)
      refuse("loop '" + argument(1) + "' does not index an axis of operand '" +
             argument(0) + "'");
    return axis;
  }

  bool split() {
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

  bool fuse() {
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

  bool reorder() {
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

  /// Marks the loops that the arguments name, from the one at `first`.
  bool mark(LoopKind kind, bool isPeeled = false, unsigned first = 0) {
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

  bool unroll() { return mark(LoopKind::Unrolled); }
  bool vectorize() { return mark(LoopKind::Vector); }
  bool parallel() { return mark(LoopKind::Parallel); }
  bool peel() { return mark(LoopKind::Serial, /*isPeeled=*/true); }

  bool group() {
    if (nest().grouped())
      return refuse("stage '" + node().name + "' has a grouped loop already");
    return mark(LoopKind::Group);
  }

  bool tensorize() { return mark(LoopKind::Tensor); }

  bool bind() {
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

  bool threads() {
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

  bool pipeline() {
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

  bool place(StagePlan::Placement placement, Site at = {}) {
    if (id == plan.algorithm.root())
      return refuse("stage '" + node().name +
                    "' writes the outputs, and cannot be moved");
    stage().placement = placement;
    stage().site = std::move(at);
    return true;
  }

  bool computeAt() {
    std::optional<Site> at = site(0);
    return at && place(StagePlan::At, *at);
  }
  bool computeRoot() { return place(StagePlan::Root); }
  bool makeInline() { return place(StagePlan::Inline); }

  bool isNewStage(const std::string &name) {
    return !plan.algorithm.findStage(name) ||
           refuse("there is already a stage '" + name + "'");
  }

  bool rfactor() {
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

  /// Makes the stage read a copy, placed as argument `where` says.
  bool copy(unsigned read, unsigned where, std::optional<Panels> panels) {
    std::string name = node().name + "_" + argument(0);
    std::optional<Site> at;
    if (!isNewStage(name) || (argument(where) != "root" && !(at = site(where))))
      return false;
    plan.insertCopy(id, read, name);
    // `id` is now the copy's.
    stage().panels = panels;
    stage().line = directive.line;
    return at ? place(StagePlan::At, *at) : place(StagePlan::Root);
  }

  bool cache() {
    std::optional<unsigned> read = operand(0);
    return read && copy(*read, 1, std::nullopt);
  }

  bool packConstant(unsigned read, Panels panels) {
    Node &source = plan.algorithm.nodes[node().reads[read].node];
    if (!source.isConstant)
      return refuse("operand '" + argument(0) +
                    "' is not a constant; say where to pack it, as in pack(" +
                    llvm::join(directive.arguments, ", ") + ", out.LOOP)");
    auto differs = [&](const Panels &other) {
      return other.axis != panels.axis || other.size != panels.size;
    };
    for (const ConstantPack &pack : plan.packs)
      if (pack.buffer == source.buffer)
        return refuse("operand '" + argument(0) + "' is packed twice");
    if (source.panels && differs(*source.panels))
      return refuse("operand '" + argument(0) +
                    "' is already packed, in panels of " +
                    Twine(source.panels->size));
    if (!source.panels)
      plan.packs.push_back({source.buffer, panels});
    return true;
  }

  bool pack() {
    constexpr int64_t kMaxPanel = 1024;
    std::optional<unsigned> read = operand(0), along = ownLoop(1);
    std::optional<int64_t> width = size(2);
    if (!read || !along || !width)
      return false;
    if (*width > kMaxPanel)
      return refuse("a panel is at most " + Twine(kMaxPanel) + " wide");
    std::optional<unsigned> axis = axisOf(*read, *along);
    if (!axis)
      return false;
    if (directive.arguments.size() == 4)
      return copy(*read, 3, Panels{*axis, *width});
    return packConstant(*read, {*axis, *width});
  }

  /// The panels that a `pack` has asked for, or that a constant has already.
  Panels *panelsOf(unsigned operand) {
    Node &source = plan.algorithm.nodes[operand];
    for (ConstantPack &pack : plan.packs)
      if (pack.buffer == source.buffer)
        return &pack.panels;
    std::optional<Panels> &panels =
        source.panels ? source.panels : plan.stages[operand].panels;
    return panels ? &*panels : nullptr;
  }

  bool interleave() {
    std::optional<unsigned> read = operand(0), along = ownLoop(1);
    std::optional<int64_t> count = size(2);
    std::optional<unsigned> axis =
        read && along ? axisOf(*read, *along) : std::nullopt;
    if (!axis || !count)
      return false;
    const Node &source = plan.algorithm.nodes[node().reads[*read].node];
    Panels *panels = panelsOf(node().reads[*read].node);
    if (!panels || panels->axis == *axis)
      return refuse("operand '" + argument(0) +
                    "' must first be packed along another loop");
    if (!source.elementType.isInteger(8) || (*count != 2 && *count != 4))
      return refuse("only bytes can be interleaved, 2 or 4 at a time");
    if ((source.panels || panels->group > 1) &&
        (panels->group != *count || panels->groupAxis != *axis))
      return refuse("operand '" + argument(0) + "' is already laid out, in " +
                    "groups of " + Twine(panels->group));
    panels->groupAxis = *axis;
    panels->group = *count;
    return true;
  }

  bool presum() {
    if (!node().isContraction() || !isSumOfBytes(node()) || !nest().grouped())
      return refuse("presum must follow group, in a sum of products of bytes");
    std::optional<Site> at;
    if (!isNewStage(node().name + "_sums") ||
        (argument(0) != "root" && !(at = site(0))))
      return false;
    plan.insertRightSums(id);
    // `id` is now that of the sums.
    stage().line = directive.line;
    return at ? place(StagePlan::At, *at) : place(StagePlan::Root);
  }

  bool prefetch() {
    std::optional<unsigned> read = operand(0);
    std::optional<Site> at = site(1);
    if (!read || !at)
      return false;
    stage().prefetches.push_back({*read, *at});
    return true;
  }

  Plan &plan;
  const Directive &directive;
  unsigned id;
  std::string reason;
};

Error Applier::run() {
  constexpr size_t kAny = ~size_t(0);
  static const Form forms[] = {
      {"split", "LOOP, OUTER, INNER, SIZE", 4, 4, &Applier::split},
      {"fuse", "OUTER, INNER, FUSED", 3, 3, &Applier::fuse},
      {"reorder", "LOOP, ...", 1, kAny, &Applier::reorder},
      {"unroll", "LOOP, ...", 1, kAny, &Applier::unroll},
      {"vectorize", "LOOP", 1, 1, &Applier::vectorize},
      {"parallel", "LOOP, ...", 1, kAny, &Applier::parallel, CpuOnly},
      {"peel", "LOOP, ...", 1, kAny, &Applier::peel},
      {"rfactor", "LOOP, PART, SIZE", 3, 3, &Applier::rfactor},
      {"compute_at", "STAGE.LOOP", 1, 1, &Applier::computeAt},
      {"compute_root", "", 0, 0, &Applier::computeRoot},
      {"inline", "", 0, 0, &Applier::makeInline},
      {"cache", "OPERAND, STAGE.LOOP", 2, 2, &Applier::cache},
      {"pack", "OPERAND, LOOP, SIZE[, STAGE.LOOP]", 3, 4, &Applier::pack},
      {"prefetch", "OPERAND, STAGE.LOOP", 2, 2, &Applier::prefetch, CpuOnly},
      {"group", "LOOP", 1, 1, &Applier::group, CpuOnly},
      {"interleave", "OPERAND, LOOP, SIZE", 3, 3, &Applier::interleave,
       CpuOnly},
      {"presum", "STAGE.LOOP", 1, 1, &Applier::presum, CpuOnly},
      {"bind", "LEVEL, LOOP, ...", 2, kAny, &Applier::bind, GpuOnly},
      {"threads", "COUNT", 1, 1, &Applier::threads, GpuOnly},
      {"pipeline", "LOOP, DEPTH", 2, 2, &Applier::pipeline, GpuOnly},
      {"tensorize", "M, N, K", 3, 3, &Applier::tensorize, GpuOnly},
  };
  const Form *form = llvm::find_if(
      forms, [&](const Form &known) { return known.name == directive.name; });
  stage().line = directive.line;
  if (form == std::end(forms))
    refuse("unknown directive '" + directive.name + "'; there are " +
           llvm::join(llvm::map_range(
                          forms, [](const Form &f) { return f.name.str(); }),
                      ", "));
  else if (form->hardware == (plan.target->gpu ? CpuOnly : GpuOnly))
    refuse("'" + form->name + "' is for " +
           (plan.target->gpu ? "CPUs" : "GPUs") + ", and the target is " +
           plan.target->name);
  else if (directive.arguments.size() < form->min ||
           directive.arguments.size() > form->max)
    refuse("expected " + form->name + "(" + form->arguments + ")");
  else if ((this->*form->apply)())
    return Error::success();
  return llvm::make_error<ScheduleError>(directive.line, reason);
}

} // namespace

Error applyDirective(Plan &plan, const Directive &directive) {
  Expected<unsigned> stage = lookupStage(plan, directive.stage, directive.line);
  return stage ? Applier(plan, directive, *stage).run() : stage.takeError();
}

} // namespace ingot
