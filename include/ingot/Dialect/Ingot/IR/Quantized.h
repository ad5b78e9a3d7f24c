// Quantised tensors. A conversion is an `ingot.map` that says what it is, so it
// is laid out, fused and lowered like any other, and passes can still find it:
//
//   %y = ingot.map %q, %scale, %zero {ingot.conversion = "dequantize"} ...
//
// Quantised integers are always signed. An unsigned tensor and its zero point
// both have their top bit flipped, which leaves their difference as it was.

#ifndef INGOT_DIALECT_INGOT_IR_QUANTIZED_H
#define INGOT_DIALECT_INGOT_IR_QUANTIZED_H

#include "ingot/Dialect/Ingot/IR/Ops.h"

#include <optional>

namespace ingot {

enum class Conversion {
  /// `saturate(roundeven(x / scale) + zeroPoint)`, to all of its type's range.
  Quantize,
  /// `(q - zeroPoint) * scale`.
  Dequantize,
  /// Flips the top bit.
  FlipSign,
  /// Takes a field of a few bits from a byte.
  Unpack,
};

/// The conversion that `op`, which may be null, makes.
std::optional<Conversion> conversionOf(mlir::Operation *op);
/// Whether `op` makes a tensor wider than it is stored. Loads should run it.
bool expands(mlir::Operation *op);
/// Whether a constant of `type` is worth keeping narrow, as a bias is not.
bool isLargeMatrix(mlir::ShapedType type);

/// The operands of a quantising or dequantising map. The scale and the zero
/// point broadcast to `values`.
struct Quantized {
  mlir::Value values, scale, zeroPoint;

  /// Those of the map that gives `tensor`. They are found until
  /// canonicalisation moves one of them into its body.
  static std::optional<Quantized> match(mlir::Value tensor, Conversion kind);

  bool isPerTensor() const;
};

/// The result has the zero point's type. `range` is for a type narrower than
/// that, and includes both its ends.
mlir::Value
createQuantize(mlir::ImplicitLocOpBuilder &b, const Quantized &operands,
               std::optional<std::pair<int64_t, int64_t>> range = {});
mlir::Value createDequantize(mlir::ImplicitLocOpBuilder &b,
                             const Quantized &operands, mlir::Type element);
/// Flips a constant at once, and undoes an earlier flip.
mlir::Value createFlipSign(mlir::ImplicitLocOpBuilder &b, mlir::Value tensor);
/// Splits each byte into fields of `bits`, the lowest first, which follow one
/// another along `axis`. `base` is added to each.
mlir::Value createUnpack(mlir::ImplicitLocOpBuilder &b, mlir::Value bytes,
                         int64_t axis, unsigned bits, int64_t base = 0);

/// Pads with `value`, a tensor of one element that need not be a constant.
mlir::Value createPadWith(mlir::ImplicitLocOpBuilder &b, mlir::Value tensor,
                          llvm::ArrayRef<Dim> low, llvm::ArrayRef<Dim> high,
                          mlir::Value value);

/// The exact i32 sums of `(lhs - lhs.zeroPoint) * (rhs - rhs.zeroPoint)`, from
/// a product of the i8 operands themselves. No zero point varies along a sum.
/// Scales are ignored.
mlir::Value createIntegerMatmul(mlir::ImplicitLocOpBuilder &b,
                                const Quantized &lhs, const Quantized &rhs);
/// The same, with the window of the NCHW convolution `like`. The image has one
/// zero point, which its padding holds.
mlir::Value createIntegerConv(mlir::ImplicitLocOpBuilder &b, ConvOp like,
                              const Quantized &image, const Quantized &weights);

/// The value of every element, if `tensor` is a constant and they are equal.
mlir::TypedAttr uniformValue(mlir::Value tensor);
/// `tensor` under `shape`, with its element type.
mlir::Value createReshape(mlir::ImplicitLocOpBuilder &b, mlir::Value tensor,
                          llvm::ArrayRef<Dim> shape);

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_IR_QUANTIZED_H
