// A late symbol is one whose value no input's shape gives: an `ingot.bind` sets
// it during the run. Its name says so, as in `2 * $count`.

#ifndef INGOT_SUPPORT_LATESYMBOLS_H
#define INGOT_SUPPORT_LATESYMBOLS_H

#include "ingot/Support/Dim.h"
#include "llvm/ADT/STLExtras.h"

namespace ingot {

inline constexpr llvm::StringLiteral kLatePrefix = "$";

/// The late symbols that `dims` mention, each once.
inline Shape lateSymbolsOf(llvm::ArrayRef<Dim> dims) {
  Shape late;
  for (Dim dim : dims)
    for (Dim symbol : dim.symbols())
      if (symbol.symbolName()->starts_with(kLatePrefix) &&
          !llvm::is_contained(late, symbol))
        late.push_back(symbol);
  return late;
}

/// Whether any of `dims` depends on data.
inline bool isLate(llvm::ArrayRef<Dim> dims) {
  return !lateSymbolsOf(dims).empty();
}

} // namespace ingot

#endif // INGOT_SUPPORT_LATESYMBOLS_H
