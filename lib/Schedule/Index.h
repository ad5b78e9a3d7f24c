// Symbolic indices: linear sums of loop variables, quotients and remainders.
//
// Unlike an AffineExpr, an index is simplified with the ranges of its variables
// in hand. That is what turns `(16 * i + lane) / 64` into `i / 4`, which all
// lanes share, and what decides a test for padding at compile time.

#ifndef INGOT_LIB_SCHEDULE_INDEX_H
#define INGOT_LIB_SCHEDULE_INDEX_H

#include "mlir/IR/AffineMap.h"
#include "llvm/ADT/SmallVector.h"

#include <compare>
#include <deque>
#include <map>
#include <optional>
#include <vector>

namespace ingot {

/// `constant + sum of coefficient * atom`, with the atoms in ascending order.
struct Index {
  struct Term {
    unsigned atom;
    int64_t coefficient;
    auto operator<=>(const Term &) const = default;
  };
  std::vector<Term> terms;
  int64_t constant = 0;

  Index(int64_t constant = 0) : constant(constant) {}
  auto operator<=>(const Index &) const = default;

  bool isConstant() const { return terms.empty(); }
  int64_t coefficientOf(unsigned atom) const;

  friend Index operator+(const Index &a, const Index &b);
  friend Index operator*(const Index &a, int64_t factor);
  friend Index operator-(const Index &a, const Index &b) { return a + b * -1; }
};

/// An index for each axis of a tensor, or for each loop of a stage.
using Point = std::vector<Index>;

/// Both ends are included.
struct Range {
  int64_t min, max;
};

/// `extent` consecutive values, from a start that may be known only at run
/// time.
struct Interval {
  Index start;
  int64_t extent;
};

struct Atom {
  enum Kind : uint8_t {
    /// A value that the generated code holds.
    Variable,
    /// The position within a vector of `range.max + 1` lanes.
    Lane,
    /// Stands for all values of a loop that has not been entered.
    Free,
    Quotient,
    Remainder,
    /// `operand`, held between 0 and `divisor`.
    Clamp,
  };
  Kind kind;
  Range range{};
  Index operand;
  int64_t divisor = 0;
  /// The lane that the atom depends on, and whether it does on a free atom.
  std::optional<unsigned> lane;
  bool free = false;
};

/// Owns the atoms, and does the arithmetic that has to know them.
class IndexSpace {
public:
  Index variable(Range range);
  Index lane(int64_t width);
  Index free(int64_t extent);
  const Atom &atom(unsigned id) const { return atoms[id]; }

  Index floorDiv(const Index &x, int64_t divisor);
  Index mod(const Index &x, int64_t divisor);
  Index clamp(const Index &x, int64_t max);
  /// Rejoins `(x / d) * d + x % d` into `x`.
  Index simplify(Index x);
  Index apply(mlir::AffineExpr expr, const Point &dims);
  Point apply(mlir::AffineMap map, const Point &dims);

  Range range(const Index &x) const;
  /// Whether `0 <= x < limit`, where the ranges decide it.
  std::optional<bool> isWithin(const Index &x, int64_t limit) const;
  bool isFree(const Index &x) const;
  /// Covers the values that `x` takes as its free atoms vary.
  Interval sweep(const Index &x);

  /// The number of lanes over which `x` varies: 1 if all lanes agree.
  int64_t width(const Index &x) const;
  /// Whether `x` grows by one from each lane to the next.
  bool isContiguous(const Index &x) const;
  Index atLane(const Index &x, int64_t position);

  /// Narrows the range of an index while it lives, as a branch on it does.
  class Assumption {
  public:
    Assumption(IndexSpace &space, const Index &x, Range range);
    Assumption(const Assumption &) = delete;
    ~Assumption() { space.assumed.pop_back(); }

  private:
    IndexSpace &space;
  };

private:
  Index add(Atom atom);
  Index derive(Atom::Kind kind, const Index &operand, int64_t divisor);
  Index derive(const Atom &like, const Index &operand);
  Range atomRange(unsigned id) const;
  Range narrow(llvm::ArrayRef<Index::Term> terms, Range range) const;
  std::pair<Index, Index> divide(const Index &x, int64_t divisor);
  Interval sweep(const Atom &atom);

  std::deque<Atom> atoms;
  std::map<std::tuple<Atom::Kind, Index, int64_t>, Index> interned;
  std::vector<std::pair<std::vector<Index::Term>, Range>> assumed;
};

} // namespace ingot

#endif // INGOT_LIB_SCHEDULE_INDEX_H
