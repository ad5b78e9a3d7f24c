// Ops whose result is a function of the elements at the same position.

#include "Families.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace ingot;

static Value lowerMap(MapOp op, StageBuilder &stages) {
  Shape shape = shapeOf(op);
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

static Value lowerIota(IotaOp op, StageBuilder &stages) {
  Type element = op.getType().getElementType();
  return stages.compute("iota", element, loopsOver(shapeOf(op)), {},
                        [&](ImplicitLocOpBuilder &b, ValueRange) {
                          return arith::IndexCastOp::create(
                              b, element,
                              stages.evaluate(b, stages.loop(op.getAxis())));
                        });
}

static Value lowerDraw(DrawOp op, StageBuilder &stages) {
  return stages.compute("draw", stages.getI64Type(), {}, {},
                        [&](ImplicitLocOpBuilder &b, ValueRange) {
                          return DrawOp::create(b, b.getI64Type(),
                                                op.getRepeatable());
                        });
}

void ingot::attachElementwiseLowerings(MLIRContext &context) {
  attachLowering<lowerDraw>(context);
  attachLowering<lowerMap>(context);
  attachLowering<lowerBroadcast>(context);
  attachLowering<lowerIota>(context);
}
