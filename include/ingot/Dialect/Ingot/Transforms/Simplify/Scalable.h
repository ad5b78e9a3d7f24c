#ifndef INGOT_DIALECT_INGOT_TRANSFORMS_SIMPLIFY_SCALABLE_H
#define INGOT_DIALECT_INGOT_TRANSFORMS_SIMPLIFY_SCALABLE_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"

#include <optional>

namespace ingot {

struct ScaledOperand {
  mlir::OpOperand *operand;
  /// Broadcasts to the operand.
  mlir::Value scale;
};

} // namespace ingot

#include "ingot/Dialect/Ingot/Transforms/Simplify/Scalable.h.inc"

#endif // INGOT_DIALECT_INGOT_TRANSFORMS_SIMPLIFY_SCALABLE_H
