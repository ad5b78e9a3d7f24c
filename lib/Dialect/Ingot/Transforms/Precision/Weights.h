#ifndef INGOT_LIB_DIALECT_INGOT_TRANSFORMS_PRECISION_WEIGHTS_H
#define INGOT_LIB_DIALECT_INGOT_TRANSFORMS_PRECISION_WEIGHTS_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"

#include <optional>

namespace ingot::precision {

/// The constants whose elements `value` holds, perhaps moved about. Empty if it
/// is an activation.
llvm::SmallVector<mlir::ElementsAttr> weightsIn(mlir::Value value);

/// The largest finite magnitude in f32 `weights`, if `narrow` cannot hold it:
/// it would become infinite, or all of the weights would be subnormal.
std::optional<float> outOfRange(llvm::ArrayRef<mlir::ElementsAttr> weights,
                                mlir::FloatType narrow);

/// Replaces `casts`, each of a constant, by their values.
mlir::LogicalResult convertWeights(llvm::ArrayRef<mlir::Value> casts);

} // namespace ingot::precision

#endif // INGOT_LIB_DIALECT_INGOT_TRANSFORMS_PRECISION_WEIGHTS_H
