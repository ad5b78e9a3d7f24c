#ifndef INGOT_LIB_CONVERSION_LAUNCHES_H
#define INGOT_LIB_CONVERSION_LAUNCHES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot {

/// On an `affine.for` from 0 whose iterations do not depend on each other.
inline constexpr llvm::StringLiteral kIndependentAttr = "ingot.independent";

/// Moves everything in `kernel` that touches memory into `gpu.launch` ops.
void moveIntoLaunches(mlir::func::FuncOp kernel, int64_t warpThreads);

} // namespace ingot

#endif // INGOT_LIB_CONVERSION_LAUNCHES_H
