// A failed assertion must not end the user's process. The runtime notes the
// message, the run goes on to its end, and then it returns an error.
//
//   cf.assert %ok, "why"   ->   scf.if !%ok { ingot_rt_fail(%context, "why") }

#include "ingot/LLVM/Passes.h"
#include "ingot/LLVM/RuntimeCalls.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace ingot {
#define GEN_PASS_DEF_LOWERASSERTSPASS
#include "ingot/LLVM/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

namespace {
struct LowerAsserts : ingot::impl::LowerAssertsPassBase<LowerAsserts> {
  void runOnOperation() override {
    RuntimeCalls runtime(getOperation());
    SmallVector<cf::AssertOp> asserts;
    getOperation().walk([&](cf::AssertOp op) { asserts.push_back(op); });
    DenseMap<StringAttr, LLVM::GlobalOp> messages;
    for (cf::AssertOp op : asserts) {
      Value context = contextOf(op);
      if (!context)
        return signalPassFailure();
      LLVM::GlobalOp &message = messages[op.getMsgAttr()];
      if (!message)
        message = runtime.defineText(
            op.getLoc(), "message_" + std::to_string(messages.size() - 1),
            op.getMsg());

      ImplicitLocOpBuilder b(op.getLoc(), op);
      auto check = scf::IfOp::create(b, op.getArg(), /*withElseRegion=*/true);
      b.setInsertionPointToStart(check.elseBlock());
      runtime
          .call(b, "ingot_rt_fail",
                {context, LLVM::AddressOfOp::create(b, message)})
          .setPassthroughAttr(b.getStrArrayAttr({"cold"}));
      op.erase();
    }
  }
};
} // namespace
