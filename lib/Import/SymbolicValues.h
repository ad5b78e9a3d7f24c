// The elements of the small tensors that are computed from shapes.
//
// It follows the dialect's ops rather than ONNX's, so every operator that is
// built from them is followed, a plugin's too.

#ifndef INGOT_LIB_IMPORT_SYMBOLICVALUES_H
#define INGOT_LIB_IMPORT_SYMBOLICVALUES_H

#include "Budget.h"
#include "Constraints.h"
#include "llvm/ADT/MapVector.h"

namespace ingot::importer {

class TensorBuilder;

/// What is known of one element, which may be nothing.
struct Symbolic {
  /// Set if it is the same in every run.
  mlir::TypedAttr constant;
  /// A bool is 0 or 1, and only a float has a denominator.
  std::optional<Dim> numerator;
  int64_t denominator = 1;

  static Symbolic of(mlir::TypedAttr constant);
  /// An element of an integer type.
  static Symbolic of(Dim value, mlir::Type type);
  std::optional<Dim> whole() const {
    return denominator == 1 ? numerator : std::nullopt;
  }
};

/// Whether `value` is exact, and small enough to compute with. Arithmetic that
/// outgrows this is left to the run, where it wraps as ONNX's does.
bool isTractable(Dim value);

/// The result of an op in the body of a map.
Symbolic evaluateScalar(mlir::Operation *op, llvm::ArrayRef<Symbolic> operands,
                        TensorBuilder &b);

/// What one import knows about the symbols.
struct SymbolicValues {
  explicit SymbolicValues(Constraints &constraints)
      : constraints(constraints) {}

  Constraints &constraints;
  Budget budget;
  /// In row-major order. Constants are not listed.
  llvm::DenseMap<mlir::Value, std::vector<Symbolic>> elements;
  /// The extents that a tensor has given in a block.
  llvm::MapVector<std::pair<mlir::Value, mlir::Block *>, Shape> bound;

  /// The elements of a new op's result, if it is small and made from listed
  /// tensors and constants.
  std::optional<std::vector<Symbolic>> evaluate(mlir::Operation *op,
                                                TensorBuilder &b) const;
  /// Whatever is known of the elements of `value`, whose shape is static, even
  /// if it is made from data too.
  std::vector<Symbolic> partlyEvaluate(mlir::Value value, TensorBuilder &b,
                                       unsigned depth = 0) const;
};

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_SYMBOLICVALUES_H
