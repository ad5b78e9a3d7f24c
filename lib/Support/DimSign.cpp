// Proves that a Dim is never negative. Where intervals do not show it, one
// quotient, minimum or maximum after another gives way to a bound on it:
//
//   n - min(n, 5)    >=   n - n
//   n - 2 * (n / 2)  >=   n - n

#include "ingot/Support/Dim.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace ingot {
namespace {

class Prover {
public:
  bool provesNonNegative(Dim dim);

private:
  bool provesWithout(Dim dim, const Dim::Factor &factor);

  /// The search is exponential, so it gives up after this many steps.
  int steps = 200;
};

} // namespace

/// Whether sums of products of two such cannot saturate.
static bool isModerate(Dim dim) {
  auto fits = [](int64_t n) { return n > -(1 << 28) && n < 1 << 28; };
  return fits(dim.constant()) && all_of(dim.terms(), [&](const Dim::Term &t) {
           return fits(t.coefficient);
         });
}

bool Prover::provesNonNegative(Dim dim) {
  if (dim.bounds().low >= 0)
    return true;
  if (dim.typical() < 0 || !isModerate(dim) || --steps < 0)
    return false;
  for (const Dim::Term &term : dim.terms())
    for (const Dim::Factor &factor : term.factors)
      if (factor.kind != Dim::Factor::Symbol && steps >= 0 &&
          provesWithout(dim, factor))
        return true;
  return false;
}

bool Prover::provesWithout(Dim dim, const Dim::Factor &factor) {
  if (!isModerate(factor.lhs) || !isModerate(factor.rhs))
    return false;

  // dim = scale * factor + rest
  SmallVector<Dim::Term, 4> with, without;
  for (Dim::Term term : dim.terms()) {
    auto *found = find(term.factors, factor);
    bool has = found != term.factors.end();
    if (has)
      term.factors.erase(found);
    (has ? with : without).push_back(std::move(term));
  }
  Dim scale = Dim::sum(0, with), rest = Dim::sum(dim.constant(), without);
  bool rises = provesNonNegative(scale);
  bool falls = !rises && provesNonNegative(scale * -1);

  if (factor.kind == Dim::Factor::Quotient) {
    // d * (x / d) is in [x - (d - 1), x], and an integer n is at least 0 if
    // d * n + (d - 1) is.
    Dim slack = factor.rhs - 1;
    Dim bound = rises ? factor.lhs - slack : factor.lhs;
    return (rises || falls) &&
           provesNonNegative(scale * bound + rest * factor.rhs + slack);
  }

  // The factor equals one of its operands, and each bounds it from one side.
  auto holdsAt = [&](Dim operand) {
    return provesNonNegative(scale * operand + rest);
  };
  if (factor.kind == Dim::Factor::Max ? rises : falls)
    return holdsAt(factor.lhs) || holdsAt(factor.rhs);
  return holdsAt(factor.lhs) && holdsAt(factor.rhs);
}

bool Dim::isNonNegative() const { return Prover().provesNonNegative(*this); }

} // namespace ingot
