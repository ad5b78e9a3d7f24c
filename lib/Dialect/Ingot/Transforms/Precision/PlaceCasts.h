#ifndef INGOT_LIB_DIALECT_INGOT_TRANSFORMS_PRECISION_PLACECASTS_H
#define INGOT_LIB_DIALECT_INGOT_TRANSFORMS_PRECISION_PLACECASTS_H

#include "mlir/IR/Block.h"

namespace ingot::precision {

/// Makes `uses`, which are of f32 tensors in `block`, read values of type
/// `narrow`. Returns the casts that have ended up at a constant.
llvm::SmallVector<mlir::Value>
placeCasts(mlir::Block &block, llvm::ArrayRef<mlir::OpOperand *> uses,
           mlir::Type narrow);

} // namespace ingot::precision

#endif // INGOT_LIB_DIALECT_INGOT_TRANSFORMS_PRECISION_PLACECASTS_H
