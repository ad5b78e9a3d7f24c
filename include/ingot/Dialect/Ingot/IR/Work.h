// What computing an op takes, and how much of that a compile may spend.

#ifndef INGOT_DIALECT_INGOT_IR_WORK_H
#define INGOT_DIALECT_INGOT_IR_WORK_H

#include "mlir/IR/BuiltinOps.h"

namespace ingot {

/// On a module whose constants are not all its own: the bytes of those that
/// are. What the compiler has made earns no further folding.
inline constexpr llvm::StringLiteral kOwnBytesAttr = "ingot.own_bytes";

/// In floating point, which cannot overflow. A dynamic extent counts as 1.
struct Work {
  /// Of the results.
  double bytes = 0;
  /// Iterations of the innermost loop.
  double steps = 0;

  static Work of(mlir::Operation *op);
  /// What folding may take, for a model with so many bytes of weights.
  static Work allowedFor(int64_t ownBytes);

  Work operator+(Work other) const {
    return {bytes + other.bytes, steps + other.steps};
  }
  bool fits(Work allowed) const {
    return bytes <= allowed.bytes && steps <= allowed.steps;
  }
};

/// The bytes of the weights that `module` came with.
int64_t ownBytesOf(mlir::ModuleOp module);

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_IR_WORK_H
