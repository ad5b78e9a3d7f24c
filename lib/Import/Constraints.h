// What the model's nodes demand of the extents of its inputs.
//
// A run checks every constraint before it starts, so the importer may rely on
// all of them everywhere. One that changes types already made, such as
// `total = past + sequence`, has the model imported again.
//
// One that mentions a late symbol is checked only where that is bound. So it
// never replaces a symbol, and says nothing of extents without that symbol.
//
// The same goes for one that arises in a branch or a loop, which is checked and
// relied on only there.

#ifndef INGOT_LIB_IMPORT_CONSTRAINTS_H
#define INGOT_LIB_IMPORT_CONSTRAINTS_H

#include "DimAnalysis.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/StringMap.h"

#include <map>

namespace ingot::importer {

/// Thrown when the nodes so far would come out simpler in another import.
struct ImportAgain {};

class Constraints {
  struct Fact;
  /// By a symbol's position. Most have no bounds of their own, and no entry.
  using Ranges = std::map<size_t, Interval>;
  using Origins = std::map<Dim, std::string, Dim::Less>;

public:
  /// What the nodes in one branch or loop demand.
  struct Local {
    std::vector<Fact> facts;
  };

  /// All that nodes can change without having the model imported again.
  struct Checkpoint {
    size_t symbols;
    std::vector<Fact> facts;
    Ranges ranges;
    Origins origins;
    bool hasLearnt;
  };

  /// Makes `symbol` known. Messages name the first axis that has it.
  void declare(Dim symbol, llvm::StringRef input, int64_t axis);
  /// A new late symbol, whose name is like `name`.
  Dim declareLate(llvm::StringRef name, int64_t typical);
  /// Forgets the late symbols of the import before.
  void beginImport();

  /// What a declared symbol has been found to equal.
  Dim valueOf(Dim symbol) const;
  /// The constant or the symbol that stands for it in the entry's type.
  Dim inInterface(Dim symbol) const;

  /// Whether `margin >= 0` in every run that passes the constraints so far.
  bool shows(Dim margin) const;
  /// `node` is blamed if a later one needs a certain operand to be the result.
  Dim min(Dim a, Dim b, llvm::StringRef node);
  Dim max(Dim a, Dim b, llvm::StringRef node);

  /// Each of these three is false if no run could meet the demand.
  bool require(Dim margin, llvm::StringRef node);
  bool requireMultiple(Dim value, int64_t factor, llvm::StringRef node);
  /// A `demand` describes it in place of any late symbols.
  bool equate(Dim a, Dim b, llvm::StringRef node, std::string demand = {});
  /// That `extent` is 1 or `other`.
  void requireOneOr(Dim extent, Dim other, llvm::StringRef node);
  /// For a late `margin` that would tell the user less than `demand` does.
  void requireLate(Dim margin, std::string demand, llvm::StringRef node);

  /// Calls `build`, during which `local` holds too, and takes all demands.
  void within(Local &local, llvm::function_ref<void()> build);
  /// Adds to that what needs no check.
  void assume(Dim margin);
  mlir::ArrayAttr checksOf(const Local &local, mlir::Builder &b) const;

  Checkpoint checkpoint() const;
  void rollBack(Checkpoint to);

  /// Whether `dims` mention only the symbols that there were at `moment`.
  bool predate(llvm::ArrayRef<Dim> dims, size_t moment) const;
  size_t now() const { return symbols.size(); }

  /// Imports again if a symbol's typical value is out of its bounds, or can
  /// move so that fewer of the other facts fail, or makes a tensor too large.
  void settleTypicalValues(mlir::ModuleOp module);
  void writeTo(mlir::ModuleOp module) const;

private:
  struct Symbol {
    Dim declared, value;
    std::string input;
    int64_t axis;
    /// The node that made `value` differ from `declared`.
    std::string node;
  };
  struct Fact {
    enum Kind : uint8_t { NonNegative, Equal, Multiple, OneOrEqual };
    Kind kind;
    Dim lhs, rhs;
    std::string node;
    /// If not empty, it describes the fact.
    std::string demand = {};
    bool isAssumed = false;

    /// What must not be negative.
    llvm::SmallVector<Dim, 2> margins() const;
    bool operator==(const Fact &) const = default;
  };

  size_t positionOf(Dim symbol) const;
  /// Forgets the symbols from `position` on.
  void truncate(size_t position);
  Interval rangeOf(Dim dim) const;
  void add(Fact fact);
  void replace(Dim symbol, Dim value, llvm::StringRef node);
  bool solveForSymbol(Dim difference, llvm::StringRef node);
  bool decideExtremes(Dim a, Dim b, llvm::StringRef node);
  /// How many facts fail at the typical values, if `symbol`'s is `value`.
  size_t countFailures(Dim symbol, int64_t value) const;
  int64_t betterTypical(const Symbol &symbol) const;
  /// It takes effect in the next import.
  void setTypical(Dim symbol, int64_t typical);
  bool lowerTypicalValues(mlir::ModuleOp module);
  std::string describe(Dim symbol) const;
  std::string describe(const Fact &fact) const;

  /// Those of the inputs, and then the late ones.
  std::vector<Symbol> symbols;
  llvm::StringMap<size_t> positions;
  Ranges ranges;
  std::vector<Fact> facts;
  /// The node that first made each minimum or maximum.
  Origins origins;
  /// By name, those that an earlier import has lowered.
  llvm::StringMap<int64_t> lateTypicals;
  int lowerings = 0;
  /// Whether `facts` has changed since this import began.
  bool hasLearnt = false;
  /// Whether this is inside `within`.
  bool isLocal = false;
};

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_CONSTRAINTS_H
