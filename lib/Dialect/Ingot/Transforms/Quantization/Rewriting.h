// What the quantisation passes share.

#ifndef INGOT_LIB_DIALECT_INGOT_TRANSFORMS_QUANTIZATION_REWRITING_H
#define INGOT_LIB_DIALECT_INGOT_TRANSFORMS_QUANTIZATION_REWRITING_H

#include "../Simplify/ConstantValues.h"
#include "ingot/Dialect/Ingot/IR/Quantized.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Ingot/Transforms/Quantization/Passes.h"
#include "mlir/IR/TypeUtilities.h"

namespace ingot::quantization {

/// A copy of `map` on other inputs, with the shape that they broadcast to.
mlir::Value remap(mlir::OpBuilder &b, mlir::Operation *map,
                  mlir::ValueRange inputs);

/// `tensor` with axes of extent 1 in front, up to `rank`.
mlir::Value withRank(mlir::ImplicitLocOpBuilder &b, mlir::Value tensor,
                     size_t rank);

/// A scale's one value, if it has one, and that is positive and normal in f32.
std::optional<float> ordinaryScale(mlir::Value scale);

/// Whether `op` sums products of integers in a wider type.
bool isIntegerProduct(mlir::Operation *op);

/// Visits the graph's ops in order, each with a builder in front of it. An op
/// for which `rewrite` gives a value is replaced, and what dies is erased.
void rewriteOps(mlir::func::FuncOp function,
                llvm::function_ref<mlir::Value(mlir::ImplicitLocOpBuilder &,
                                               mlir::Operation *)>
                    rewrite);
void eraseDeadOps(mlir::func::FuncOp function);

} // namespace ingot::quantization

#endif // INGOT_LIB_DIALECT_INGOT_TRANSFORMS_QUANTIZATION_REWRITING_H
