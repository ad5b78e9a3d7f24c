// What the files that implement LayoutOpInterface share.

#ifndef INGOT_LIB_TRANSFORMS_LAYOUT_MODELS_H
#define INGOT_LIB_TRANSFORMS_LAYOUT_MODELS_H

#include "Orders.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"

namespace ingot::layout {

/// The base of a model whose op runs in any order, the same at every port.
template <typename Model, typename Op>
struct AnyOrderModel : LayoutOpInterface::ExternalModel<Model, Op> {
  std::optional<OpLayout> getLayoutFor(mlir::Operation *op, unsigned,
                                       const AxisOrder &order) const {
    return OpLayout(op->getNumOperands() + op->getNumResults(), order);
  }
};

void attachConvOpModels(mlir::MLIRContext &context);
void attachCoreOpModels(mlir::MLIRContext &context);
void attachShapeOpModels(mlir::MLIRContext &context);

} // namespace ingot::layout

#endif // INGOT_LIB_TRANSFORMS_LAYOUT_MODELS_H
