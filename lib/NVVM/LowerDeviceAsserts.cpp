// A GPU's thread cannot call the runtime. It stores the number of its message
// in a word that the runtime reads after the run, and carries on.
//
//   gpu.launch {                     %status = ingot_rt_device_status(%context)
//     cf.assert %ok, "why"     ->    gpu.launch {
//                                      scf.if !%ok { store 1, %status }

#include "ingot/LLVM/RuntimeCalls.h"
#include "ingot/NVVM/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace ingot {
#define GEN_PASS_DEF_LOWERDEVICEASSERTSPASS
#include "ingot/NVVM/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

static LogicalResult lowerAsserts(gpu::LaunchOp launch, RuntimeCalls &runtime,
                                  SmallVectorImpl<Attribute> &messages) {
  SmallVector<cf::AssertOp> asserts;
  launch.walk([&](cf::AssertOp op) { asserts.push_back(op); });
  if (asserts.empty())
    return success();
  Value context = contextOf(launch);
  if (!context)
    return failure();
  ImplicitLocOpBuilder b(launch.getLoc(), launch);
  LLVM::LLVMFuncOp findStatus = runtime.declare(
      "ingot_rt_device_status", runtime.pointerType(), context.getType());
  Value status = LLVM::CallOp::create(b, findStatus, context).getResult();

  for (cf::AssertOp op : asserts) {
    int64_t position = llvm::find(messages, op.getMsgAttr()) - messages.begin();
    if (position == std::ssize(messages))
      messages.push_back(op.getMsgAttr());
    b.setInsertionPoint(op);
    auto check = scf::IfOp::create(b, op.getArg(), /*withElseRegion=*/true);
    b.setInsertionPointToStart(check.elseBlock());
    LLVM::StoreOp::create(
        b, LLVM::ConstantOp::create(b, b.getI32Type(), position + 1), status);
    op.erase();
  }
  return success();
}

namespace {
struct LowerDeviceAsserts
    : ingot::impl::LowerDeviceAssertsPassBase<LowerDeviceAsserts> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    RuntimeCalls runtime(module);
    SmallVector<Attribute> messages;
    module.walk([&](gpu::LaunchOp launch) {
      if (failed(lowerAsserts(launch, runtime, messages)))
        signalPassFailure();
    });
    if (!messages.empty())
      module->setAttr(kFailuresAttr, ArrayAttr::get(&getContext(), messages));
  }
};
} // namespace
