#ifndef INGOT_LIB_DIALECT_INGOT_TRANSFORMS_CONV_KERNELS_H
#define INGOT_LIB_DIALECT_INGOT_TRANSFORMS_CONV_KERNELS_H

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Target/Cost.h"

namespace ingot {

/// Builds, in front of `conv`, the kernels that compute it by a valid
/// `algorithm`, and returns their result. The weights are rearranged outside
/// them, where constants fold.
mlir::Value buildConvKernels(ConvOp conv, ConvAlgorithm algorithm);

} // namespace ingot

#endif // INGOT_LIB_DIALECT_INGOT_TRANSFORMS_CONV_KERNELS_H
