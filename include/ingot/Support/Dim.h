// An extent that may depend on the model's inputs.
//
// A Dim is an integer expression over symbols, each of which is an extent, of
// an input or found by the run, and so at least 0. It is kept in a normal form:
// a polynomial whose factors are symbols, quotients by a constant, minima and
// maxima. Two Dims that compare equal are equal in every run. Two that do not
// may still be in some. Arithmetic saturates at the ends of `int64_t`.

#ifndef INGOT_SUPPORT_DIM_H
#define INGOT_SUPPORT_DIM_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

namespace llvm {
class raw_ostream;
} // namespace llvm

namespace ingot {

class Dim {
public:
  /// A run refuses a larger value of a symbol.
  static constexpr int64_t kMaxSymbol = INT32_MAX;

  Dim(int64_t value = 0) : value(value) {}

  /// `typical` is the value that cost models assume. It is part of the symbol.
  static Dim symbol(llvm::StringRef name, int64_t typical);

  bool isStatic() const { return !expression; }
  /// Of a static Dim.
  int64_t getStatic() const {
    assert(isStatic() && "the extent is known only at run time");
    return value;
  }
  /// The value when each symbol has its typical one.
  int64_t typical() const;
  /// As MLIR's types have it: the value, or `ShapedType::kDynamic`.
  int64_t orDynamic() const;

  friend Dim operator+(Dim a, Dim b);
  friend Dim operator*(Dim a, Dim b);
  friend Dim operator-(Dim a, Dim b) { return a + b * -1; }
  /// `divisor` is positive.
  Dim floorDiv(int64_t divisor) const;
  Dim ceilDiv(int64_t divisor) const {
    return (*this + (divisor - 1)).floorDiv(divisor);
  }
  Dim mod(int64_t divisor) const { return *this - floorDiv(divisor) * divisor; }
  /// The quotient, if `divisor` divides this as a polynomial.
  std::optional<Dim> exactDiv(Dim divisor) const;
  static Dim min(Dim a, Dim b);
  static Dim max(Dim a, Dim b);

  /// Whether this can be shown to hold in every run.
  bool isNonNegative() const;
  /// An interval that holds the value in every run, though seldom the least.
  struct Bounds {
    double low, high;
  };
  Bounds bounds() const;

  bool operator==(const Dim &) const = default;
  /// An order for containers, the same in every process. It is not that of the
  /// values, so there is deliberately no `<`.
  struct Less {
    bool operator()(Dim a, Dim b) const;
  };
  friend llvm::hash_code hash_value(Dim dim); // NOLINT: LLVM's name for it

  /// The normal form: `constant() + sum of coefficient * product of factors`.
  struct Factor;
  struct Term;
  int64_t constant() const;
  llvm::ArrayRef<Term> terms() const;
  /// Normalizes a sum of terms, whose factors are taken from other Dims.
  static Dim sum(int64_t constant, llvm::ArrayRef<Term> terms);

  /// The symbol's name, if this is just one symbol.
  std::optional<llvm::StringRef> symbolName() const;
  /// The symbols that this depends on, each once.
  llvm::SmallVector<Dim, 4> symbols() const;
  /// Replaces each symbol with what `replacement` gives for it.
  Dim substitute(llvm::function_ref<Dim(Dim symbol)> replacement) const;

  /// For users, such as `2 * batch * ((height + 1) / 2)`.
  std::string str() const;
  /// With `typicals`, a symbol is `name~typical`, which is what `parse` reads.
  void print(llvm::raw_ostream &os, bool typicals) const;
  /// Consumes a Dim from the front of `text`, or as far as the first error.
  static std::optional<Dim> parse(llvm::StringRef &text);

private:
  struct Expression;

  int64_t value = 0;
  /// Interned, and never freed. Null for a constant.
  const Expression *expression = nullptr;
};

struct Dim::Factor {
  enum Kind : uint8_t { Symbol, Quotient, Min, Max };
  Kind kind;
  /// Of a symbol, whose typical value is `rhs`.
  std::string name;
  /// The operands. A quotient's `rhs` is a positive constant.
  Dim lhs, rhs;

  bool operator==(const Factor &) const = default;
};

struct Dim::Term {
  int64_t coefficient;
  llvm::SmallVector<Factor, 2> factors;
};

using Shape = llvm::SmallVector<Dim, 4>;

Dim product(llvm::ArrayRef<Dim> shape);
bool isStatic(llvm::ArrayRef<Dim> shape);
Shape toShape(llvm::ArrayRef<int64_t> extents);
/// Of a static shape.
llvm::SmallVector<int64_t> getStatic(llvm::ArrayRef<Dim> shape);
llvm::SmallVector<int64_t> typical(llvm::ArrayRef<Dim> shape);
/// The strides of a row-major tensor, in elements.
Shape contiguousStrides(llvm::ArrayRef<Dim> shape);

} // namespace ingot

#endif // INGOT_SUPPORT_DIM_H
