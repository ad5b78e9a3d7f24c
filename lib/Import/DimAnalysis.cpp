#include "DimAnalysis.h"

#include "llvm/ADT/STLExtras.h"

#include <algorithm>
#include <cmath>

using namespace llvm;

namespace ingot::importer {

using Factor = Dim::Factor;

static Dim symbolOf(const Factor &factor) {
  return Dim::symbol(factor.name, factor.rhs.getStatic());
}

static Interval intervalOf(const Factor &factor,
                           function_ref<Interval(Dim)> rangeOf) {
  if (factor.kind == Factor::Symbol)
    return rangeOf(symbolOf(factor));
  Interval a = intervalOf(factor.lhs, rangeOf);
  Interval b = intervalOf(factor.rhs, rangeOf);
  if (factor.kind == Factor::Quotient)
    return {std::floor(a.least / b.least), std::floor(a.most / b.least)};
  if (factor.kind == Factor::Min)
    return {std::min(a.least, b.least), std::min(a.most, b.most)};
  return {std::max(a.least, b.least), std::max(a.most, b.most)};
}

Interval intervalOf(Dim dim, function_ref<Interval(Dim)> rangeOf) {
  auto exactly = [](long double value) { return Interval{value, value}; };
  Interval sum = exactly(dim.constant());
  for (const Dim::Term &term : dim.terms()) {
    Interval a = exactly(term.coefficient);
    for (const Factor &factor : term.factors) {
      Interval b = intervalOf(factor, rangeOf);
      auto [least, most] = std::minmax({a.least * b.least, a.least * b.most,
                                        a.most * b.least, a.most * b.most});
      a = {least, most};
    }
    sum = {sum.least + a.least, sum.most + a.most};
  }
  return sum;
}

/// Whether `dim` can be shown to move only one way as a symbol grows.
static bool isMonotonic(Dim dim, bool rises) {
  auto anyValue = [](Dim) { return Interval(); };
  return all_of(dim.terms(), [&](const Dim::Term &term) {
    bool factorsRise = rises == (term.coefficient > 0);
    return all_of(term.factors, [&](const Factor &f) {
      if (f.kind == Factor::Symbol)
        return factorsRise;
      return isMonotonic(f.lhs, factorsRise) &&
             isMonotonic(f.rhs, factorsRise) &&
             (term.factors.size() == 1 || intervalOf(f, anyValue).least >= 0);
    });
  });
}

Dim asBound(Dim margin) {
  SmallVector<Dim> symbols = margin.symbols();
  bool rises = isMonotonic(margin, /*rises=*/true);
  if (symbols.size() != 1 || (!rises && !isMonotonic(margin, /*rises=*/false)))
    return margin;
  // The first value at which the condition holds, or no longer does.
  int64_t first = 0;
  for (int64_t end = Dim::kMaxSymbol + 1; first < end;) {
    int64_t middle = (first + end) / 2;
    auto at = [&](Dim) { return Interval{1.0L * middle, 1.0L * middle}; };
    if ((intervalOf(margin, at).least >= 0) == rises)
      end = middle;
    else
      first = middle + 1;
  }
  return rises ? symbols.front() - first : first - 1 - symbols.front();
}

std::optional<Dim> solveFor(Dim symbol, Dim difference) {
  Dim rest = difference.substitute([&](Dim s) { return s == symbol ? 0 : s; });
  std::optional<Dim> slope = (difference - rest).exactDiv(symbol);
  if (!slope || !slope->isStatic() || *slope == 0)
    return std::nullopt;
  int64_t factor = slope->getStatic();
  return (factor > 0 ? rest * -1 : rest).exactDiv(std::abs(factor));
}

Dim extreme(Factor::Kind kind, Dim lhs, Dim rhs) {
  return kind == Factor::Min ? Dim::min(lhs, rhs) : Dim::max(lhs, rhs);
}

Dim rewriteExtremes(Dim dim,
                    function_ref<Dim(const Factor &, Dim, Dim)> replacement) {
  auto rewrite = [&](const Factor &factor) {
    if (factor.kind == Factor::Symbol)
      return symbolOf(factor);
    Dim lhs = rewriteExtremes(factor.lhs, replacement);
    if (factor.kind == Factor::Quotient)
      return lhs.floorDiv(factor.rhs.getStatic());
    return replacement(factor, lhs, rewriteExtremes(factor.rhs, replacement));
  };
  Dim sum = dim.constant();
  for (const Dim::Term &term : dim.terms()) {
    Dim product = term.coefficient;
    for (const Factor &factor : term.factors)
      product = product * rewrite(factor);
    sum = sum + product;
  }
  return sum;
}

} // namespace ingot::importer
