// What graph passes need from the layers above them. The driver attaches these
// to the dialect, so the passes work alike in `ingot` and in `ingot-opt`.

#ifndef INGOT_DIALECT_INGOT_IR_SERVICES_H
#define INGOT_DIALECT_INGOT_IR_SERVICES_H

#include "ingot/Target/Cost.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/DialectInterface.h"

namespace ingot {

/// Folds constants by running them, so that no op is implemented twice.
class ConstantEvaluator
    : public mlir::DialectInterface::Base<ConstantEvaluator> {
public:
  using Base::Base;

  /// Computes `values`, which depend on constants alone, all in one run of the
  /// reference path. Leaves the IR as it is.
  virtual mlir::FailureOr<llvm::SmallVector<mlir::ElementsAttr>>
  evaluate(mlir::ValueRange values) const = 0;
};

/// The back end's estimates, in cycles of one core.
class CostModel : public mlir::DialectInterface::Base<CostModel> {
public:
  using Base::Base;

  virtual double convCycles(const Target &target, const ConvShape &shape,
                            ConvAlgorithm algorithm) const = 0;
};

} // namespace ingot

MLIR_DECLARE_EXPLICIT_TYPE_ID(ingot::ConstantEvaluator)
MLIR_DECLARE_EXPLICIT_TYPE_ID(ingot::CostModel)

#endif // INGOT_DIALECT_INGOT_IR_SERVICES_H
