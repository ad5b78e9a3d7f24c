// Ends the entry's block after each branch or loop. Upstream lowers those from
// first to last, and for each one moves the whole rest of its block.
//
//   scf.if { ... }               scf.if { ... }
//   call @f               ->     cf.br ^next
//                              ^next:
//                                call @f

#include "ShortenBlocks.h"

#include "ingot/LLVM/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace ingot;

namespace {
struct ShortenBlocks : PassWrapper<ShortenBlocks, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ShortenBlocks)

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<cf::ControlFlowDialect>();
  }

  void runOnOperation() override {
    if (getOperation().getName() != kEntrySymbol)
      return;
    SmallVector<Operation *> ends;
    for (Operation &op : getOperation().getOps())
      if (op.getNumRegions() != 0)
        ends.push_back(&op);
    for (Operation *op : llvm::reverse(ends)) {
      Block *rest = op->getBlock()->splitBlock(op->getNextNode());
      auto b = OpBuilder::atBlockEnd(op->getBlock());
      cf::BranchOp::create(b, op->getLoc(), rest);
    }
  }
};
} // namespace

std::unique_ptr<Pass> ingot::createShortenBlocksPass() {
  return std::make_unique<ShortenBlocks>();
}
