// Converts everything to the LLVM dialect, and tells LLVM what it could not
// find out: that buffers do not overlap, and that no access leaves its buffer.
//
//   func @f(%x: memref<8xf32>)   ->   llvm.func @f(%x: !llvm.ptr
//   {llvm.noalias})

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/LLVM/Passes.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Conversion/LLVMCommon/VectorPattern.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"

namespace ingot {
#define GEN_PASS_DEF_CONVERTTOLLVMPASS
#include "ingot/LLVM/Passes.h.inc"
} // namespace ingot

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

static void populateMathPatterns(const LLVMTypeConverter &converter,
                                 RewritePatternSet &patterns) {
  // Upstream would compute exp(x) - 1, which loses what expm1 is for.
  populateMathToLLVMConversionPatterns(converter, patterns,
                                       /*approximateLog1p=*/false, 2);
  OperationName expm1(math::ExpM1Op::getOperationName(), patterns.getContext());
  llvm::erase_if(patterns.getNativePatterns(), [&](const auto &pattern) {
    return pattern->getRootKind() == expm1;
  });
  // What LLVM has no intrinsic for.
  populateMathToLibmConversionPatterns(patterns, 1);
  // Where the target lacks the instruction, `llvm.fma` would call libm.
  patterns.add<VectorConvertToLLVMPattern<math::FmaOp, LLVM::FMulAddOp>>(
      converter, 3);
}

static LogicalResult convert(ModuleOp module) {
  MLIRContext *context = module.getContext();
  LowerToLLVMOptions options(context);
  options.useBarePtrCallConv = true;
  LLVMTypeConverter converter(context, options);

  RewritePatternSet patterns(context);
  patterns.add<ViewLowering>(converter);
  populateMathPatterns(converter, patterns);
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
  populateFuncToLLVMConversionPatterns(converter, patterns);

  LLVMConversionTarget target(*context);
  target.addLegalOp<ModuleOp>();
  if (failed(applyFullConversion(module, target, std::move(patterns))))
    return failure();
  SmallVector<UnrealizedConversionCastOp> casts;
  module.walk([&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
  reconcileUnrealizedCasts(casts);
  return success();
}

/// Upstream would lower these to `malloc` and to `memrefCopy`.
static LogicalResult checkNothingAllocates(ModuleOp module) {
  return failure(module
                     .walk([](Operation *op) -> WalkResult {
                       if (!isa<memref::AllocOp, memref::CopyOp>(op))
                         return success();
                       return emitError(op->getLoc())
                              << "'" << op->getName()
                              << "' cannot run in an artifact";
                     })
                     .wasInterrupted());
}

/// Replaces the dialect's attributes too, which translation would warn about.
static void markBuffers(func::FuncOp function) {
  Builder b(function.getContext());
  DictionaryAttr noalias = b.getDictionaryAttr(
      {{LLVM::LLVMDialect::getNoAliasAttrName(), b.getUnitAttr()}});
  function.setAllArgAttrs(
      llvm::map_to_vector(function.getArgumentTypes(), [&](Type type) {
        return isa<MemRefType>(type) ? noalias : b.getDictionaryAttr({});
      }));
}

static void markFunction(LLVM::LLVMFuncOp function) {
  if (function.isExternal())
    return;
  if (function.getName() != kEntrySymbol && function.getName() != kPlanSymbol) {
    function.setLinkage(LLVM::Linkage::Internal);
    function.setNoInline(true);
  }
  if (function->hasAttr(kFallbackAttr))
    function.setPassthroughAttr(
        Builder(function.getContext()).getStrArrayAttr(kFallbackFunctionAttr));
  // A prefetch may look past the end.
  function.walk([](LLVM::GEPOp address) {
    if (llvm::none_of(address->getUsers(), llvm::IsaPred<LLVM::Prefetch>))
      address.setNoWrapFlags(LLVM::GEPNoWrapFlags::inbounds);
  });
}

namespace {
struct ConvertToLLVM : ingot::impl::ConvertToLLVMPassBase<ConvertToLLVM> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    llvm::for_each(module.getOps<func::FuncOp>(), markBuffers);
    if (failed(checkNothingAllocates(module)) || failed(convert(module)))
      return signalPassFailure();
    llvm::for_each(module.getOps<LLVM::LLVMFuncOp>(), markFunction);
  }
};
} // namespace
