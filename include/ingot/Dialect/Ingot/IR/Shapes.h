// Tensor and buffer types whose dynamic extents are Dims.
//
//   tensor<?x?x384xf32, #ingot.dims<batch~1, seq~128, 384>>
//
// A static type has no encoding. So two tensor types are equal exactly when
// their shapes are known to be.

#ifndef INGOT_DIALECT_INGOT_IR_SHAPES_H
#define INGOT_DIALECT_INGOT_IR_SHAPES_H

#include "ingot/Support/Dim.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"

namespace ingot {

mlir::RankedTensorType tensorType(llvm::ArrayRef<Dim> shape,
                                  mlir::Type elementType);
Shape shapeOf(mlir::Type tensorType);
inline Shape shapeOf(mlir::Value tensor) { return shapeOf(tensor.getType()); }

/// An `index` value: an `arith.constant`, or an `ingot.dim`.
mlir::Value materializeDim(mlir::OpBuilder &builder, mlir::Location loc,
                           Dim dim);

/// On the module: the symbols, as `#ingot.dims`, in the order in which the
/// runtime passes their values.
inline constexpr llvm::StringLiteral kSymbolsAttr = "ingot.symbols";
/// On the module: an array of `{nonnegative = #ingot.dims<D>, message =
/// "..."}`, which a run checks in order before it starts.
inline constexpr llvm::StringLiteral kConstraintsAttr = "ingot.constraints";
/// On a stage with a dynamic loop: all its loops' extents, as `#ingot.dims`.
inline constexpr llvm::StringLiteral kExtentsAttr = "ingot.extents";
/// On a function's memref argument that is not static: its shape and its
/// strides in elements, as `#ingot.dims`.
inline constexpr llvm::StringLiteral kShapeAttr = "ingot.shape";
inline constexpr llvm::StringLiteral kStridesAttr = "ingot.strides";

struct BufferShape {
  Shape shape, strides;
};

/// Of a function's memref argument: from those two attributes, or its type.
BufferShape bufferShapeOf(mlir::BlockArgument argument);

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_IR_SHAPES_H
