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

Index Index::of(Index::Term term) {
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
  return Index::of({static_cast<unsigned>(atoms.size() - 1), 1});
}

Index IndexSpace::variable(Range range) {
  return add({.kind = Atom::Variable, .range = range});
}

Index IndexSpace::free(const Index &extent, bool isExact) {
  if (extent == 1)
    return 0;
  return add(
      {.kind = Atom::Free, .rhs = extent, .free = true, .isExact = isExact});
}

Index IndexSpace::lane(int64_t width) {
  if (width == 1)
    return 0;
  auto [it, isNew] = interned.try_emplace({Atom::Lane, 0, width});
  if (isNew)
    it->second = add({.kind = Atom::Lane, .rhs = width, .lane = atoms.size()});
  return it->second;
}

Index IndexSpace::of(Dim dim) {
  auto ofFactor = [&](const Dim::Factor &factor) {
    if (factor.kind == Dim::Factor::Quotient)
      return floorDiv(of(factor.lhs), of(factor.rhs));
    if (factor.kind == Dim::Factor::Min)
      return min(of(factor.lhs), of(factor.rhs));
    if (factor.kind == Dim::Factor::Max)
      return max(of(factor.lhs), of(factor.rhs));
    Dim symbol = Dim::symbol(factor.name, factor.rhs.getStatic());
    auto [it, isNew] = symbols.try_emplace(symbol);
    if (isNew)
      it->second = add({.kind = Atom::Symbol,
                        .range = {0, std::numeric_limits<int32_t>::max()},
                        .symbol = symbol});
    return it->second;
  };
  Index sum(dim.constant());
  for (const Dim::Term &term : dim.terms()) {
    Index product(term.coefficient);
    for (const Dim::Factor &factor : term.factors)
      product = multiply(product, ofFactor(factor));
    sum = sum + product;
  }
  return sum;
}

Index IndexSpace::intern(Atom::Kind kind, const Index &lhs, const Index &rhs) {
  auto [it, isNew] = interned.try_emplace({kind, lhs, rhs});
  if (!isNew)
    return it->second;
  Atom atom{.kind = kind, .lhs = lhs, .rhs = rhs};
  for (Index::Term term :
       llvm::concat<const Index::Term>(lhs.terms, rhs.terms)) {
    if (atoms[term.atom].lane)
      atom.lane = atoms[term.atom].lane;
    atom.free |= atoms[term.atom].free;
  }
  return it->second = add(std::move(atom));
}

Index IndexSpace::derive(Atom::Kind kind, const Index &lhs, const Index &rhs) {
  switch (kind) {
  case Atom::Quotient:
    return floorDiv(lhs, rhs);
  case Atom::Remainder:
    return mod(lhs, rhs);
  case Atom::Product:
    return multiply(lhs, rhs);
  case Atom::Min:
    return min(lhs, rhs);
  default:
    return max(lhs, rhs);
  }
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

  // A remainder that wraps by a multiple of the divisor is its operand here. So
  // `x % (n * d) % d` and `x % d` are one atom, whatever parts `x` has.
  Index unwrapped = rest;
  for (Index::Term term : rest.terms) {
    const Atom &inner = atoms[term.atom];
    if (inner.kind == Atom::Remainder && inner.rhs.isConstant() &&
        inner.rhs.constant % (divisor / std::gcd(term.coefficient, divisor)) ==
            0)
      unwrapped = unwrapped - Index::of(term) + inner.lhs * term.coefficient;
  }
  Index remainder = unwrapped == rest ? intern(Atom::Remainder, rest, divisor)
                                      : mod(unwrapped, divisor);
  if (rest.terms.size() == 1 && rest.terms[0].coefficient == 1) {
    const Atom &inner = atoms[rest.terms[0].atom];
    if (inner.kind == Atom::Quotient && inner.rhs.isConstant())
      return {whole + floorDiv(inner.lhs + inner.rhs * rest.constant,
                               inner.rhs * divisor),
              remainder};
  }
  return {whole + intern(Atom::Quotient, rest, divisor), remainder};
}

Index IndexSpace::floorDiv(const Index &x, const Index &divisor) {
  if (divisor.isConstant())
    return divide(x, divisor.constant).first;
  return intern(Atom::Quotient, x, divisor);
}

Index IndexSpace::ceilDiv(const Index &x, int64_t divisor) {
  return floorDiv(x + (divisor - 1), divisor);
}

Index IndexSpace::mod(const Index &x, const Index &divisor) {
  if (divisor.isConstant())
    return divide(x, divisor.constant).second;
  return intern(Atom::Remainder, x, divisor);
}

Index IndexSpace::multiply(const Index &a, const Index &b) {
  Index sum = a * b.constant + (b - b.constant) * a.constant;
  for (Index::Term x : a.terms)
    for (Index::Term y : b.terms)
      sum =
          sum + intern(Atom::Product, Index::of({std::min(x.atom, y.atom), 1}),
                       Index::of({std::max(x.atom, y.atom), 1})) *
                    (x.coefficient * y.coefficient);
  return sum;
}

Index IndexSpace::min(const Index &a, const Index &b) {
  if (isAtMost(a, b) == true)
    return a;
  return isAtMost(b, a) == true ? b : intern(Atom::Min, a, b);
}

Index IndexSpace::max(const Index &a, const Index &b) {
  if (isAtMost(a, b) == true)
    return b;
  return isAtMost(b, a) == true ? a : intern(Atom::Max, a, b);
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
      partner = multiply(floorDiv(atom.lhs, atom.rhs), atom.rhs);
    } else if (atom.kind == Atom::Quotient && atom.rhs.isConstant() &&
               factor % atom.rhs.constant == 0) {
      partner = mod(atom.lhs, atom.rhs);
      factor /= atom.rhs.constant;
    } else {
      continue;
    }
    // The operand's atoms are older than this one, so this ends.
    if (holds(partner * factor))
      return simplify(x - Index::of(term) + (atom.lhs - partner) * factor);
  }
  return x;
}

Index IndexSpace::apply(AffineExpr expr, const Point &operands, unsigned dims) {
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return operands[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return operands[dims + symbol.getPosition()];
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  auto binary = cast<AffineBinaryOpExpr>(expr);
  Index lhs = apply(binary.getLHS(), operands, dims);
  Index rhs = apply(binary.getRHS(), operands, dims);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return simplify(lhs + rhs);
  case AffineExprKind::Mul:
    return multiply(lhs, rhs);
  case AffineExprKind::Mod:
    return mod(lhs, rhs);
  case AffineExprKind::CeilDiv:
    return floorDiv(lhs + rhs - 1, rhs);
  default:
    return floorDiv(lhs, rhs);
  }
}

Point IndexSpace::apply(AffineMap map, const Point &dims) {
  Point point;
  for (AffineExpr expr : map.getResults())
    point.push_back(apply(expr, dims));
  return point;
}

//===----------------------------------------------------------------------===//
// Lanes
//===----------------------------------------------------------------------===//

int64_t IndexSpace::width(const Index &x) const {
  for (Index::Term term : x.terms)
    if (std::optional<unsigned> lane = atoms[term.atom].lane)
      return atoms[*lane].rhs.constant;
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
      sum = sum + Index::of(term);
    else if (atom.kind == Atom::Lane)
      sum = sum + position * term.coefficient;
    else
      sum = sum + derive(atom.kind, atLane(atom.lhs, position),
                         atLane(atom.rhs, position)) *
                      term.coefficient;
  }
  return simplify(sum);
}

} // namespace ingot
