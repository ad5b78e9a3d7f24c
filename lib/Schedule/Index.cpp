#include "Index.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <numeric>
#include <set>

using namespace mlir;
using llvm::divideFloorSigned;

namespace ingot {

int64_t Index::coefficientOf(unsigned atom) const {
  for (const Term &term : terms)
    if (term.atom == atom)
      return term.coefficient;
  return 0;
}

Index operator+(const Index &a, const Index &b) {
  Index sum(a.constant + b.constant);
  auto i = a.terms.begin(), j = b.terms.begin();
  while (i != a.terms.end() && j != b.terms.end()) {
    if (i->atom != j->atom) {
      sum.terms.push_back(i->atom < j->atom ? *i++ : *j++);
      continue;
    }
    if (int64_t coefficient = i->coefficient + j->coefficient)
      sum.terms.push_back({i->atom, coefficient});
    ++i, ++j;
  }
  sum.terms.insert(sum.terms.end(), i, a.terms.end());
  sum.terms.insert(sum.terms.end(), j, b.terms.end());
  return sum;
}

Index operator*(const Index &a, int64_t factor) {
  Index product(a.constant * factor);
  if (factor != 0)
    for (const Index::Term &term : a.terms)
      product.terms.push_back({term.atom, term.coefficient * factor});
  return product;
}

static Index indexOf(Index::Term term) {
  Index x;
  x.terms.push_back(term);
  return x;
}

/// Writes `x` as `factor * first + second`, moving all it can into `first`.
static std::pair<Index, Index> factorOut(const Index &x, int64_t factor) {
  Index multiple(divideFloorSigned(x.constant, factor));
  Index rest(x.constant - multiple.constant * factor);
  for (Index::Term term : x.terms) {
    if (term.coefficient % factor == 0)
      multiple.terms.push_back({term.atom, term.coefficient / factor});
    else
      rest.terms.push_back(term);
  }
  return {multiple, rest};
}

//===----------------------------------------------------------------------===//
// Atoms
//===----------------------------------------------------------------------===//

Index IndexSpace::add(Atom atom) {
  atoms.push_back(std::move(atom));
  return indexOf({static_cast<unsigned>(atoms.size() - 1), 1});
}

Index IndexSpace::variable(Range range) {
  return add({.kind = Atom::Variable, .range = range});
}

Index IndexSpace::free(int64_t extent) {
  if (extent == 1)
    return 0;
  return add({.kind = Atom::Free, .range = {0, extent - 1}, .free = true});
}

Index IndexSpace::lane(int64_t width) {
  if (width == 1)
    return 0;
  auto [it, isNew] = interned.try_emplace({Atom::Lane, 0, width});
  if (isNew)
    it->second = add(
        {.kind = Atom::Lane, .range = {0, width - 1}, .lane = atoms.size()});
  return it->second;
}

Index IndexSpace::derive(Atom::Kind kind, const Index &operand,
                         int64_t divisor) {
  auto [it, isNew] = interned.try_emplace({kind, operand, divisor});
  if (!isNew)
    return it->second;
  Atom atom{.kind = kind, .operand = operand, .divisor = divisor};
  for (Index::Term term : operand.terms) {
    if (atoms[term.atom].lane)
      atom.lane = atoms[term.atom].lane;
    atom.free |= atoms[term.atom].free;
  }
  return it->second = add(std::move(atom));
}

Index IndexSpace::derive(const Atom &like, const Index &operand) {
  if (like.kind == Atom::Quotient)
    return floorDiv(operand, like.divisor);
  if (like.kind == Atom::Remainder)
    return mod(operand, like.divisor);
  return clamp(operand, like.divisor);
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

std::pair<Index, Index> IndexSpace::divide(const Index &x, int64_t divisor) {
  auto [whole, rest] = factorOut(x, divisor);
  Range bounds = range(rest);
  int64_t quotient = divideFloorSigned(bounds.min, divisor);
  if (quotient == divideFloorSigned(bounds.max, divisor))
    return {whole + quotient, rest - quotient * divisor};

  // With 0 <= low < g, (g * high + low) / (g * d) is high / d.
  std::set<int64_t, std::greater<>> factors;
  for (Index::Term term : rest.terms)
    factors.insert(std::gcd(term.coefficient, divisor));
  factors.erase(1);
  for (int64_t factor : factors) {
    auto [high, low] = factorOut(rest, factor);
    if (isWithin(low, factor) != true)
      continue;
    auto [q, r] = divide(high, divisor / factor);
    return {whole + q, r * factor + low};
  }

  Index remainder = derive(Atom::Remainder, rest, divisor);
  if (rest.terms.size() == 1 && rest.terms[0].coefficient == 1) {
    const Atom &inner = atoms[rest.terms[0].atom];
    if (inner.kind == Atom::Quotient)
      return {whole + floorDiv(inner.operand + rest.constant * inner.divisor,
                               inner.divisor * divisor),
              remainder};
    // So that `x % (n * d) % d` and `x % d` are one atom.
    if (inner.kind == Atom::Remainder && inner.divisor % divisor == 0)
      remainder = mod(inner.operand + rest.constant, divisor);
  }
  return {whole + derive(Atom::Quotient, rest, divisor), remainder};
}

Index IndexSpace::floorDiv(const Index &x, int64_t divisor) {
  return divide(x, divisor).first;
}

Index IndexSpace::mod(const Index &x, int64_t divisor) {
  return divide(x, divisor).second;
}

Index IndexSpace::clamp(const Index &x, int64_t max) {
  Range bounds = range(x);
  if (bounds.max <= 0 || max == 0)
    return 0;
  if (bounds.min >= max)
    return max;
  if (bounds.min >= 0 && bounds.max <= max)
    return x;
  return derive(Atom::Clamp, x, max);
}

Index IndexSpace::simplify(Index x) {
  auto holds = [&](const Index &part) {
    return llvm::all_of(part.terms, [&](Index::Term term) {
      return x.coefficientOf(term.atom) == term.coefficient;
    });
  };
  for (Index::Term term : x.terms) {
    const Atom &atom = atoms[term.atom];
    // Either half may be the one whose partner has been simplified further.
    Index partner;
    int64_t factor = term.coefficient;
    if (atom.kind == Atom::Remainder) {
      partner = floorDiv(atom.operand, atom.divisor) * atom.divisor;
    } else if (atom.kind == Atom::Quotient && factor % atom.divisor == 0) {
      partner = mod(atom.operand, atom.divisor);
      factor /= atom.divisor;
    } else {
      continue;
    }
    // The operand's atoms are older than this one, so this ends.
    if (holds(partner * factor))
      return simplify(x - indexOf(term) + (atom.operand - partner) * factor);
  }
  return x;
}

Index IndexSpace::apply(AffineExpr expr, const Point &dims) {
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return dims[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    llvm::report_fatal_error("an indexing map has a symbol");
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  auto binary = cast<AffineBinaryOpExpr>(expr);
  Index lhs = apply(binary.getLHS(), dims), rhs = apply(binary.getRHS(), dims);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return simplify(lhs + rhs);
  case AffineExprKind::Mul:
    return lhs * rhs.constant;
  case AffineExprKind::Mod:
    return mod(lhs, rhs.constant);
  case AffineExprKind::CeilDiv:
    return floorDiv(lhs + (rhs.constant - 1), rhs.constant);
  default:
    return floorDiv(lhs, rhs.constant);
  }
}

Point IndexSpace::apply(AffineMap map, const Point &dims) {
  Point point;
  for (AffineExpr expr : map.getResults())
    point.push_back(apply(expr, dims));
  return point;
}

//===----------------------------------------------------------------------===//
// Ranges
//===----------------------------------------------------------------------===//

IndexSpace::Assumption::Assumption(IndexSpace &space, const Index &x,
                                   Range range)
    : space(space) {
  space.assumed.emplace_back(
      x.terms, Range{range.min - x.constant, range.max - x.constant});
}

Range IndexSpace::narrow(ArrayRef<Index::Term> terms, Range range) const {
  for (const auto &[known, bounds] : assumed)
    if (terms.equals(known))
      range = {std::max(range.min, bounds.min),
               std::min(range.max, bounds.max)};
  return range;
}

Range IndexSpace::atomRange(unsigned id) const {
  const Atom &atom = atoms[id];
  Range own = atom.range, operand = range(atom.operand);
  if (atom.kind == Atom::Quotient)
    own = {divideFloorSigned(operand.min, atom.divisor),
           divideFloorSigned(operand.max, atom.divisor)};
  else if (atom.kind == Atom::Remainder)
    own = {0, atom.divisor - 1};
  else if (atom.kind == Atom::Clamp)
    own = {std::clamp<int64_t>(operand.min, 0, atom.divisor),
           std::clamp<int64_t>(operand.max, 0, atom.divisor)};
  return narrow(Index::Term{id, 1}, own);
}

Range IndexSpace::range(const Index &x) const {
  Range sum{0, 0};
  for (auto [id, coefficient] : x.terms) {
    Range part = atomRange(id);
    sum.min += coefficient * (coefficient > 0 ? part.min : part.max);
    sum.max += coefficient * (coefficient > 0 ? part.max : part.min);
  }
  if (!x.isConstant())
    sum = narrow(x.terms, sum);
  return {sum.min + x.constant, sum.max + x.constant};
}

std::optional<bool> IndexSpace::isWithin(const Index &x, int64_t limit) const {
  Range bounds = range(x);
  if (bounds.min >= 0 && bounds.max < limit)
    return true;
  if (bounds.max < 0 || bounds.min >= limit)
    return false;
  return std::nullopt;
}

bool IndexSpace::isFree(const Index &x) const {
  return llvm::any_of(x.terms,
                      [&](Index::Term term) { return atoms[term.atom].free; });
}

Interval IndexSpace::sweep(const Atom &atom) {
  if (atom.kind == Atom::Free)
    return {0, atom.range.max + 1};
  if (atom.kind == Atom::Clamp)
    return {0, atom.divisor + 1};
  auto [start, extent] = sweep(atom.operand);
  auto [first, offset] = divide(start, atom.divisor);
  int64_t crossings = (range(offset).max + extent - 1) / atom.divisor;
  if (atom.kind == Atom::Quotient)
    return {first, crossings + 1};
  return crossings == 0 ? Interval{offset, extent} : Interval{0, atom.divisor};
}

Interval IndexSpace::sweep(const Index &x) {
  Interval sum{x.constant, 1};
  for (Index::Term term : x.terms) {
    if (!atoms[term.atom].free) {
      sum.start = sum.start + indexOf(term);
      continue;
    }
    auto [start, extent] = sweep(atoms[term.atom]);
    Index lowest = term.coefficient > 0 ? start : start + (extent - 1);
    sum.start = sum.start + lowest * term.coefficient;
    sum.extent += (extent - 1) * std::abs(term.coefficient);
  }
  sum.start = simplify(sum.start);
  return sum;
}

//===----------------------------------------------------------------------===//
// Lanes
//===----------------------------------------------------------------------===//

int64_t IndexSpace::width(const Index &x) const {
  for (Index::Term term : x.terms)
    if (std::optional<unsigned> lane = atoms[term.atom].lane)
      return atoms[*lane].range.max + 1;
  return 1;
}

bool IndexSpace::isContiguous(const Index &x) const {
  return width(x) > 1 && llvm::all_of(x.terms, [&](Index::Term term) {
           const Atom &atom = atoms[term.atom];
           return !atom.lane ||
                  (atom.kind == Atom::Lane && term.coefficient == 1);
         });
}

Index IndexSpace::atLane(const Index &x, int64_t position) {
  Index sum(x.constant);
  for (Index::Term term : x.terms) {
    const Atom &atom = atoms[term.atom];
    if (!atom.lane)
      sum = sum + indexOf(term);
    else if (atom.kind == Atom::Lane)
      sum = sum + position * term.coefficient;
    else
      sum =
          sum + derive(atom, atLane(atom.operand, position)) * term.coefficient;
  }
  return simplify(sum);
}

} // namespace ingot
