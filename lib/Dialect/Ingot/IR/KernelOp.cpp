#include "Inference.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"

using namespace mlir;

namespace ingot {

/// Whether a loop nest of `shape` can write `value`, perhaps transposed.
static bool isWrittenByLoops(Value value, const Shape &shape) {
  while (shapeOf(value) != shape) {
    auto transpose = value.getDefiningOp<TransposeOp>();
    if (!transpose)
      return false;
    value = transpose.getInput();
  }
  return true;
}

static bool shareLoops(ValueRange values) {
  Value first = values.front();
  while (true) {
    Shape shape = shapeOf(first);
    if (llvm::all_of(values,
                     [&](Value v) { return isWrittenByLoops(v, shape); }))
      return true;
    auto transpose = first.getDefiningOp<TransposeOp>();
    if (!transpose)
      return false;
    first = transpose.getInput();
  }
}

LogicalResult KernelOp::verifyRegions() {
  Block &body = getBody().front();
  if (!llvm::equal(body.getArgumentTypes(), getInputs().getTypes()))
    return emitOpError() << "expected body arguments (" << getOperandTypes()
                         << "), but got (" << body.getArgumentTypes() << ")";
  auto yield = dyn_cast<YieldOp>(body.back());
  if (!yield)
    return emitOpError("expected the body to end in 'ingot.yield'");
  if (!llvm::equal(yield.getOperandTypes(), getResultTypes()))
    return emitOpError() << "expected the body to yield (" << getResultTypes()
                         << "), but got (" << yield.getOperandTypes() << ")";
  if (auto routines = body.getOps<RoutineOp>(); !routines.empty()) {
    if (!llvm::hasSingleElement(body.without_terminator()) ||
        !llvm::equal((*routines.begin()).getResults(), yield.getValues()))
      return emitOpError("expected a routine to be alone, and its results to "
                         "be yielded in order");
    return success();
  }
  if (getNumResults() > 1 && !shareLoops(yield.getValues()))
    return emitOpError() << "expected results of one shape, apart from final "
                            "transposes, but got ("
                         << getResultTypes() << ")";
  return success();
}

} // namespace ingot
