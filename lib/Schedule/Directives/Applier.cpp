// The table of directives, and the reading of their arguments.

#include "Applier.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using llvm::Error;
using llvm::Expected;

namespace ingot {

bool Applier::refuse(const Twine &why) {
  if (reason.empty())
    reason = why.str();
  return false;
}

std::optional<unsigned> Applier::loop(unsigned i) {
  Expected<unsigned> position =
      lookupLoop(plan, id, argument(i), directive.line);
  if (position)
    return *position;
  refuse(llvm::toString(position.takeError()));
  return std::nullopt;
}

std::optional<unsigned> Applier::plainLoop(unsigned i) {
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

std::optional<unsigned> Applier::ownLoop(unsigned i) {
  auto *it = llvm::find(node().loops, argument(i));
  if (it != node().loops.end())
    return it - node().loops.begin();
  refuse("unknown loop '" + argument(i) + "'; before any split, stage '" +
         node().name + "' has " + llvm::join(node().loops, ", "));
  return std::nullopt;
}

std::optional<int64_t> Applier::size(unsigned i) {
  int32_t value = 0;
  if (llvm::to_integer(argument(i), value, 10) && value > 0)
    return value;
  refuse("expected a positive size, found '" + argument(i) + "'");
  return std::nullopt;
}

bool Applier::isNewName(unsigned i, unsigned replaced) {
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

std::optional<Site> Applier::site(unsigned i) {
  auto [host, hostLoop] = StringRef(argument(i)).split('.');
  if (!host.empty() && !hostLoop.empty())
    return Site{host.str(), hostLoop.str(), directive.line};
  refuse("expected STAGE.LOOP, found '" + argument(i) + "'");
  return std::nullopt;
}

std::optional<unsigned> Applier::operand(unsigned i) {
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

std::optional<unsigned> Applier::axisOf(unsigned read, unsigned along) {
  AffineMap map = node().reads[read].map;
  std::optional<unsigned> axis =
      map.getResultPosition(getAffineDimExpr(along, map.getContext()));
  if (!axis)
    refuse("loop '" + argument(1) + "' does not index an axis of operand '" +
           argument(0) + "'");
  return axis;
}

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

Error applyDirective(Plan &plan, const Directive &directive) {
  Expected<unsigned> stage = lookupStage(plan, directive.stage, directive.line);
  return stage ? Applier(plan, directive, *stage).run() : stage.takeError();
}

} // namespace ingot
