// Symbolic indices: linear sums of loop variables, run-time extents, and
// quotients, products and the like of those.
//
// Unlike an AffineExpr, an index is simplified with the ranges of its variables
// in hand. That is what turns `(16 * i + lane) / 64` into `i / 4`, which all
// lanes share, and what decides a test for padding at compile time.

#ifndef INGOT_LIB_SCHEDULE_INDEX_H
#define INGOT_LIB_SCHEDULE_INDEX_H

#include "ingot/Support/Dim.h"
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

  static Index of(Term term);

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
  /// Stands for no limit. Sums and products stop there instead of overflowing.
  static constexpr int64_t kUnbounded = int64_t(1) << 60;
  int64_t min, max;
};

/// `extent` consecutive values.
struct Interval {
  Index start, extent;
  /// False if it may hold more values than it was made to cover.
  bool isExact = true;
};

struct Atom {
  enum Kind : uint8_t {
    /// A value that the generated code holds.
    Variable,
    /// An extent of the model's inputs.
    Symbol,
    /// The position within a vector of `rhs` lanes.
    Lane,
    /// Stands for all `rhs` values of a loop that has not been entered.
    Free,
    Quotient,
    Remainder,
    Product,
    Min,
    Max,
  };
  Kind kind;
  Index lhs, rhs;
  /// Of a variable.
  Range range{};
  Dim symbol;
  /// The lane that the atom depends on, and whether it does on a free atom.
  std::optional<unsigned> lane;
  bool free = false;
  /// Of a free atom: false if the loop may stop short of `rhs`.
  bool isExact = true;
};

/// Owns the atoms, and does the arithmetic that has to know them.
class IndexSpace {
public:
  Index variable(Range range);
  Index lane(int64_t width);
  Index free(const Index &extent, bool isExact = true);
  Index of(Dim dim);
  const Atom &atom(unsigned id) const { return atoms[id]; }

  /// A divisor is positive wherever the result is used.
  Index floorDiv(const Index &x, const Index &divisor);
  Index ceilDiv(const Index &x, int64_t divisor);
  Index mod(const Index &x, const Index &divisor);
  Index multiply(const Index &a, const Index &b);
  Index min(const Index &a, const Index &b);
  Index max(const Index &a, const Index &b);
  /// Rejoins `(x / d) * d + x % d` into `x`.
  Index simplify(Index x);
  /// `operands` holds the expression's dimensions, and then its symbols.
  Index apply(mlir::AffineExpr expr, const Point &operands, unsigned dims = 0);
  Point apply(mlir::AffineMap map, const Point &dims);

  Range range(const Index &x) const;
  /// The most that an extent can be, unless that grows with the inputs.
  std::optional<int64_t> bound(const Index &extent) const;
  /// Whether `a <= b`, and whether `0 <= x < limit`, where the ranges decide
  /// it.
  std::optional<bool> isAtMost(const Index &a, const Index &b) const;
  std::optional<bool> isWithin(const Index &x, const Index &limit) const;
  /// The value when each symbol has its typical one, and each variable is 0.
  int64_t typical(const Index &x) const;
  /// The largest constant that is known to divide `x`, or 0 if `x` is.
  int64_t divisorOf(const Index &x) const;
  bool isFree(const Index &x) const;
  /// Covers the values that `x` takes as its free atoms vary, if that is known.
  std::optional<Interval> sweep(const Index &x);

  /// The number of lanes over which `x` varies: 1 if all lanes agree.
  int64_t width(const Index &x) const;
  /// Whether `x` grows by one from each lane to the next.
  bool isContiguous(const Index &x) const;
  Index atLane(const Index &x, int64_t position);

  /// Holds facts while it lives, as the side of a branch does.
  class Assumptions {
  public:
    explicit Assumptions(IndexSpace &space)
        : space(space), known(space.facts.size()) {}
    Assumptions(const Assumptions &) = delete;
    ~Assumptions() { space.facts.resize(known); }

    void atMost(const Index &a, const Index &b);
    void within(const Index &x, const Index &limit) {
      atMost(0, x);
      atMost(x + 1, limit);
    }

  private:
    IndexSpace &space;
    size_t known;
  };

private:
  Index add(Atom atom);
  Index intern(Atom::Kind kind, const Index &lhs, const Index &rhs);
  Index derive(Atom::Kind kind, const Index &lhs, const Index &rhs);
  Range atomRange(unsigned id) const;
  Range sumOfRanges(const Index &x) const;
  std::pair<Index, Index> divide(const Index &x, int64_t divisor);
  std::optional<Interval> sweep(const Atom &atom);

  std::deque<Atom> atoms;
  std::map<std::tuple<Atom::Kind, Index, Index>, Index> interned;
  std::map<Dim, Index, Dim::Less> symbols;
  /// Each is at least 0.
  std::vector<Index> facts;
};

} // namespace ingot

#endif // INGOT_LIB_SCHEDULE_INDEX_H
