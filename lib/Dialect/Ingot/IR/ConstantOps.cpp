// The ops that read no tensor: a constant, its buffer, and iota.

#include "Folding.h"
#include "Inference.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Support/Constant.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;

namespace ingot {

/// Checks that `ConstantData` can read `value`. Errors go to the location
/// alone, since a note would print the op with its data.
static LogicalResult verifyData(Location loc, ElementsAttr value) {
  ShapedType type = value.getShapedType();
  if (!isa<DenseIntOrFPElementsAttr, DenseResourceElementsAttr>(value) ||
      !type.hasStaticShape() || !type.getElementType().isIntOrIndexOrFloat())
    return emitError(loc, "expected a dense or dense_resource constant of "
                          "integers or floats, with a static shape");
  auto resource = dyn_cast<DenseResourceElementsAttr>(value);
  if (resource && std::ssize(resource.getData()) != sizeInBytes(type))
    return emitError(loc) << "expected " << sizeInBytes(type)
                          << " bytes in resource '"
                          << resource.getRawHandle().getKey() << "', but got "
                          << resource.getData().size();
  return success();
}

LogicalResult ConstantOp::verify() { return verifyData(getLoc(), getValue()); }

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

LogicalResult IotaOp::verify() {
  if (!getType().getElementType().isSignlessInteger(64))
    return emitOpError() << "expected elements of 'i64', but got " << getType();
  return checkAxis(getLoc(), getAxisAttr().getInt(), getType().getRank());
}

OpFoldResult IotaOp::fold(FoldAdaptor) {
  // A kernel takes its constant tensors as inputs, and holds none.
  if (isa_and_present<KernelOp>((*this)->getParentOp()))
    return {};
  return tabulate(getType(), [&](Index index) {
    return IntegerAttr::get(getType().getElementType(), index[getAxis()]);
  });
}

LogicalResult WeightOp::verify() {
  if (failed(verifyData(getLoc(), getValue())))
    return failure();
  int64_t bytes = sizeInBytes(getValue().getShapedType());
  if (!getType().hasStaticShape() || sizeInBytes(getType()) != bytes)
    return mlir::emitError(getLoc()) << "expected a buffer of " << bytes
                                     << " bytes, but got " << getType();
  return success();
}

} // namespace ingot
