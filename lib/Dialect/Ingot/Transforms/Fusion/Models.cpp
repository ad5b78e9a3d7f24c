#include "Models.h"

using namespace mlir;
using namespace ingot;

std::string fusion::describe(Type tensor) {
  std::string text;
  llvm::raw_string_ostream os(text);
  for (Dim extent : shapeOf(tensor))
    os << (extent.isStatic() ? extent.str() : "[" + extent.str() + "]") << 'x';
  os << cast<ShapedType>(tensor).getElementType();
  return text;
}

std::string fusion::describe(ArrayRef<int64_t> values) {
  std::string text;
  llvm::raw_string_ostream os(text);
  llvm::interleave(values, os, ",");
  return text;
}

std::string fusion::describeWindow(ArrayRef<int64_t> strides,
                                   ArrayRef<int64_t> dilations,
                                   ArrayRef<int64_t> low,
                                   ArrayRef<int64_t> high) {
  std::string text;
  auto add = [&](const char *name, ArrayRef<int64_t> values, int64_t usual) {
    if (llvm::any_of(values, [&](int64_t value) { return value != usual; }))
      text += name + describe(values);
  };
  add(" strides ", strides, 1);
  add(" dilations ", dilations, 1);
  add(" low ", low, 0);
  add(" high ", high, 0);
  return text;
}

void ingot::registerFusionModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, IngotDialect *) {
    fusion::attachConvOpModels(*context);
    fusion::attachCoreOpModels(*context);
    fusion::attachShapeOpModels(*context);
  });
}
