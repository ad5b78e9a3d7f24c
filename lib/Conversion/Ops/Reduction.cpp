// Ops that combine the elements of one input. A reduction loop is named after
// the axis that it walks: `kh` for a window on `h`, and `rh` for all of `h`.

#include "Families.h"

#include "ingot/Dialect/Ingot/IR/Combiner.h"

using namespace mlir;
using namespace ingot;

static Value element(ImplicitLocOpBuilder &, ValueRange elements) {
  return elements[0];
}

static Value lowerReduce(ReduceOp op, StageBuilder &stages) {
  SmallVector<StageLoop> parallel = loopsOver(shapeOf(op)), reduction;
  StageAccess input{op.getInput(), stages.loops(parallel.size())};
  for (int64_t axis : op.getAxes()) {
    input.indices[axis] = stages.loop(parallel.size() + reduction.size());
    reduction.push_back(
        {"r" + parallel[axis].name, shapeOf(input.tensor)[axis]});
  }
  return stages.reduce("reduce", op.getType().getElementType(),
                       op.getCombiner(), parallel, reduction, input, element);
}

static Value lowerPool(PoolOp op, StageBuilder &stages) {
  Type elementType = op.getType().getElementType();
  SmallVector<StageLoop> parallel = loopsOver(shapeOf(op)), reduction;
  StageAccess input;
  input.tensor = stages.pad("pad", op.getInput(), op.getLow(), op.getHigh(),
                            identityOf(op.getCombiner(), elementType));
  for (auto [axis, window] : llvm::enumerate(op.getWindow())) {
    AffineExpr index = stages.loop(axis) * op.getStrides()[axis];
    if (window > 1) {
      index = index + stages.loop(parallel.size() + reduction.size()) *
                          op.getDilations()[axis];
      reduction.push_back({"k" + parallel[axis].name, window});
    }
    input.indices.push_back(index);
  }
  return stages.reduce("pool", elementType, op.getCombiner(), parallel,
                       reduction, input, element);
}

void ingot::attachReductionLowerings(MLIRContext &context) {
  attachLowering<lowerReduce>(context);
  attachLowering<lowerPool>(context);
}
