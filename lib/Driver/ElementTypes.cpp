#include "ElementTypes.h"

#include "mlir/IR/Builders.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;

namespace ingot {

std::string elementTypeName(Type type, bool isUnsigned) {
  if (type.isInteger(1))
    return "bool";
  if (type.isInteger())
    return (isUnsigned || type.isUnsignedInteger() ? "uint" : "int") +
           std::to_string(type.getIntOrFloatBitWidth());
  if (type.isBF16())
    return "bfloat16";
  if (type.isF16() || type.isF32() || type.isF64())
    return "float" + std::to_string(type.getIntOrFloatBitWidth());
  return llvm::to_string(type);
}

Type parseElementType(StringRef name, MLIRContext &context) {
  Builder builder(&context);
  SmallVector<Type> types = {builder.getI1Type(), builder.getBF16Type(),
                             builder.getF16Type(), builder.getF32Type(),
                             builder.getF64Type()};
  for (unsigned width : {8, 16, 32, 64})
    types.append({builder.getIntegerType(width),
                  builder.getIntegerType(width, /*isSigned=*/false)});
  for (Type type : types)
    if (elementTypeName(type, /*isUnsigned=*/false) == name)
      return type;
  return nullptr;
}

} // namespace ingot
