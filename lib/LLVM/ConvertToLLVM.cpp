// Converts everything to the LLVM dialect, and tells LLVM what it could not
// find out: that buffers do not overlap, and that no access leaves its buffer.
//
//   func @f(%x: memref<8xf32>)
//
//   ->   llvm.func @f(%x: !llvm.ptr {llvm.noalias})

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/LLVM/Conversion.h"
#include "ingot/LLVM/Passes.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/VectorPattern.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace ingot {
#define GEN_PASS_DEF_CONVERTTOLLVMPASS
#include "ingot/LLVM/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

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
  populateMathPatterns(converter, patterns);
  populateKernelPatterns(converter, patterns);
  populateFuncToLLVMConversionPatterns(converter, patterns);

  LLVMConversionTarget target(*context);
  target.addLegalOp<ModuleOp, gpu::GPUModuleOp>();
  target.markOpRecursivelyLegal<gpu::GPUModuleOp>();
  if (failed(applyFullConversion(module, target, std::move(patterns))))
    return failure();
  reconcileCasts(module);
  return success();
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
  markKernel(function);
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
