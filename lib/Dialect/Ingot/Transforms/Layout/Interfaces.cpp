#include "ingot/Dialect/Ingot/Transforms/Layout/Interfaces.h"

#include "Models.h"

using namespace mlir;

#include "ingot/Dialect/Ingot/Transforms/Layout/Interfaces.cpp.inc"

void ingot::registerLayoutModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, IngotDialect *) {
    layout::attachConvOpModels(*context);
    layout::attachCoreOpModels(*context);
    layout::attachShapeOpModels(*context);
  });
}
