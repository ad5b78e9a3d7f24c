// What each `Combiner` means, for all that fold or lower a reduction.

#ifndef INGOT_DIALECT_INGOT_IR_COMBINER_H
#define INGOT_DIALECT_INGOT_IR_COMBINER_H

#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "mlir/IR/Builders.h"

namespace ingot {

/// What combining no values of a scalar type gives.
mlir::TypedAttr identityOf(Combiner combiner, mlir::Type type);

/// Creates the one `arith` op that combines two scalars, or two vectors. `max`
/// and `min` pass NaN on.
mlir::Value combine(mlir::OpBuilder &builder, mlir::Location loc,
                    Combiner combiner, mlir::Value accumulator,
                    mlir::Value value);

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_IR_COMBINER_H
