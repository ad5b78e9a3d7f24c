// Gives the products of a model that is f16 or bf16 itself the form that suits
// a CPU. An activation is then widened once, by its producer or as its block is
// copied, and not in the innermost loop. The weights stay narrow.
//
//   matmul(x, W) : f16   ->   cast(matmul(cast(x), W) {accumulator = f32})
//
// Such a sum runs in f32 anyway, so no result changes.

#include "Weights.h"
#include "ingot/Dialect/Ingot/IR/MixedTypes.h"
#include "ingot/Dialect/Ingot/Transforms/Precision/Passes.h"
#include "ingot/Dispatch/KernelRegistry.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_WIDENACTIVATIONSPASS
#include "ingot/Dialect/Ingot/Transforms/Precision/Passes.h.inc"

static bool isNarrow(Type type) {
  return isa<Float16Type, BFloat16Type>(getElementTypeOrSelf(type));
}

static void widen(Operation *op, const AutocastEntry &entry,
                  DenseMap<Value, Value> &casts) {
  OpBuilder builder(op);
  Type wide = builder.getF32Type();
  for (OpOperand &operand : op->getOpOperands()) {
    if (!precision::weightsIn(operand.get()).empty())
      continue;
    Value &cast = casts[operand.get()];
    if (!cast) {
      builder.setInsertionPointAfterValue(operand.get());
      cast = createCast(builder, builder.getUnknownLoc(), operand.get(), wide);
    }
    operand.set(cast);
  }

  Value result = op->getResult(0);
  auto type = cast<RankedTensorType>(result.getType());
  result.setType(RankedTensorType::Builder(type).setElementType(wide));
  if (entry.adapt)
    entry.adapt(op);
  builder.setInsertionPointAfter(op);
  Value rounded =
      createCast(builder, op->getLoc(), result, type.getElementType());
  result.replaceAllUsesExcept(rounded, rounded.getDefiningOp());
}

namespace {

struct WidenActivationsPass
    : impl::WidenActivationsPassBase<WidenActivationsPass> {
  void runOnOperation() override {
    if (Target::of(getOperation()).gpu)
      return;
    DenseMap<Value, Value> casts;
    for (Operation &op : getOperation().getBody().getOps()) {
      if (op.getNumResults() != 1 || !isNarrow(op.getResult(0).getType()) ||
          !llvm::all_of(op.getOperandTypes(), isNarrow))
        continue;
      const AutocastEntry &entry = KernelRegistry::global().autocastOf(&op);
      if (entry.policy == AutocastPolicy::Narrow)
        widen(&op, entry, casts);
    }
  }
};

} // namespace
} // namespace ingot
