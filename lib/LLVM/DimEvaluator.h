// Turns Dims into arithmetic on the values that the symbols have in a run.

#ifndef INGOT_LIB_LLVM_DIMEVALUATOR_H
#define INGOT_LIB_LLVM_DIMEVALUATOR_H

#include "ingot/Support/Dim.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"

#include <map>

namespace ingot {

/// Builds straight-line code on `i64`s, and each Dim only once.
class DimEvaluator {
public:
  enum class Overflow : uint8_t { Ignore, Track };

  /// `values` points to those of the module's `ingot.symbols`.
  DimEvaluator(mlir::ImplicitLocOpBuilder &b, mlir::ModuleOp module,
               mlir::Value values, Overflow overflow);

  mlir::Value evaluate(Dim dim);
  mlir::Value add(mlir::Value lhs, mlir::Value rhs);

  /// Counts it as an overflow if no tensor may have `shape`. An empty one has
  /// no bytes, but its strides and its loops may still be too large.
  void checkSize(llvm::ArrayRef<Dim> shape);

  /// If that is tracked: whether anything so far has overflowed.
  mlir::Value hasOverflowed() const { return overflowed; }
  /// Emits an error if a Dim had a symbol that the module does not list.
  mlir::LogicalResult finish() const;

private:
  mlir::Value multiply(mlir::Value lhs, mlir::Value rhs);
  mlir::Value evaluateSum(Dim dim);
  mlir::Value evaluateFactor(const Dim::Factor &factor);
  template <typename Intrinsic>
  mlir::Value track(mlir::Value lhs, mlir::Value rhs);

  mlir::ImplicitLocOpBuilder &b;
  llvm::ArrayRef<Dim> symbols;
  mlir::Value values, overflowed;
  std::map<Dim, mlir::Value, Dim::Less> known;
  std::optional<std::string> unlisted;
};

} // namespace ingot

#endif // INGOT_LIB_LLVM_DIMEVALUATOR_H
