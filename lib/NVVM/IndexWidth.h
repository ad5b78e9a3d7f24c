#ifndef INGOT_LIB_NVVM_INDEXWIDTH_H
#define INGOT_LIB_NVVM_INDEXWIDTH_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace ingot {

/// Whether 32 bits hold every index in `launch`, whose body takes nothing from
/// outside but `parameters`. A GPU needs two registers and several instructions
/// for wider ones.
bool hasNarrowIndices(mlir::gpu::LaunchOp launch, mlir::ValueRange parameters);

} // namespace ingot

#endif // INGOT_LIB_NVVM_INDEXWIDTH_H
