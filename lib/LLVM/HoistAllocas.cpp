// Moves stack buffers to the start of their function. Only there does LLVM turn
// them into registers, and in a loop each iteration would grow the stack.
//
//   scf.for { %t = memref.alloca }   ->   %t = memref.alloca; scf.for { }

#include "ingot/LLVM/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace ingot {
#define GEN_PASS_DEF_HOISTALLOCASPASS
#include "ingot/LLVM/Passes.h.inc"
} // namespace ingot

using namespace mlir;

namespace {
struct HoistAllocas : ingot::impl::HoistAllocasPassBase<HoistAllocas> {
  void runOnOperation() override {
    SmallVector<memref::AllocaOp> allocas;
    getOperation().walk([&](memref::AllocaOp alloca) {
      // Threads must not come to share one.
      if (alloca->getNumOperands() == 0 &&
          !alloca->getParentOfType<scf::ParallelOp>())
        allocas.push_back(alloca);
    });
    for (memref::AllocaOp alloca : llvm::reverse(allocas))
      alloca->moveBefore(&getOperation().front().front());
  }
};
} // namespace
