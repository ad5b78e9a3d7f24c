// Computes a function's extents once, at its top, from the symbols' values.
//
//   scf.for {                              %s = ingot_rt_symbols(%context)
//     %n = ingot.dim <2 * seq>      ->     %n = 2 * %s[0]
//                                          scf.for {
//
// The entry binds late symbols as it goes, so there it reads them in place.

#include "DimEvaluator.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/LLVM/Passes.h"
#include "ingot/LLVM/RuntimeCalls.h"
#include "ingot/Support/LateSymbols.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace ingot {
#define GEN_PASS_DEF_LOWERDIMSPASS
#include "ingot/LLVM/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

static LogicalResult lowerDims(func::FuncOp function, RuntimeCalls &runtime) {
  SmallVector<DimOp> dims;
  function.walk([&](DimOp op) { dims.push_back(op); });
  if (dims.empty())
    return success();
  Value context = contextOf(dims.front());
  if (!context)
    return failure();

  auto b =
      ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &function.front());
  LLVM::LLVMFuncOp symbols = runtime.declare(
      "ingot_rt_symbols", runtime.pointerType(), context.getType());
  auto module = function->getParentOfType<ModuleOp>();
  Value values = LLVM::CallOp::create(b, symbols, context).getResult();
  DimEvaluator evaluator(b, module, values, DimEvaluator::Overflow::Ignore);
  DenseMap<Value, Value> indices;
  for (DimOp op : dims) {
    if (function.getName() == kEntrySymbol && isLate(op.getValue())) {
      ImplicitLocOpBuilder here(op.getLoc(), op);
      DimEvaluator fresh(here, module, values, DimEvaluator::Overflow::Ignore);
      op.replaceAllUsesWith(
          arith::IndexCastOp::create(here, op.getType(),
                                     fresh.evaluate(op.getValue()))
              .getResult());
      if (failed(fresh.finish()))
        return failure();
      continue;
    }
    Value value = evaluator.evaluate(op.getValue());
    Value &index = indices[value];
    if (!index)
      index = arith::IndexCastOp::create(b, b.getIndexType(), value);
    op.replaceAllUsesWith(index);
  }
  // Only now, since the builder may stand at one of them.
  for (DimOp op : dims)
    op.erase();
  return evaluator.finish();
}

namespace {
struct LowerDims : ingot::impl::LowerDimsPassBase<LowerDims> {
  void runOnOperation() override {
    RuntimeCalls runtime(getOperation());
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (failed(lowerDims(function, runtime)))
        return signalPassFailure();
  }
};
} // namespace
