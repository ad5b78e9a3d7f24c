#ifndef INGOT_CONVERSION_PASSES_H
#define INGOT_CONVERSION_PASSES_H

#include "ingot/Support/StageOptions.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace ingot {

/// On a call of a kernel: how many arithmetic operations it runs, as an f64.
inline constexpr llvm::StringLiteral kFlopsAttr = "ingot.flops";

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "ingot/Conversion/Passes.h.inc"

/// The lowerings of the dialect's ops, and the upstream interfaces that the way
/// to affine loops needs.
void registerConversionInterfaces(mlir::DialectRegistry &registry);

void buildLinalgStage(mlir::OpPassManager &pm, const StageOptions &options);
void buildLoopsStage(mlir::OpPassManager &pm, const StageOptions &options);

} // namespace ingot

#endif // INGOT_CONVERSION_PASSES_H
