// Casts between float types, and products whose operands are narrower than
// their result.

#ifndef INGOT_DIALECT_INGOT_IR_MIXEDTYPES_H
#define INGOT_DIALECT_INGOT_IR_MIXEDTYPES_H

#include "mlir/IR/Builders.h"

#include <string>

namespace ingot {

/// A map that converts the floats of `tensor` to `element`, which is wider or
/// narrower. Returns `tensor` if it has that type.
mlir::Value createCast(mlir::OpBuilder &builder, mlir::Location loc,
                       mlir::Value tensor, mlir::Type element);

/// Whether `op` is such a map.
bool isCast(mlir::Operation *op);

/// What a matmul or a convolution adds to its kernel's problem: ` to f32`,
/// ` tf32`, or nothing.
std::string describeProducts(mlir::TypeAttr accumulator, bool tf32);

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_IR_MIXEDTYPES_H
