#ifndef INGOT_LIB_DRIVER_EVALUATOR_H
#define INGOT_LIB_DRIVER_EVALUATOR_H

#include "mlir/IR/DialectRegistry.h"

namespace ingot {

/// Attaches the `ConstantEvaluator` service to the dialect.
void registerConstantEvaluator(mlir::DialectRegistry &registry);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_EVALUATOR_H
