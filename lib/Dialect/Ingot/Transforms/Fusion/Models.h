// What the files that implement FusionOpInterface share.

#ifndef INGOT_LIB_TRANSFORMS_FUSION_MODELS_H
#define INGOT_LIB_TRANSFORMS_FUSION_MODELS_H

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Ingot/Transforms/Fusion/Interfaces.h"

namespace ingot::fusion {

/// The base of a model whose op always plays `Role`.
template <typename Model, typename Op, FusionRole Role>
struct RoleModel : FusionOpInterface::ExternalModel<Model, Op> {
  FusionRole getFusionRole(mlir::Operation *) const { return Role; }
};

/// The model of an op that has nothing to say but its role.
template <typename Op, FusionRole Role>
struct PlainModel : RoleModel<PlainModel<Op, Role>, Op, Role> {};

/// `1x8x8x4xf32`, or `[batch]x[seq + 1]x4xf32`
std::string describe(mlir::Type tensor);
/// `3,3`
std::string describe(llvm::ArrayRef<int64_t> values);

/// ` strides 2,2 low 1,1`, without the attributes that have their usual value.
std::string describeWindow(llvm::ArrayRef<int64_t> strides,
                           llvm::ArrayRef<int64_t> dilations,
                           llvm::ArrayRef<int64_t> low,
                           llvm::ArrayRef<int64_t> high);
template <typename Op>
std::string describeWindow(Op op) {
  return describeWindow(op.getStrides(), op.getDilations(), op.getLow(),
                        op.getHigh());
}

void attachConvOpModels(mlir::MLIRContext &context);
void attachCoreOpModels(mlir::MLIRContext &context);
void attachShapeOpModels(mlir::MLIRContext &context);

} // namespace ingot::fusion

#endif // INGOT_LIB_TRANSFORMS_FUSION_MODELS_H
