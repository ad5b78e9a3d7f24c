// Lets the caller pass and receive images with their channels last.
//
//   main(x: NCHW) = f(x)   ->   main(x: NHWC) = toNhwc(f(toNchw(x)))

#include "Orders.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Ingot/Transforms/Layout/Passes.h"
#include "ingot/Support/Notes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/FormatVariadic.h"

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

static TransposeOp transposeAtEdge(OpBuilder &builder, Value image,
                                   ArrayRef<int64_t> permutation, int64_t id) {
  Location loc = withTransposeNote(
      image.getLoc(), image.getType(), permutation,
      {{"option", "With --io-layout nhwc, the caller's images have their "
                  "channels last, and the model's do not."}},
      id);
  return TransposeOp::create(builder, loc, image, permutation);
}

/// Has the constraints' messages count the axes of `input` as the caller will.
static void renumberAxes(ModuleOp module, StringRef input, ArrayRef<Dim> shape,
                         ArrayRef<int64_t> order) {
  auto constraints = module->getAttrOfType<ArrayAttr>(kConstraintsAttr);
  if (!constraints)
    return;
  Builder b(module);
  SmallVector<Attribute> restated;
  for (NamedAttrList fields : constraints.getAsRange<DictionaryAttr>()) {
    std::string message = cast<StringAttr>(fields.get("message")).str();
    for (auto [to, from] : llvm::enumerate(order)) {
      auto phrase = [&](size_t axis) -> std::string {
        return llvm::formatv("input '{0}': axis {1} ({2})", input, axis,
                             shape[from].symbolName().value_or(""));
      };
      if (size_t at = message.find(phrase(from)); at != std::string::npos)
        message.replace(at, phrase(from).size(), phrase(to));
    }
    fields.set("message", b.getStringAttr(message));
    restated.push_back(fields.getDictionary(b.getContext()));
  }
  module->setAttr(kConstraintsAttr, b.getArrayAttr(restated));
}

namespace {

struct ChannelsLastIoPass
    : ingot::impl::ChannelsLastIoPassBase<ChannelsLastIoPass> {
  void runOnOperation() override {
    auto function = getOperation().lookupSymbol<func::FuncOp>(kEntryName);
    if (!function || function.isExternal())
      return;
    const AxisOrder toNhwc = {0, 2, 3, 1};
    auto builder = OpBuilder::atBlockBegin(&function.front());
    for (BlockArgument input : function.getArguments()) {
      if (!isImage(input))
        continue;
      if (auto name = function.getArgAttrOfType<StringAttr>(
              input.getArgNumber(), kNameAttr))
        renumberAxes(getOperation(), name, shapeOf(input), toNhwc);
      input.setType(layout::permuteType(input.getType(), toNhwc));
      auto image =
          transposeAtEdge(builder, input, invertPermutationVector(toNhwc),
                          input.getArgNumber());
      input.replaceAllUsesExcept(image, image);
    }

    TypeRange results = function.getResultTypes();
    for (auto exit : function.getOps<func::ReturnOp>()) {
      builder.setInsertionPoint(exit);
      for (OpOperand &output : exit->getOpOperands())
        if (isImage(output.get()))
          output.set(transposeAtEdge(builder, output.get(), toNhwc,
                                     output.getOperandNumber()));
      results = exit.getOperandTypes();
    }
    function.setType(
        builder.getFunctionType(function.front().getArgumentTypes(), results));
  }
};

} // namespace
