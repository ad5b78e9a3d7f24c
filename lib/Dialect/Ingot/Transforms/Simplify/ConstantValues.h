#ifndef INGOT_LIB_DIALECT_INGOT_TRANSFORMS_SIMPLIFY_CONSTANTVALUES_H
#define INGOT_LIB_DIALECT_INGOT_TRANSFORMS_SIMPLIFY_CONSTANTVALUES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot {

/// The ops of a function that are outside its maps and kernels, in order.
llvm::SmallVector<mlir::Operation *> graphOps(mlir::func::FuncOp function);

/// The tensors that depend on constants alone, computed yet or not. Dequantised
/// weights do not count, so that they are stored narrow.
class ConstantValues {
public:
  /// Looks at `op`, after the ops that it uses, and says whether its results
  /// are constant.
  bool visit(mlir::Operation *op);

  /// Takes back what `visit` said of `op`, which is left to run time.
  void forget(mlir::Operation *op) {
    for (mlir::Value result : op->getResults())
      sources.erase(result);
  }

  bool contains(mlir::Value value) const { return sources.contains(value); }

  /// Whether a constant holds many more elements than it is computed from, as a
  /// large broadcast does. Computing it at run time beats storing it.
  bool blowsUp(mlir::Value value) const;

private:
  /// How many stored elements each value draws on.
  llvm::DenseMap<mlir::Value, int64_t> sources;
};

} // namespace ingot

#endif // INGOT_LIB_DIALECT_INGOT_TRANSFORMS_SIMPLIFY_CONSTANTVALUES_H
