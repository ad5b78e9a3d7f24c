// Ops whose result is a function of the elements at the same position.

#include "Families.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace ingot;

static Value lowerMap(MapOp op, StageBuilder &stages) {
  ArrayRef<int64_t> shape = shapeOf(op);
  SmallVector<StageAccess> inputs;
  for (Value input : op.getInputs())
    inputs.push_back({input, broadcastIndices(stages, shapeOf(input), shape)});
  Block &body = op.getBody().front();
  return stages.compute(
      "map", op.getType().getElementType(), loopsOver(shape), inputs,
      [&](ImplicitLocOpBuilder &b, ValueRange elements) {
        IRMapping mapping;
        mapping.map(body.getArguments(), elements);
        for (Operation &scalar : body.without_terminator())
          b.clone(scalar, mapping);
        return mapping.lookup(body.getTerminator()->getOperand(0));
      });
}

static Value lowerBroadcast(BroadcastOp op, StageBuilder &stages) {
  Value input = op.getInput();
  return stages.copy(
      "broadcast", loopsOver(shapeOf(op)),
      {input, broadcastIndices(stages, shapeOf(input), shapeOf(op))});
}

void ingot::attachElementwiseLowerings(MLIRContext &context) {
  attachLowering<lowerMap>(context);
  attachLowering<lowerBroadcast>(context);
}
