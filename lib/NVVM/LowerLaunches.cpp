// Has the runtime enqueue each launch. It knows a function by its position in
// the `gpu.module`, and takes the address of each parameter, as the driver
// does.
//
//   gpu.launch_func @second blocks in (%n, 1, 1) args(%x, %m)
//
//   ->   ingot_rt_launch(%context, 1, %n, {&%x, &%m})

#include "ingot/LLVM/RuntimeCalls.h"
#include "ingot/NVVM/Passes.h"

namespace ingot {
#define GEN_PASS_DEF_LOWERLAUNCHESPASS
#include "ingot/NVVM/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

static LogicalResult lowerLaunch(gpu::LaunchFuncOp launch, int64_t number,
                                 RuntimeCalls &runtime) {
  Value context = contextOf(launch);
  if (!context)
    return failure();
  ImplicitLocOpBuilder b(launch.getLoc(), launch);
  Type pointer = runtime.pointerType();
  auto allocate = [&](Type type, int64_t count) -> Value {
    auto top = ImplicitLocOpBuilder::atBlockBegin(b.getLoc(),
                                                  context.getParentBlock());
    return LLVM::AllocaOp::create(
        top, pointer, type,
        LLVM::ConstantOp::create(top, top.getI64Type(), count));
  };
  Value parameters = allocate(pointer, launch.getNumKernelOperands());
  for (auto [position, operand] : llvm::enumerate(launch.getKernelOperands())) {
    Value plain = runtime.toPlain(b, operand);
    Value slot = allocate(plain.getType(), 1);
    LLVM::StoreOp::create(b, plain, slot);
    LLVM::StoreOp::create(
        b, slot,
        LLVM::GEPOp::create(
            b, pointer, pointer, parameters,
            ArrayRef<LLVM::GEPArg>{static_cast<int32_t>(position)}));
  }
  runtime.call(b, "ingot_rt_launch",
               {context, LLVM::ConstantOp::create(b, b.getI64Type(), number),
                runtime.toPlain(b, launch.getGridSizeX()), parameters});
  launch.erase();
  return success();
}

namespace {
struct LowerLaunches : ingot::impl::LowerLaunchesPassBase<LowerLaunches> {
  void runOnOperation() override {
    RuntimeCalls runtime(getOperation());
    auto device = runtime.symbols().lookup<gpu::GPUModuleOp>(kDeviceModuleName);
    if (!device)
      return;
    DenseMap<StringAttr, int64_t> numbers;
    for (auto function : device.getOps<gpu::GPUFuncOp>())
      numbers.try_emplace(function.getNameAttr(), numbers.size());
    getOperation().walk([&](gpu::LaunchFuncOp launch) {
      if (failed(lowerLaunch(launch, numbers.lookup(launch.getKernelName()),
                             runtime)))
        signalPassFailure();
    });
  }
};
} // namespace
