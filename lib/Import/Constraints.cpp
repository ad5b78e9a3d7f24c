#include "Constraints.h"

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Import/Refusal.h"
#include "ingot/Support/LateSymbols.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

using namespace mlir;
using llvm::formatv;

namespace ingot::importer {

SmallVector<Dim, 2> Constraints::Fact::margins() const {
  if (kind == NonNegative)
    return {lhs};
  if (kind == Multiple)
    return {lhs.mod(rhs.getStatic()) * -1};
  if (kind == OneOrEqual)
    return {Dim::min(distance(lhs, rhs), distance(lhs, 1)) * -1};
  return {lhs - rhs, rhs - lhs};
}

size_t Constraints::positionOf(Dim symbol) const {
  auto found = positions.find(symbol.symbolName().value_or(""));
  return found == positions.end() ? symbols.size() : found->second;
}

void Constraints::truncate(size_t position) {
  for (; symbols.size() > position; symbols.pop_back())
    positions.erase(*symbols.back().declared.symbolName());
  ranges.erase(ranges.lower_bound(position), ranges.end());
}

void Constraints::declare(Dim symbol, StringRef input, int64_t axis) {
  if (positions.try_emplace(*symbol.symbolName(), symbols.size()).second)
    symbols.push_back({symbol, symbol, input.str(), axis});
}

Dim Constraints::declareLate(StringRef name, int64_t typical) {
  std::string stem = (kLatePrefix + name).str();
  std::string unique = stem;
  for (size_t n = symbols.size(); positions.contains(unique); ++n)
    unique = formatv("{0}${1}", stem, n);
  if (auto lowered = lateTypicals.find(unique); lowered != lateTypicals.end())
    typical = std::min(typical, lowered->second);
  Dim symbol = Dim::symbol(unique, typical);
  declare(symbol, "", 0);
  return symbol;
}

void Constraints::beginImport() {
  truncate(llvm::count_if(symbols,
                          [](const Symbol &s) { return !isLate(s.declared); }));
  llvm::erase_if(facts, [](const Fact &f) { return isLate({f.lhs, f.rhs}); });
  for (Symbol &symbol : symbols)
    symbol.value = rewriteExtremes(
        symbol.value, [&](const Dim::Factor &factor, Dim a, Dim b) {
          return factor.kind == Dim::Factor::Min ? min(a, b, symbol.node)
                                                 : max(a, b, symbol.node);
        });
  hasLearnt = false;
}

Dim Constraints::valueOf(Dim symbol) const {
  return symbols[positionOf(symbol)].value;
}

Dim Constraints::inInterface(Dim symbol) const {
  Dim value = valueOf(symbol);
  if (value.isStatic() || value.symbolName())
    return value;
  return Dim::symbol(*symbol.symbolName(),
                     std::max<int64_t>(value.typical(), 0));
}

Interval Constraints::rangeOf(Dim dim) const {
  return intervalOf(dim, [&](Dim symbol) {
    auto found = ranges.find(positionOf(symbol));
    return found == ranges.end() ? Interval() : found->second;
  });
}

bool Constraints::shows(Dim margin) const {
  if (margin.isStatic())
    return margin.getStatic() >= 0;
  Interval range = rangeOf(margin);
  if (range.least >= 0 || range.most < 0)
    return range.least >= 0;
  auto follows = [&](Dim known) {
    Dim slack = margin - known;
    return rangeOf(slack).least >= 0 &&
           lateSymbolsOf({margin, known}) == lateSymbolsOf(margin);
  };
  return margin.isNonNegative() || llvm::any_of(facts, [&](const Fact &fact) {
           return llvm::any_of(fact.margins(), follows);
         });
}

Dim Constraints::min(Dim a, Dim b, StringRef node) {
  if (shows(b - a))
    return a;
  if (shows(a - b))
    return b;
  return origins.try_emplace(Dim::min(a, b), node).first->first;
}

Dim Constraints::max(Dim a, Dim b, StringRef node) {
  if (shows(a - b))
    return a;
  if (shows(b - a))
    return b;
  return origins.try_emplace(Dim::max(a, b), node).first->first;
}

/// The symbol of a margin that is `symbol - N` or `N - symbol`, and which.
static std::optional<std::pair<Dim, bool>> boundedSymbol(Dim margin) {
  Dim variable = margin - margin.constant();
  if (variable.symbolName())
    return {{variable, true}};
  if ((variable * -1).symbolName())
    return {{variable * -1, false}};
  return std::nullopt;
}

void Constraints::add(Fact fact) {
  if (fact.kind == Fact::NonNegative)
    fact.lhs = asBound(fact.lhs);
  if (llvm::all_of(fact.margins(), [&](Dim margin) { return shows(margin); }))
    return;
  if (fact.kind == Fact::NonNegative) {
    // It takes the place of a weaker limit on the same thing.
    llvm::erase_if(facts, [&](const Fact &old) {
      return old.kind == fact.kind && (old.lhs - fact.lhs).isStatic();
    });
    if (auto bounded = boundedSymbol(fact.lhs)) {
      Interval &range = ranges[positionOf(bounded->first)];
      if (bounded->second)
        range.least = -fact.lhs.constant();
      else
        range.most = fact.lhs.constant();
    }
  }
  hasLearnt |= !isLate({fact.lhs, fact.rhs});
  facts.push_back(std::move(fact));
}

void Constraints::requireOneOr(Dim extent, Dim other, StringRef node) {
  add({Fact::OneOrEqual, extent, other, node.str()});
}

void Constraints::requireLate(Dim margin, std::string demand, StringRef node) {
  if (llvm::none_of(facts, [&](const Fact &old) {
        return old.kind == Fact::NonNegative && old.lhs == margin;
      }))
    facts.push_back(
        {Fact::NonNegative, margin, 0, node.str(), std::move(demand)});
}

bool Constraints::require(Dim margin, StringRef node) {
  if (shows(margin))
    return true;
  if (margin.isStatic() || shows(-1 - margin))
    return false;
  add({Fact::NonNegative, margin, 0, node.str()});
  return true;
}

bool Constraints::requireMultiple(Dim value, int64_t factor, StringRef node) {
  if (Dim rest = value.mod(factor); rest.isStatic())
    return rest == 0;
  add({Fact::Multiple, value, factor, node.str()});
  return true;
}

void Constraints::replace(Dim symbol, Dim value, StringRef node) {
  auto update = [&](Dim &dim) {
    dim = dim.substitute([&](Dim s) { return s == symbol ? value : s; });
  };
  for (Symbol &known : symbols) {
    if (known.value == symbol)
      known.node = node;
    update(known.value);
  }
  ranges.clear();
  for (Fact fact : std::exchange(facts, {})) {
    update(fact.lhs);
    update(fact.rhs);
    add(std::move(fact));
  }
}

/// Replaces the last symbol that the others determine. A difference such as
/// `total - past` is no replacement, since it would hide that it is an extent.
bool Constraints::solveForSymbol(Dim difference, StringRef node) {
  SmallVector<Dim> candidates = difference.symbols();
  llvm::sort(candidates,
             [&](Dim a, Dim b) { return positionOf(a) > positionOf(b); });
  for (Dim symbol : candidates) {
    std::optional<Dim> value = solveFor(symbol, difference);
    if (value && shows(*value)) {
      replace(symbol, *value, node);
      return true;
    }
  }
  return false;
}

static SmallVector<Dim> extremesIn(Dim value) {
  SmallVector<Dim> extremes;
  rewriteExtremes(value, [&](const Dim::Factor &factor, Dim, Dim) {
    Dim whole = extreme(factor.kind, factor.lhs, factor.rhs);
    if (!llvm::is_contained(extremes, whole))
      extremes.push_back(whole);
    return whole;
  });
  return extremes;
}

/// Calls `visit` with margins that all hold just when `margin` does: a minimum
/// is at least N if both its operands are. Returns false if one would still
/// have a minimum or a maximum.
static bool forEachPart(Dim margin, function_ref<void(Dim)> visit) {
  for (const Dim::Term &term : margin.terms()) {
    const Dim::Factor &factor = term.factors.front();
    if (term.factors.size() > 1 ||
        factor.kind !=
            (term.coefficient > 0 ? Dim::Factor::Min : Dim::Factor::Max))
      continue;
    Dim rest = margin -
               extreme(factor.kind, factor.lhs, factor.rhs) * term.coefficient;
    return forEachPart(rest + factor.lhs * term.coefficient, visit) &&
           forEachPart(rest + factor.rhs * term.coefficient, visit);
  }
  visit(margin);
  return extremesIn(margin).empty();
}

/// Looks for a choice between the operands of the minima and maxima that makes
/// `a` equal `b`, and requires the bounds that lead to it.
bool Constraints::decideExtremes(Dim a, Dim b, StringRef node) {
  constexpr unsigned kMostExtremes = 6;
  SmallVector<Dim> extremes = extremesIn(a - b);
  if (extremes.empty() || extremes.size() > kMostExtremes)
    return false;

  using Needs = SmallVector<std::pair<Dim, StringRef>>;
  // Each has a bit for each extreme. Those in `open` are left undecided.
  auto needsOf = [&](unsigned choices, unsigned open) -> std::optional<Needs> {
    Needs needs;
    bool isPlain = true;
    auto choose = [&](const Dim::Factor &factor, Dim lhs, Dim rhs) {
      auto *found =
          llvm::find(extremes, extreme(factor.kind, factor.lhs, factor.rhs));
      if (found == extremes.end() || open >> (found - extremes.begin()) & 1)
        return extreme(factor.kind, lhs, rhs);
      if (choices >> (found - extremes.begin()) & 1)
        std::swap(lhs, rhs);
      auto origin = origins.find(*found);
      auto need = [&](Dim margin) {
        needs.push_back(
            {margin, origin == origins.end() ? node : origin->second});
      };
      Dim margin = factor.kind == Dim::Factor::Min ? rhs - lhs : lhs - rhs;
      if (open)
        isPlain &= forEachPart(margin, need);
      else
        need(margin);
      return lhs;
    };
    Dim chosen = rewriteExtremes(a, choose);
    // min(x, 9) and min(y, 9) are not to be made equal by x, y >= 9.
    bool losesSymbols = chosen.isStatic() && !a.isStatic() && !b.isStatic();
    if (chosen != rewriteExtremes(b, choose) || losesSymbols || !isPlain ||
        llvm::any_of(needs, [&](auto need) { return shows(-1 - need.first); }))
      return std::nullopt;
    return needs;
  };

  for (unsigned choices = 0; choices < 1U << extremes.size(); ++choices) {
    std::optional<Needs> needs = needsOf(choices, 0);
    if (!needs)
      continue;
    // min(min(x, 7), 5) is 5 on either side of 7, so that one stays open.
    unsigned open = 0;
    for (size_t i = 0; i < extremes.size(); ++i)
      if (std::optional<Needs> fewer = needsOf(choices, open | 1U << i)) {
        needs = std::move(fewer);
        open |= 1U << i;
      }
    return llvm::all_of(
        *needs, [&](auto need) { return require(need.first, need.second); });
  }
  return false;
}

bool Constraints::equate(Dim a, Dim b, StringRef node, std::string demand) {
  if (a == b)
    return true;
  if ((a.isStatic() && b.isStatic()) || shows(a - b - 1) || shows(b - a - 1))
    return false;
  if (!isLocal && !isLate({a, b}) &&
      (decideExtremes(a, b, node) ? hasLearnt : solveForSymbol(a - b, node)))
    throw ImportAgain();
  add({Fact::Equal, a, b, node.str(), std::move(demand)});
  return true;
}

std::string Constraints::describe(Dim symbol) const {
  const Symbol &known = symbols[positionOf(symbol)];
  return formatv("input '{0}': axis {1} ({2})", known.input, known.axis,
                 *symbol.symbolName());
}

std::string Constraints::describe(const Fact &fact) const {
  Dim subject = fact.lhs;
  std::string demand;
  if (fact.kind == Fact::NonNegative) {
    int64_t constant = subject.constant();
    bool isUpper = shows(constant - subject);
    subject = isUpper ? constant - subject : subject - constant;
    demand = isUpper ? formatv("at most {0}", constant).str()
                     : formatv("at least {0}", -constant).str();
  } else if (fact.kind == Fact::OneOrEqual) {
    demand = "1 or " + fact.rhs.str();
  } else {
    demand = (fact.kind == Fact::Equal ? "equal to " : "a multiple of ") +
             fact.rhs.str();
  }
  if (isLate({fact.lhs, fact.rhs}))
    return "node '" + fact.node + "': " +
           (fact.demand.empty() ? subject.str() + " must be " + demand
                                : fact.demand);
  std::string reason = ", for node '" + fact.node + "'";
  if (subject.symbolName())
    return describe(subject) + " must be " + demand + reason;
  SmallVector<std::string> axes;
  for (Dim symbol : llvm::concat<Dim>(subject.symbols(), fact.rhs.symbols()))
    if (std::string axis = describe(symbol); !llvm::is_contained(axes, axis))
      axes.push_back(axis);
  return formatv("{0} must be such that {1} is {2}{3}",
                 axes.empty() ? "the inputs" : llvm::join(axes, " and "),
                 subject.str(), demand, reason);
}

void Constraints::writeTo(ModuleOp module) const {
  Shape listed;
  std::set<Dim, Dim::Less> isListed;
  std::vector<Fact> all;
  for (const Symbol &symbol : symbols) {
    Dim own = inInterface(symbol.declared);
    if (!own.isStatic() && isListed.insert(own).second)
      listed.push_back(own);
    if (own != symbol.value)
      all.push_back({Fact::Equal, own, symbol.value, symbol.node});
  }
  llvm::append_range(all, facts);

  Builder b(module);
  SmallVector<Attribute> checks;
  for (const Fact &fact : all) {
    for (Dim margin : fact.margins()) {
      // A symbol that turned out constant broke an earlier node's demand.
      if (margin.isStatic() && margin.getStatic() < 0)
        refuse("no shapes of the inputs suit every node: {0}", describe(fact));
      checks.push_back(b.getDictionaryAttr(
          {{"nonnegative", DimsAttr::get(b.getContext(), margin)},
           {"message", b.getStringAttr(describe(fact))}}));
    }
  }
  if (listed.empty())
    return;
  module->setAttr(kSymbolsAttr, DimsAttr::get(b.getContext(), listed));
  module->setAttr(kConstraintsAttr, b.getArrayAttr(checks));
}

} // namespace ingot::importer
