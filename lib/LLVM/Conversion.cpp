#include "ingot/LLVM/Conversion.h"

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Routine.h"
#include "ingot/LLVM/Passes.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"

using namespace mlir;
using namespace ingot;

namespace {

struct ViewLowering : ConvertOpToLLVMPattern<ViewOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(ViewOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!LLVMTypeConverter::canConvertToBarePtr(op.getType()))
      return failure();
    Location loc = op.getLoc();
    Value start = MemRefDescriptor(adaptor.getSource())
                      .bufferPtr(rewriter, loc, *getTypeConverter(),
                                 op.getSource().getType());
    Value address =
        LLVM::GEPOp::create(rewriter, loc, start.getType(),
                            rewriter.getI8Type(), start, adaptor.getOffset());
    rewriter.replaceOp(
        op, Value(MemRefDescriptor::fromStaticShape(
                rewriter, loc, *getTypeConverter(), op.getType(), address)));
    return success();
  }
};

} // namespace

void ingot::populateKernelPatterns(const LLVMTypeConverter &converter,
                                   RewritePatternSet &patterns) {
  patterns.add<ViewLowering>(converter);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
  vector::populateVectorBroadcastLoweringPatterns(patterns);
  vector::populateVectorInsertExtractStridedSliceTransforms(patterns);
  vector::populateVectorStepLoweringPatterns(patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns,
                                         /*reassociateFPReductions=*/true);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
}

LogicalResult ingot::checkNothingAllocates(Operation *root) {
  return failure(root->walk([](Operation *op) -> WalkResult {
                       if (!isa<memref::AllocOp, memref::CopyOp>(op))
                         return success();
                       return emitError(op->getLoc())
                              << "'" << op->getName()
                              << "' cannot run in an artifact";
                     })
                     .wasInterrupted());
}

void ingot::reconcileCasts(Operation *root) {
  SmallVector<UnrealizedConversionCastOp> casts;
  root->walk([&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
  reconcileUnrealizedCasts(casts);
}

void ingot::markKernel(LLVM::LLVMFuncOp function) {
  if (function->hasAttr(kFallbackAttr))
    function.setPassthroughAttr(
        Builder(function.getContext()).getStrArrayAttr(kFallbackFunctionAttr));
  if (function->hasAttr(kVectorizeAttr))
    function.setPassthroughAttr(
        Builder(function.getContext()).getStrArrayAttr(kVectorizeAttr));
  // A prefetch may look past the end.
  function.walk([](LLVM::GEPOp address) {
    if (llvm::none_of(address->getUsers(), llvm::IsaPred<LLVM::Prefetch>))
      address.setNoWrapFlags(LLVM::GEPNoWrapFlags::inbounds);
  });
}
