// The directives that copy, pack and fetch a stage's operands.

#include "Applier.h"

#include "ingot/Schedule/Analysis.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;

namespace ingot {

bool Applier::copy(unsigned read, unsigned where,
                   std::optional<Panels> panels) {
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

bool Applier::cache() {
  std::optional<unsigned> read = operand(0);
  return read && copy(*read, 1, std::nullopt);
}

bool Applier::packConstant(unsigned read, Panels panels) {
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

bool Applier::pack() {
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

Panels *Applier::panelsOf(unsigned operand) {
  Node &source = plan.algorithm.nodes[operand];
  for (ConstantPack &pack : plan.packs)
    if (pack.buffer == source.buffer)
      return &pack.panels;
  std::optional<Panels> &panels =
      source.panels ? source.panels : plan.stages[operand].panels;
  return panels ? &*panels : nullptr;
}

bool Applier::interleave() {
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

bool Applier::presum() {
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

bool Applier::prefetch() {
  using Prefetch = StagePlan::Prefetch;
  auto subject = llvm::StringSwitch<Prefetch::Subject>(argument(0))
                     .Case("weights", Prefetch::Weights)
                     .Case("activations", Prefetch::Activations)
                     .Default(Prefetch::Operand);
  std::optional<unsigned> read = subject == Prefetch::Operand ? operand(0) : 0;
  std::optional<Site> at = site(1);
  if (!read || !at)
    return false;
  stage().prefetches.push_back({subject, *read, *at});
  return true;
}

} // namespace ingot
