// Questions about a Dim that only its normal form can answer.

#ifndef INGOT_LIB_IMPORT_DIMANALYSIS_H
#define INGOT_LIB_IMPORT_DIMANALYSIS_H

#include "ingot/Support/Dim.h"

namespace ingot::importer {

struct Interval {
  long double least = 0, most = Dim::kMaxSymbol;
};

/// Bounds on `dim`, given those on its symbols.
Interval intervalOf(Dim dim, llvm::function_ref<Interval(Dim symbol)> rangeOf);

/// If `margin` has one symbol and is monotonic in it, the same condition as a
/// plain bound: `(height - 3) / 2 >= 0` is `height - 3 >= 0`. Otherwise
/// `margin` itself.
Dim asBound(Dim margin);

/// What `symbol` must be for `difference` to be 0, if that is a Dim.
std::optional<Dim> solveFor(Dim symbol, Dim difference);

/// Replaces each minimum and maximum, innermost first. `replacement` also gets
/// the operands as they have been rewritten.
Dim rewriteExtremes(
    Dim dim,
    llvm::function_ref<Dim(const Dim::Factor &, Dim lhs, Dim rhs)> replacement);

/// The minimum or the maximum, as `kind` says.
Dim extreme(Dim::Factor::Kind kind, Dim lhs, Dim rhs);

inline Dim distance(Dim a, Dim b) { return Dim::max(a - b, b - a); }

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_DIMANALYSIS_H
