#ifndef INGOT_DIALECT_INGOT_TRANSFORMS_QUANTIZATION_PASSES_H
#define INGOT_DIALECT_INGOT_TRANSFORMS_QUANTIZATION_PASSES_H

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace ingot {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "ingot/Dialect/Ingot/Transforms/Quantization/Passes.h.inc"

/// Rewrites a quantised graph, which must not have been canonicalised.
void addQuantizationPasses(mlir::OpPassManager &pm);

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_TRANSFORMS_QUANTIZATION_PASSES_H
