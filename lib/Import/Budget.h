// What one import has spent of the limits that hold for a model as a whole.

#ifndef INGOT_LIB_IMPORT_BUDGET_H
#define INGOT_LIB_IMPORT_BUDGET_H

#include "ingot/Dialect/Ingot/IR/Work.h"
#include "ingot/Support/Limits.h"

namespace ingot::importer {

struct Model;
class TensorBuilder;

/// The nodes of `model` with its functions inlined. Refuses too many.
int64_t countNodes(const Model &model);
/// Refuses subgraphs and functions that lie `depth` deep, if that is too deep.
void checkNesting(int64_t depth);
/// Refuses a list of `length` entries, if each is to take an op or a symbol.
void checkUnrolled(int64_t length, llvm::StringRef what);

/// Each function that spends refuses the model once nothing is left.
class Budget {
public:
  static Budget &of(TensorBuilder &b);

  void allowNodes(int64_t count) { nodes = count; }
  void allowWeights(int64_t bytes) { ownBytes += bytes; }

  void spendNode();
  /// Also refuses an op that is too large by itself.
  void spendOp(mlir::Operation *op);

  /// Whether to store so many elements, where a run could compute them instead.
  bool prefersTable(Dim elements) const;
  void spendTable(int64_t bytes);

  /// Whether to compute the constant `value` now, where a run could instead.
  bool prefersEvaluating(mlir::Value value) const;
  /// `what` names `value` in a refusal.
  void spendEvaluation(mlir::Value value, llvm::StringRef what);

  /// Tells folding how much of the module's constants it may build on.
  void writeTo(mlir::ModuleOp module) const;

private:
  int64_t nodes = 0, builtNodes = 0, evaluatedOps = 0;
  int64_t ownBytes = 0, tableBytes = 0;
  double steps = 0;
  Work evaluated;
};

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_BUDGET_H
