// Each file of this folder attaches `LinalgLowering` to one family of ops.

#ifndef INGOT_LIB_CONVERSION_OPS_FAMILIES_H
#define INGOT_LIB_CONVERSION_OPS_FAMILIES_H

#include "ingot/Conversion/LinalgLowering.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"

namespace ingot {

void attachColumnLowerings(mlir::MLIRContext &context);
void attachContractionLowerings(mlir::MLIRContext &context);
void attachElementwiseLowerings(mlir::MLIRContext &context);
void attachIndexingLowerings(mlir::MLIRContext &context);
void attachReductionLowerings(mlir::MLIRContext &context);
void attachShapeLowerings(mlir::MLIRContext &context);
void attachWinogradLowerings(mlir::MLIRContext &context);

/// The name of the loop over one of `count` spatial axes.
inline std::string spatialName(size_t axis, size_t count) {
  if (count > 3)
    return "s" + std::to_string(axis);
  return std::string(1, "dhw"[3 - count + axis]);
}

/// Indices that follow the first loops, which run over `to`, and stay at 0
/// where `from` is broadcast.
inline llvm::SmallVector<mlir::AffineExpr>
broadcastIndices(StageBuilder &stages, llvm::ArrayRef<Dim> from,
                 llvm::ArrayRef<Dim> to) {
  llvm::SmallVector<mlir::AffineExpr> indices;
  for (auto [axis, extent] : llvm::enumerate(from))
    indices.push_back(extent == to[axis] ? stages.loop(axis)
                                         : stages.getAffineConstantExpr(0));
  return indices;
}

} // namespace ingot

#endif // INGOT_LIB_CONVERSION_OPS_FAMILIES_H
