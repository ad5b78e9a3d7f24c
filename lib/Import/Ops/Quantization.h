// What the builders of quantised ops share.

#ifndef INGOT_LIB_IMPORT_OPS_QUANTIZATION_H
#define INGOT_LIB_IMPORT_OPS_QUANTIZATION_H

#include "ingot/Dialect/Ingot/IR/Quantized.h"
#include "ingot/Import/Registry.h"

namespace ingot::importer {

/// Adds the three after it too.
void addQuantizedOps(OpRegistry &ops);
void addQuantizedProductOps(OpRegistry &ops);
void addQLinearOps(OpRegistry &ops);
void addBlockQuantizedOps(OpRegistry &ops);

inline mlir::ImplicitLocOpBuilder opsOf(TensorBuilder &b) {
  return {b.location(), b.opBuilder()};
}

/// The schema of one of ONNX Runtime's ops with one output. Each input is a
/// name and a letter for its types: `q` for 8-bit integers, `w` for those and
/// wider ones, `f` for floats, `i` for int32, `n` for indices and `b` for bool.
OpSchema quantizedSchema(int required, llvm::StringRef inputs,
                         std::vector<AttributeSchema> attributes = {});

/// The signed integers that stand for those of `x`.
Tensor toSigned(TensorBuilder &b, Tensor x);
/// Input `index`, which must have the type of `like`, or else 0 of that type.
Tensor zeroPointOf(const Node &node, TensorBuilder &b, size_t index,
                   Tensor like);
/// `values`, from input `index`, shaped to broadcast to `x`. They are one
/// value, or one for each position along `axis`.
Tensor alongAxis(const Node &node, TensorBuilder &b, size_t index,
                 Tensor values, Tensor x, std::optional<int64_t> axis);

/// The scale and the zero point broadcast to `x`.
Tensor quantize(TensorBuilder &b, Tensor x, Tensor scale, Tensor zeroPoint,
                unsigned bits = 0);
Tensor dequantize(TensorBuilder &b, Tensor x, Tensor scale, Tensor zeroPoint,
                  ElementType type);
/// With one scale and one zero point, in input `scale` and the next.
Tensor quantizeWith(const Node &node, TensorBuilder &b, Tensor x, size_t scale,
                    ElementType type);
/// Input `index`, which its one scale and one zero point follow.
Tensor dequantizeInput(const Node &node, TensorBuilder &b, size_t index);

using Convert = llvm::function_ref<Tensor(Tensor, Tensor, Tensor)>;
/// Applies `convert` to `x`, of which each `block` elements along `axis` have
/// their own scale and zero point.
Tensor inBlocks(TensorBuilder &b, Tensor x, Tensor scale, Tensor zeroPoint,
                int64_t axis, int64_t block, Convert convert);

/// DynamicQuantizeLinear's results. The last two have rank 0.
struct DynamicallyQuantized {
  Tensor values, scale, zeroPoint;
};
DynamicallyQuantized quantizeDynamically(TensorBuilder &b, Tensor x);

/// The int32 convolution of input 0 with input `weights`, less their zero
/// points, which have their ranks.
Tensor integerConv(const Node &node, TensorBuilder &b, size_t weights,
                   Tensor imageZero, Tensor weightsZero);
/// The int32 product of matrices less their zero points, which broadcast to
/// them and do not vary along the sum.
Tensor integerMatmul(TensorBuilder &b, Tensor lhs, Tensor lhsZero, Tensor rhs,
                     Tensor rhsZero);
/// The node's AveragePool, of `x`.
Tensor averagePool(const Node &node, TensorBuilder &b, Tensor x);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_OPS_QUANTIZATION_H
