#include "ingot/Link/Array.h"

#include "../Runtime/Program/Npy.h"
#include "../Runtime/Tensor.h"
#include "Status.h"

using namespace llvm;

namespace ingot {

Expected<Array> Array::zeros(StringRef elementType, ArrayRef<int64_t> shape) {
  const IngotTypeInfo *type = ingot_rt_type_named(elementType.str().c_str());
  if (!type)
    return createStringError("an array cannot have type " + elementType);
  IngotTensor tensor;
  if (Error error = callRuntime(ingot_rt_allocate, type->type, shape.data(),
                                static_cast<int32_t>(shape.size()), &tensor))
    return error;
  return Array(tensor);
}

StringRef Array::elementType() const { return ingot_rt_type(value.type)->name; }

Expected<Array> readNpy(StringRef path) {
  IngotTensor tensor;
  if (Error error = callRuntime(ingot_rt_read_npy, path.str().c_str(), &tensor))
    return error;
  return Array(tensor);
}

Error writeNpy(StringRef path, const Array &array) {
  std::string text = path.str();
  const char *pointer = text.c_str();
  return callRuntime(ingot_rt_write_npy, &pointer, &array.tensor(), 1);
}

} // namespace ingot
