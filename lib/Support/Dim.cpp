// The normal form of a Dim, and arithmetic on it.

#include "ingot/Support/Dim.h"

#include "mlir/IR/BuiltinTypeInterfaces.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>
#include <mutex>
#include <numeric>
#include <set>

using namespace llvm;

namespace ingot {

using Factor = Dim::Factor;
using Term = Dim::Term;

static int64_t saturate(__int128 value) {
  return static_cast<int64_t>(
      std::clamp<__int128>(value, INT64_MIN, INT64_MAX));
}
static int64_t add(int64_t a, int64_t b) { return saturate(__int128{a} + b); }
static int64_t multiply(int64_t a, int64_t b) {
  return saturate(__int128{a} * b);
}

static std::strong_ordering compare(Dim a, Dim b);

static std::strong_ordering compare(const Factor &a, const Factor &b) {
  if (auto order = std::tie(a.kind, a.name) <=> std::tie(b.kind, b.name);
      order != 0)
    return order;
  return a.lhs == b.lhs ? compare(a.rhs, b.rhs) : compare(a.lhs, b.lhs);
}

static bool precedes(const Factor &a, const Factor &b) {
  return compare(a, b) < 0;
}

/// Longer products come first. Multiplying two by a third keeps their order,
/// which long division relies on.
static std::strong_ordering compare(ArrayRef<Factor> a, ArrayRef<Factor> b) {
  if (a.size() != b.size())
    return b.size() <=> a.size();
  for (auto [x, y] : zip(a, b))
    if (auto order = compare(x, y); order != 0)
      return order;
  return std::strong_ordering::equal;
}

static std::strong_ordering compare(ArrayRef<Term> a, ArrayRef<Term> b) {
  if (a.data() != b.data()) {
    for (auto [x, y] : zip(a, b)) {
      if (auto order = compare(x.factors, y.factors); order != 0)
        return order;
      if (x.coefficient != y.coefficient)
        return x.coefficient <=> y.coefficient;
    }
  }
  return a.size() <=> b.size();
}

static std::strong_ordering compare(Dim a, Dim b) {
  auto order = compare(a.terms(), b.terms());
  return order != 0 ? order : a.constant() <=> b.constant();
}

bool Dim::Less::operator()(Dim a, Dim b) const { return compare(a, b) < 0; }

hash_code hash_value(Dim dim) { // NOLINT: LLVM's name for it
  return hash_combine(dim.value, dim.expression);
}

static int64_t typicalOf(const Factor &factor) {
  int64_t lhs = factor.lhs.typical(), rhs = factor.rhs.typical();
  if (factor.kind == Factor::Symbol)
    return rhs;
  if (factor.kind == Factor::Quotient)
    return divideFloorSigned(lhs, rhs);
  return factor.kind == Factor::Min ? std::min(lhs, rhs) : std::max(lhs, rhs);
}

static Dim::Bounds boundsOf(const Factor &factor) {
  Dim::Bounds a = factor.lhs.bounds(), b = factor.rhs.bounds();
  if (factor.kind == Factor::Symbol)
    return {0, Dim::kMaxSymbol};
  if (factor.kind == Factor::Quotient)
    return {std::floor(a.low / b.low), std::floor(a.high / b.low)};
  if (factor.kind == Factor::Min)
    return {std::min(a.low, b.low), std::min(a.high, b.high)};
  return {std::max(a.low, b.low), std::max(a.high, b.high)};
}

/// A sum of terms, and what is known of it. The Dim holds the constant.
struct Dim::Expression {
  explicit Expression(ArrayRef<Term> sorted) : terms(sorted) {
    for (const Term &term : terms) {
      int64_t value = term.coefficient;
      double low = static_cast<double>(value), high = low;
      for (const Factor &factor : term.factors) {
        value = multiply(value, typicalOf(factor));
        Bounds by = boundsOf(factor);
        std::tie(low, high) = std::minmax(
            {low * by.low, low * by.high, high * by.low, high * by.high});
      }
      typical = add(typical, value);
      bounds = {bounds.low + low, bounds.high + high};
    }
  }

  bool operator<(const Expression &other) const {
    return compare(terms, other.terms) < 0;
  }

  SmallVector<Term, 0> terms;
  int64_t typical = 0;
  Bounds bounds = {0, 0};
};

Dim Dim::sum(int64_t constant, ArrayRef<Term> terms) {
  SmallVector<Term, 4> sorted(terms), merged;
  for (Term &term : sorted)
    llvm::sort(term.factors, precedes);
  llvm::sort(sorted, [](const Term &a, const Term &b) {
    return compare(a.factors, b.factors) < 0;
  });
  for (const Term &term : sorted) {
    if (term.factors.empty())
      constant = add(constant, term.coefficient);
    else if (merged.empty() || merged.back().factors != term.factors)
      merged.push_back(term);
    else
      merged.back().coefficient =
          add(merged.back().coefficient, term.coefficient);
  }
  llvm::erase_if(merged, [](const Term &t) { return t.coefficient == 0; });

  Dim result(constant);
  if (merged.empty())
    return result;
  struct Pool {
    std::mutex mutex;
    std::set<Expression> expressions;
  };
  static Pool &pool = *new Pool;
  Expression expression(merged);
  std::scoped_lock lock(pool.mutex);
  result.expression = &*pool.expressions.insert(std::move(expression)).first;
  return result;
}

static Dim just(const Factor &factor) { return Dim::sum(0, Term{1, {factor}}); }

Dim Dim::symbol(StringRef name, int64_t typical) {
  return just({Factor::Symbol, name.str(), 0, typical});
}

int64_t Dim::constant() const { return value; }

ArrayRef<Term> Dim::terms() const {
  return expression ? ArrayRef(expression->terms) : ArrayRef<Term>();
}

int64_t Dim::typical() const {
  return expression ? add(value, expression->typical) : value;
}

Dim::Bounds Dim::bounds() const {
  Bounds rest = expression ? expression->bounds : Bounds{0, 0};
  auto offset = static_cast<double>(value);
  return {rest.low + offset, rest.high + offset};
}

int64_t Dim::orDynamic() const {
  return isStatic() ? value : mlir::ShapedType::kDynamic;
}

Dim operator+(Dim a, Dim b) {
  if (a.isStatic() || b.isStatic()) {
    Dim result = a.isStatic() ? b : a;
    result.value = add(a.value, b.value);
    return result;
  }
  SmallVector<Term, 4> terms(a.terms());
  append_range(terms, b.terms());
  return Dim::sum(add(a.value, b.value), terms);
}

/// With the constant as a last term that has no factors.
static SmallVector<Term, 4> allTerms(Dim dim) {
  SmallVector<Term, 4> terms(dim.terms());
  if (dim.constant() != 0)
    terms.push_back({dim.constant(), {}});
  return terms;
}

Dim operator*(Dim a, Dim b) {
  if (a.isStatic() && b.isStatic())
    return multiply(a.value, b.value);
  SmallVector<Term, 4> terms;
  for (const Term &x : allTerms(a)) {
    for (const Term &y : allTerms(b)) {
      terms.push_back({multiply(x.coefficient, y.coefficient), x.factors});
      append_range(terms.back().factors, y.factors);
    }
  }
  return Dim::sum(0, terms);
}

/// `dividend / divisor`, where each coefficient is in [0, divisor).
static Dim quotient(Dim dividend, int64_t divisor) {
  Dim::Bounds bounds = dividend.bounds();
  if (dividend.isStatic() ||
      (bounds.low >= 0 && bounds.high < static_cast<double>(divisor)))
    return 0;

  // (2a + 1) / 4 is a / 2.
  int64_t common = divisor;
  for (const Term &term : dividend.terms())
    common = std::gcd(common, term.coefficient);
  if (common > 1)
    return dividend.floorDiv(common).floorDiv(divisor / common);

  // (a / 2 + b) / 3 is (a + 2b) / 6.
  for (const Term &term : dividend.terms()) {
    const Factor &inner = term.factors.front();
    if (term.coefficient != 1 || term.factors.size() != 1 ||
        inner.kind != Factor::Quotient)
      continue;
    int64_t both = multiply(inner.rhs.getStatic(), divisor);
    if (both <= Dim::kMaxSymbol)
      return (inner.lhs + (dividend - just(inner)) * inner.rhs).floorDiv(both);
  }
  return just({Factor::Quotient, "", dividend, divisor});
}

Dim Dim::floorDiv(int64_t divisor) const {
  assert(divisor > 0 && "a divisor is positive");
  if (isStatic())
    return divideFloorSigned(value, divisor);
  SmallVector<Term, 4> whole = allTerms(*this), rest = whole;
  for (auto [multiple, remainder] : zip(whole, rest)) {
    multiple.coefficient = divideFloorSigned(multiple.coefficient, divisor);
    remainder.coefficient = llvm::mod(remainder.coefficient, divisor);
  }
  return sum(0, whole) + quotient(sum(0, rest), divisor);
}

std::optional<Dim> Dim::exactDiv(Dim divisor) const {
  if (divisor == 0)
    return std::nullopt;
  if (divisor == -1)
    return *this * -1;
  Term by = allTerms(divisor).front();
  Dim result = 0;
  for (Dim rest = *this; rest != 0;) {
    Term leading = allTerms(rest).front();
    if (leading.coefficient == INT64_MIN && by.coefficient == -1)
      return std::nullopt;
    if (leading.coefficient % by.coefficient != 0)
      return std::nullopt;
    leading.coefficient /= by.coefficient;
    for (const Factor &factor : by.factors) {
      auto *found = find(leading.factors, factor);
      if (found == leading.factors.end())
        return std::nullopt;
      leading.factors.erase(found);
    }
    result = result + sum(0, leading);
    rest = rest - sum(0, leading) * divisor;
  }
  return result;
}

static Dim extremum(Factor::Kind kind, Dim a, Dim b) {
  bool least = kind == Factor::Min;
  if (a.isStatic() && b.isStatic())
    return (a.getStatic() < b.getStatic()) == least ? a : b;
  if (Dim::Less()(a, b))
    std::swap(a, b);
  if ((a - b).isNonNegative())
    return least ? b : a;
  if ((b - a).isNonNegative())
    return least ? a : b;
  return just({kind, "", a, b});
}

Dim Dim::min(Dim a, Dim b) { return extremum(Factor::Min, a, b); }
Dim Dim::max(Dim a, Dim b) { return extremum(Factor::Max, a, b); }

std::optional<StringRef> Dim::symbolName() const {
  if (value != 0 || terms().size() != 1)
    return std::nullopt;
  const Term &term = terms().front();
  if (term.coefficient != 1 || term.factors.size() != 1 ||
      term.factors.front().kind != Factor::Symbol)
    return std::nullopt;
  return term.factors.front().name;
}

Shape Dim::symbols() const {
  Shape found, reached = {*this};
  auto insert = [](Shape &dims, Dim dim) {
    if (!dim.isStatic() && !is_contained(dims, dim))
      dims.push_back(dim);
  };
  for (size_t i = 0; i < reached.size(); ++i) {
    for (const Term &term : reached[i].terms()) {
      for (const Factor &factor : term.factors) {
        if (factor.kind == Factor::Symbol)
          insert(found, just(factor));
        insert(reached, factor.lhs);
        insert(reached, factor.rhs);
      }
    }
  }
  return found;
}

Dim Dim::substitute(function_ref<Dim(Dim)> replacement) const {
  auto replace = [&](const Factor &factor) {
    if (factor.kind == Factor::Symbol)
      return replacement(just(factor));
    Dim lhs = factor.lhs.substitute(replacement);
    if (factor.kind == Factor::Quotient)
      return lhs.floorDiv(factor.rhs.getStatic());
    return extremum(factor.kind, lhs, factor.rhs.substitute(replacement));
  };
  Dim total = value;
  for (const Term &term : terms()) {
    Dim part = term.coefficient;
    for (const Factor &factor : term.factors)
      part = part * replace(factor);
    total = total + part;
  }
  return total;
}

Dim product(ArrayRef<Dim> shape) {
  return std::accumulate(shape.begin(), shape.end(), Dim(1), std::multiplies());
}

bool isStatic(ArrayRef<Dim> shape) {
  return all_of(shape, [](Dim dim) { return dim.isStatic(); });
}

Shape toShape(ArrayRef<int64_t> extents) {
  return Shape(extents.begin(), extents.end());
}

SmallVector<int64_t> getStatic(ArrayRef<Dim> shape) {
  return map_to_vector(shape, [](Dim dim) { return dim.getStatic(); });
}

SmallVector<int64_t> typical(ArrayRef<Dim> shape) {
  return map_to_vector(shape, [](Dim dim) { return dim.typical(); });
}

Shape contiguousStrides(ArrayRef<Dim> shape) {
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; --axis)
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  return strides;
}

} // namespace ingot
