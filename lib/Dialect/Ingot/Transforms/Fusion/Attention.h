// Finds attention by its structure, whatever the spelling: a product whose rows
// are normalised and go straight into a second product.
//
//   s = matmul(q, k)
//   p = maps of s, and at least one reduction along its rows
//   y = matmul(p, v)
//
// Each row of `y` needs one row of `s`, so a kernel that holds all of these can
// work through the scores by blocks of rows, and never store them whole.

#ifndef INGOT_LIB_TRANSFORMS_FUSION_ATTENTION_H
#define INGOT_LIB_TRANSFORMS_FUSION_ATTENTION_H

#include "Grouping.h"
#include "ingot/Dialect/Ingot/Transforms/Fusion/Interfaces.h"

namespace ingot::fusion {

/// The ops from `scores` to the second product, in the block's order, if they
/// are attention and at most `maxOps`. Only the last has users among other ops.
std::optional<OpGroup> matchAttention(mlir::Operation *scores, unsigned maxOps);

KernelLabel labelAttention(mlir::Operation *scores, mlir::Operation *output);

} // namespace ingot::fusion

#endif // INGOT_LIB_TRANSFORMS_FUSION_ATTENTION_H
