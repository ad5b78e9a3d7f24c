#include "ConstantValues.h"

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Quantized.h"

using namespace mlir;

namespace ingot {

/// Winograd's weights grow fourfold, and must be stored.
static constexpr int64_t kMaximumGrowth = 8;
/// A constant of up to this many elements is always worth storing.
static constexpr int64_t kNegligibleElements = 1 << 16;

static int64_t elementCount(Value value) {
  return cast<ShapedType>(value.getType()).getNumElements();
}

SmallVector<Operation *> graphOps(func::FuncOp function) {
  SmallVector<Operation *> ops;
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    ops.push_back(op);
    return op->hasTrait<OpTrait::IsIsolatedFromAbove>() ? WalkResult::skip()
                                                        : WalkResult::advance();
  });
  return ops;
}

/// Whether `op` has a dynamic start or the like, or holds an `ingot.dim`.
static bool readsSymbols(Operation *op) {
  auto visit = [](Operation *nested) {
    for (NamedAttribute attribute : nested->getAttrDictionary())
      if (auto dims = dyn_cast<DimsAttr>(attribute.getValue());
          dims && !isStatic(dims.getDims()))
        return WalkResult::interrupt();
    return WalkResult::advance();
  };
  return op->walk(visit).wasInterrupted();
}

static bool dequantizesWeights(Operation *op) {
  return conversionOf(op) == Conversion::Dequantize && expands(op) &&
         isLargeMatrix(cast<ShapedType>(op->getResult(0).getType()));
}

bool ConstantValues::visit(Operation *op) {
  auto isStaticTensor = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.hasStaticShape();
  };
  if (!isa_and_present<IngotDialect>(op->getDialect()) || isa<KernelOp>(op) ||
      op->getNumResults() == 0 || !isMemoryEffectFree(op) ||
      !llvm::all_of(op->getResultTypes(), isStaticTensor))
    return false;

  int64_t total = 0;
  for (Value operand : op->getOperands()) {
    if (!contains(operand))
      return false;
    total += sources.lookup(operand);
  }
  if (readsSymbols(op) || dequantizesWeights(op))
    return false;
  for (Value result : op->getResults())
    sources[result] = isa<ConstantOp>(op)
                          ? elementCount(result)
                          : std::min(total, elementCount(result));
  return true;
}

bool ConstantValues::blowsUp(Value value) const {
  return elementCount(value) >
         std::max(kNegligibleElements, kMaximumGrowth * sources.lookup(value));
}

} // namespace ingot
