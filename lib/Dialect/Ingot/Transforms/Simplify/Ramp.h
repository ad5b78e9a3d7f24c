// Integer tensors whose elements are a linear function of their position, as
// those made of iotas and extents are.

#ifndef INGOT_LIB_DIALECT_INGOT_TRANSFORMS_SIMPLIFY_RAMP_H
#define INGOT_LIB_DIALECT_INGOT_TRANSFORMS_SIMPLIFY_RAMP_H

#include "ingot/Support/Dim.h"
#include "mlir/IR/Operation.h"

namespace ingot {

/// The element at `p` is `offset + sum of strides[i] * p[i]`. An axis of extent
/// 1 has the stride 0. A boolean is a ramp only if it is 0 or 1 everywhere.
struct Ramp {
  Dim offset;
  Shape strides;

  bool isUniform() const;
};

class Ramps {
public:
  /// Looks at `op`, after the ops that it uses.
  void visit(mlir::Operation *op);

  std::optional<Ramp> lookup(mlir::Value value) const;

private:
  std::optional<Ramp> ofTensor(mlir::Operation *op);
  std::optional<Ramp> ofScalar(mlir::Operation *op,
                               llvm::ArrayRef<Dim> shape) const;

  /// Tensors, and the scalars in the bodies of maps.
  llvm::DenseMap<mlir::Value, Ramp> ramps;
};

} // namespace ingot

#endif // INGOT_LIB_DIALECT_INGOT_TRANSFORMS_SIMPLIFY_RAMP_H
