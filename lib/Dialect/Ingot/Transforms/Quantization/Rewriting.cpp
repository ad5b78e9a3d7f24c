#include "Rewriting.h"

using namespace mlir;

namespace ingot {

Value quantization::remap(OpBuilder &b, Operation *map, ValueRange inputs) {
  Shape shape(shapeOf(inputs.front()).size(), 1);
  for (Value input : inputs)
    for (auto [extent, own] : llvm::zip_equal(shape, shapeOf(input)))
      if (own != 1)
        extent = own;
  Operation *copy = b.clone(*map);
  copy->setOperands(inputs);
  Value result = copy->getResult(0);
  result.setType(tensorType(shape, getElementTypeOrSelf(result)));
  return result;
}

Value quantization::withRank(ImplicitLocOpBuilder &b, Value tensor,
                             size_t rank) {
  Shape shape = shapeOf(tensor);
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return createReshape(b, tensor, shape);
}

std::optional<float> quantization::ordinaryScale(Value scale) {
  auto known = dyn_cast_if_present<FloatAttr>(uniformValue(scale));
  if (!known)
    return std::nullopt;
  // Far enough from both ends for a reciprocal, and for 16-bit multiples.
  auto value = static_cast<float>(known.getValueAsDouble());
  return value > 0x1p-100F && value < 0x1p100F ? std::optional(value)
                                               : std::nullopt;
}

bool quantization::isIntegerProduct(Operation *op) {
  return isa_and_present<MatmulOp, ConvOp>(op) &&
         getElementTypeOrSelf(op->getResult(0)).isInteger(32) &&
         getElementTypeOrSelf(op->getOperand(0)).isInteger(8);
}

void quantization::eraseDeadOps(func::FuncOp function) {
  SmallVector<Operation *> ops = graphOps(function);
  for (Operation *op : llvm::reverse(ops))
    if (isOpTriviallyDead(op) || (isa<GatherOp>(op) && op->use_empty()))
      op->erase();
}

void quantization::rewriteOps(
    func::FuncOp function,
    function_ref<Value(ImplicitLocOpBuilder &, Operation *)> rewrite) {
  bool changed = false;
  for (Operation *op : graphOps(function)) {
    if (op->getNumResults() != 1)
      continue;
    ImplicitLocOpBuilder b(op->getLoc(), op);
    if (Value replacement = rewrite(b, op)) {
      op->getResult(0).replaceAllUsesWith(replacement);
      changed = true;
    }
  }
  if (changed)
    eraseDeadOps(function);
}

void addQuantizationPasses(OpPassManager &pm) {
  OpPassManager &function = pm.nest<func::FuncOp>();
  // A product must see the conversions that reshapes and transposes hide.
  function.addPass(createMoveConversionsPass());
  function.addPass(createFormIntegerProductsPass());
  function.addPass(createMergeIntegerMatmulsPass());
  // Last, since no conversion can be found afterwards.
  function.addPass(createInlineDequantizePass());
}

} // namespace ingot
