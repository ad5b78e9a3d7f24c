#include "PackedTensors.h"

#include "PackedTypes.h"

using namespace mlir;

namespace ingot::importer {

unsigned bitsInModel(Tensor x) {
  Operation *op = x.value.getDefiningOp();
  auto bits = op ? op->getAttrOfType<IntegerAttr>(kPackedBitsAttr) : nullptr;
  return bits ? bits.getInt() : x.element().bits();
}

bool isPacked(Tensor x) { return x && bitsInModel(x) != x.element().bits(); }

Tensor withBitsInModel(TensorBuilder &b, Tensor x, unsigned bits) {
  if (!x || !x.element().type.isInteger(8) || bitsInModel(x) == bits)
    return x;
  // A new op, since `x` keeps its type for whatever else reads it.
  OpBuilder &builder = b.opBuilder();
  auto same = ReshapeOp::create(builder, b.location(), x.type(), x.value);
  if (bits < 8)
    same->setDiscardableAttr(kPackedBitsAttr, builder.getI64IntegerAttr(bits));
  return {same, x.isUnsigned};
}

} // namespace ingot::importer
