// What is known of the values that an index takes.

#include "Index.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <numeric>

using llvm::divideFloorSigned;

namespace ingot {

static int64_t saturate(__int128 value) {
  return static_cast<int64_t>(
      std::clamp<__int128>(value, -Range::kUnbounded, Range::kUnbounded));
}

static Range operator+(Range a, Range b) {
  return {a.min == -Range::kUnbounded || b.min == -Range::kUnbounded
              ? -Range::kUnbounded
              : saturate(a.min + b.min),
          a.max == Range::kUnbounded || b.max == Range::kUnbounded
              ? Range::kUnbounded
              : saturate(a.max + b.max)};
}

static Range operator*(Range a, Range b) {
  auto times = [](int64_t x, int64_t y) { return saturate(__int128(x) * y); };
  auto [min, max] = std::minmax({times(a.min, b.min), times(a.min, b.max),
                                 times(a.max, b.min), times(a.max, b.max)});
  return {min, max};
}

void IndexSpace::Assumptions::atMost(const Index &a, const Index &b) {
  Index fact = b - a;
  if (fact.isConstant())
    return;
  space.facts.push_back(fact);
  // What a minimum exceeds, both its operands do.
  for (Index::Term term : fact.terms) {
    const Atom &atom = space.atoms[term.atom];
    if (atom.kind == (term.coefficient > 0 ? Atom::Min : Atom::Max))
      for (const Index &operand : {atom.lhs, atom.rhs})
        atMost(Index::of(term) - operand * term.coefficient, fact);
  }
}

Range IndexSpace::atomRange(unsigned id) const {
  const Atom &atom = atoms[id];
  Range own = atom.range, a = range(atom.lhs), b = range(atom.rhs);
  switch (atom.kind) {
  case Atom::Variable:
  case Atom::Symbol:
    break;
  case Atom::Lane:
  case Atom::Free:
  case Atom::Remainder:
    own = {0, std::max<int64_t>(b.max - 1, 0)};
    break;
  case Atom::Quotient:
    if (atom.rhs.isConstant())
      own = {divideFloorSigned(a.min, b.min), divideFloorSigned(a.max, b.min)};
    else
      own = {std::min<int64_t>(a.min, 0), std::max<int64_t>(a.max, 0)};
    break;
  case Atom::Product:
    own = a * b;
    break;
  case Atom::Min:
    own = {std::min(a.min, b.min), std::min(a.max, b.max)};
    break;
  case Atom::Max:
    own = {std::max(a.min, b.min), std::max(a.max, b.max)};
    break;
  }
  for (const Index &fact : facts) {
    if (fact.terms.size() != 1 || fact.terms[0].atom != id)
      continue;
    if (int64_t factor = fact.terms[0].coefficient; factor > 0)
      own.min = std::max(own.min, -divideFloorSigned(fact.constant, factor));
    else
      own.max = std::min(own.max, divideFloorSigned(fact.constant, -factor));
  }
  return own;
}

Range IndexSpace::sumOfRanges(const Index &x) const {
  Range sum{x.constant, x.constant};
  for (auto [id, coefficient] : x.terms)
    sum = sum + atomRange(id) * Range{coefficient, coefficient};
  return sum;
}

Range IndexSpace::range(const Index &x) const {
  Range bounds = sumOfRanges(x);
  if (x.terms.size() < 2)
    return bounds;
  // A fact that is part of the sum, or of its negation, bounds that part.
  for (const Index &fact : facts) {
    auto isPart = [&](int64_t sign) {
      return fact.terms.size() > 1 &&
             llvm::all_of(fact.terms, [&](Index::Term term) {
               return x.coefficientOf(term.atom) == sign * term.coefficient;
             });
    };
    if (isPart(1))
      bounds.min = std::max(bounds.min, sumOfRanges(x - fact).min);
    else if (isPart(-1))
      bounds.max = std::min(bounds.max, sumOfRanges(x + fact).max);
  }
  return bounds;
}

std::optional<int64_t> IndexSpace::bound(const Index &extent) const {
  // Far below a symbol's limit, even after a network's strides have divided it.
  constexpr int64_t kLargest = 1 << 14;
  int64_t most = range(extent).max;
  return extent.isConstant() || most <= kLargest ? std::optional(most)
                                                 : std::nullopt;
}

std::optional<bool> IndexSpace::isAtMost(const Index &a, const Index &b) const {
  Range gap = range(b - a);
  if (gap.min >= 0)
    return true;
  return gap.max < 0 ? std::optional(false) : std::nullopt;
}

std::optional<bool> IndexSpace::isWithin(const Index &x,
                                         const Index &limit) const {
  std::optional<bool> low = isAtMost(0, x), high = isAtMost(x + 1, limit);
  if (low == false || high == false)
    return false;
  return low && high ? std::optional(true) : std::nullopt;
}

int64_t IndexSpace::typical(const Index &x) const {
  int64_t sum = x.constant;
  for (auto [id, coefficient] : x.terms) {
    const Atom &atom = atoms[id];
    int64_t a = typical(atom.lhs), b = typical(atom.rhs), value = 0;
    if (atom.kind == Atom::Symbol)
      value = atom.symbol.typical();
    else if (atom.kind == Atom::Quotient)
      value = divideFloorSigned(a, std::max<int64_t>(b, 1));
    else if (atom.kind == Atom::Remainder)
      value = llvm::mod(a, std::max<int64_t>(b, 1));
    else if (atom.kind == Atom::Product)
      value = a * b;
    else if (atom.kind == Atom::Min || atom.kind == Atom::Max)
      value = atom.kind == Atom::Min ? std::min(a, b) : std::max(a, b);
    sum += coefficient * value;
  }
  return sum;
}

int64_t IndexSpace::divisorOf(const Index &x) const {
  int64_t common = std::abs(x.constant);
  for (auto [id, coefficient] : x.terms) {
    const Atom &atom = atoms[id];
    int64_t own = 1;
    if (atom.kind == Atom::Min || atom.kind == Atom::Max ||
        atom.kind == Atom::Remainder)
      own = std::gcd(divisorOf(atom.lhs), divisorOf(atom.rhs));
    common = std::gcd(common, coefficient * own);
  }
  return common;
}

bool IndexSpace::isFree(const Index &x) const {
  return llvm::any_of(x.terms,
                      [&](Index::Term term) { return atoms[term.atom].free; });
}

std::optional<Interval> IndexSpace::sweep(const Atom &atom) {
  if (atom.kind == Atom::Free)
    return Interval{0, atom.rhs, atom.isExact};
  std::optional<Interval> operand = sweep(atom.lhs);
  if ((atom.kind != Atom::Quotient && atom.kind != Atom::Remainder) ||
      !atom.rhs.isConstant() || !operand)
    return std::nullopt;
  auto [first, offset] = divide(operand->start, atom.rhs.constant);
  Index crossings =
      floorDiv(operand->extent + (range(offset).max - 1), atom.rhs);
  if (atom.kind == Atom::Quotient)
    return Interval{first, crossings + 1,
                    operand->isExact &&
                        (offset.isConstant() || crossings == 0)};
  if (crossings == 0)
    return Interval{offset, operand->extent, operand->isExact};
  return Interval{0, atom.rhs, /*isExact=*/false};
}

std::optional<Interval> IndexSpace::sweep(const Index &x) {
  Interval sum{x.constant, 1};
  for (Index::Term term : x.terms) {
    if (!atoms[term.atom].free) {
      sum.start = sum.start + Index::of(term);
      continue;
    }
    std::optional<Interval> part = sweep(atoms[term.atom]);
    if (!part)
      return std::nullopt;
    Index span = part->extent - 1;
    Index lowest = term.coefficient > 0 ? part->start : part->start + span;
    sum.start = sum.start + lowest * term.coefficient;
    sum.extent = sum.extent + span * std::abs(term.coefficient);
    sum.isExact &= part->isExact;
  }
  sum.start = simplify(sum.start);
  return sum;
}

} // namespace ingot
