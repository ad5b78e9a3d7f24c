// Leaves the entry after each call that finds the run failed. `scf` has no way
// out of a region, so this comes once there are branches.

#include "ingot/LLVM/Passes.h"
#include "ingot/LLVM/RuntimeCalls.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

namespace ingot {
#define GEN_PASS_DEF_RETURNONFAILUREPASS
#include "ingot/LLVM/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

namespace {

struct ReturnOnFailure : ingot::impl::ReturnOnFailurePassBase<ReturnOnFailure> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    SmallVector<LLVM::CallOp> stops;
    for (auto call : function.getOps<LLVM::CallOp>())
      if (call.getCallee() == kMustStop)
        stops.push_back(call);
    if (stops.empty())
      return;
    Block *exit = &function.getBody().emplaceBlock();
    auto b = ImplicitLocOpBuilder::atBlockEnd(function.getLoc(), exit);
    func::ReturnOp::create(b);
    for (LLVM::CallOp stop : llvm::reverse(stops)) {
      Block *rest = stop->getBlock()->splitBlock(stop->getNextNode());
      b.setInsertionPointAfter(stop);
      cf::CondBranchOp::create(
          b, arith::TruncIOp::create(b, b.getI1Type(), stop.getResult()), exit,
          rest);
    }
  }
};

} // namespace
