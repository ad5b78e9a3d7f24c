// The runtime makes a kernel's draws, on the host, before the kernel's work. A
// launch or a task then takes the number as it does any value from outside.
//
//   gpu.launch {                   %n = ingot_rt_count_draw(%context)
//     %n = ingot.draw repeatable   gpu.launch {
//     use %n                  ->     use %n

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/LLVM/Passes.h"
#include "ingot/LLVM/RuntimeCalls.h"

namespace ingot {
#define GEN_PASS_DEF_LOWERDRAWSPASS
#include "ingot/LLVM/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

namespace {
struct LowerDraws : ingot::impl::LowerDrawsPassBase<LowerDraws> {
  void runOnOperation() override {
    RuntimeCalls runtime(getOperation());
    SmallVector<DrawOp> draws;
    getOperation().walk([&](DrawOp op) { draws.push_back(op); });
    for (DrawOp op : draws) {
      Value context = contextOf(op);
      if (!context)
        return signalPassFailure();
      Block &body = op->getParentOfType<func::FuncOp>().front();
      ImplicitLocOpBuilder b(op.getLoc(), body.findAncestorOpInBlock(*op));
      LLVM::LLVMFuncOp draw = runtime.declare(
          op.getRepeatable() ? "ingot_rt_count_draw" : "ingot_rt_random_draw",
          b.getI64Type(), context.getType());
      op.replaceAllUsesWith(LLVM::CallOp::create(b, draw, context).getResult());
      op.erase();
    }
  }
};
} // namespace
