#include "ingot/Dialect/Ingot/Transforms/Fusion/Interfaces.h"

using namespace mlir;

#include "ingot/Dialect/Ingot/Transforms/Fusion/Interfaces.cpp.inc"

ingot::FusionRole ingot::fusionRole(Operation *op) {
  if (auto fusible = dyn_cast<FusionOpInterface>(op))
    return fusible.getFusionRole();
  return op->hasTrait<OpTrait::ConstantLike>() ? FusionRole::Outside
                                               : FusionRole::Opaque;
}
