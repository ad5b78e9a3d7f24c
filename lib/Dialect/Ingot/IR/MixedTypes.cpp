#include "ingot/Dialect/Ingot/IR/MixedTypes.h"

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace ingot {

Value createCast(OpBuilder &builder, Location loc, Value tensor, Type element) {
  Type from = getElementTypeOrSelf(tensor);
  if (from == element)
    return tensor;
  return MapOp::create(
      builder, loc, tensor,
      [&](OpBuilder &body, Location, ValueRange scalars) -> Value {
        if (from.getIntOrFloatBitWidth() < element.getIntOrFloatBitWidth())
          return arith::ExtFOp::create(body, loc, element, scalars[0]);
        return arith::TruncFOp::create(body, loc, element, scalars[0]);
      });
}

bool isCast(Operation *op) {
  auto map = dyn_cast_if_present<MapOp>(op);
  if (!map || map.getNumOperands() != 1 ||
      shapeOf(map.getOperand(0)) != shapeOf(map.getResult()))
    return false;
  Block &body = map.getBody().front();
  Operation &scalar = body.front();
  return isa<arith::ExtFOp, arith::TruncFOp>(scalar) &&
         scalar.getNextNode() == body.getTerminator() &&
         scalar.getResult(0) == body.getTerminator()->getOperand(0);
}

std::string describeProducts(TypeAttr accumulator, bool tf32) {
  std::string text;
  llvm::raw_string_ostream os(text);
  if (accumulator)
    os << " to " << accumulator.getValue();
  if (tf32)
    os << " tf32";
  return text;
}

} // namespace ingot
