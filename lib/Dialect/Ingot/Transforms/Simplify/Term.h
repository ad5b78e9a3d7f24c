#ifndef INGOT_LIB_DIALECT_INGOT_TRANSFORMS_SIMPLIFY_TERM_H
#define INGOT_LIB_DIALECT_INGOT_TRANSFORMS_SIMPLIFY_TERM_H

#include "ConstantValues.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"

#include <optional>

namespace ingot {

inline mlir::RankedTensorType typeOf(mlir::Value tensor) {
  return mlir::cast<mlir::RankedTensorType>(tensor.getType());
}

/// A map that applies the scalar op `Op` to `a` and `b`.
template <typename Op>
mlir::Value elementwise(mlir::OpBuilder &builder, mlir::Location loc,
                        mlir::Value a, mlir::Value b) {
  return MapOp::create(
      builder, loc, mlir::ValueRange{a, b},
      [](mlir::OpBuilder &body, mlir::Location loc, mlir::ValueRange scalars) {
        return Op::create(body, loc, scalars[0], scalars[1]);
      });
}

/// A map that adds a constant to a tensor, or multiplies it by one.
struct Term {
  MapOp map;
  mlir::Value input;
  bool multiplies;
  /// Whether it subtracts or divides instead.
  bool inverted;
  /// The constant is an input of the map, or else a scalar in its body.
  mlir::Value tensor;
  mlir::FloatAttr scalar;

  static std::optional<Term> match(mlir::Operation *op,
                                   const ConstantValues &constants);

  /// The addend or the factor.
  mlir::Value buildConstant(mlir::OpBuilder &builder) const;

  /// Whether the factor is known to hold an infinity or NaN. In the weights,
  /// that would turn infinite results into NaN.
  bool hasWildFactor() const;
};

} // namespace ingot

#endif // INGOT_LIB_DIALECT_INGOT_TRANSFORMS_SIMPLIFY_TERM_H
