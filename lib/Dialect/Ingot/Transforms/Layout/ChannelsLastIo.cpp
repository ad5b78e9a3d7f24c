// Lets the caller pass and receive images with their channels last.
//
//   main(x: NCHW) = f(x)   ->   main(x: NHWC) = toNhwc(f(toNchw(x)))

#include "Orders.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/Transforms/Layout/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot {
#define GEN_PASS_DEF_CHANNELSLASTIOPASS
#include "ingot/Dialect/Ingot/Transforms/Layout/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

static bool isImage(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && type.getRank() == 4;
}

namespace {

struct ChannelsLastIoPass
    : ingot::impl::ChannelsLastIoPassBase<ChannelsLastIoPass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (function.getName() != kEntryName || function.isExternal())
      return;
    const AxisOrder toNhwc = {0, 2, 3, 1};
    auto builder = OpBuilder::atBlockBegin(&function.front());
    for (BlockArgument input : function.getArguments()) {
      if (!isImage(input))
        continue;
      input.setType(layout::permuteType(input.getType(), toNhwc));
      auto image = TransposeOp::create(builder, input.getLoc(), input,
                                       invertPermutationVector(toNhwc));
      input.replaceAllUsesExcept(image, image);
    }

    TypeRange results = function.getResultTypes();
    for (auto exit : function.getOps<func::ReturnOp>()) {
      builder.setInsertionPoint(exit);
      for (OpOperand &output : exit->getOpOperands())
        if (isImage(output.get()))
          output.set(TransposeOp::create(builder, output.get().getLoc(),
                                         output.get(), toNhwc));
      results = exit.getOperandTypes();
    }
    function.setType(
        builder.getFunctionType(function.front().getArgumentTypes(), results));
  }
};

} // namespace
