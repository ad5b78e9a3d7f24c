// Converts each function of a GPU to the LLVM and NVVM dialects, with indices
// of its own width. Nothing may be left that needs a library: libdevice comes
// with the CUDA toolkit, and not with the driver.
//
//   gpu.func @f(%x: memref<8xf32>) kernel { load %x }
//
//   ->   llvm.func @f(%x: !llvm.ptr {llvm.noalias, llvm.readonly})
//            attributes {nvvm.kernel, nvvm.reqntid}

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/LLVM/Conversion.h"
#include "ingot/NVVM/Passes.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/NVGPUToNVVM/NVGPUToNVVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/DialectConversion.h"

namespace ingot {
#define GEN_PASS_DEF_CONVERTTONVVMPASS
#include "ingot/NVVM/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

/// Whether some op may have `Effect` on `buffer`, or on a view of it.
template <typename Effect>
static bool mayAccess(Value buffer) {
  return llvm::any_of(buffer.getUsers(), [&](Operation *user) {
    if (isa<ViewOp, ViewLikeOpInterface>(user))
      return mayAccess<Effect>(user->getResult(0));
    return !isa<MemoryEffectOpInterface>(user) || isMemoryEffectFree(user) ||
           hasEffect<Effect>(user, buffer);
  });
}

/// A buffer that is only read goes through the read-only cache. One that is
/// also written may pass values between threads, and `noalias` would let LLVM
/// move its accesses across a barrier.
static void markBuffers(gpu::GPUFuncOp function) {
  UnitAttr unit = UnitAttr::get(function.getContext());
  for (auto [position, buffer] : llvm::enumerate(function.getArguments())) {
    if (!isa<MemRefType>(buffer.getType()))
      continue;
    bool isWritten = mayAccess<MemoryEffects::Write>(buffer);
    if (!isWritten)
      function.setArgAttr(position, LLVM::LLVMDialect::getReadonlyAttrName(),
                          unit);
    if (!isWritten || !mayAccess<MemoryEffects::Read>(buffer))
      function.setArgAttr(position, LLVM::LLVMDialect::getNoAliasAttrName(),
                          unit);
  }
}

/// Lets LLVM split a constant off an index, to be an instruction's offset.
static void markNoOverflow(arith::ArithIntegerOverflowFlagsInterface op) {
  if (getElementTypeOrSelf(op->getResult(0)).isIndex())
    op->setAttr(op.getIntegerOverflowAttrName(),
                arith::IntegerOverflowFlagsAttr::get(
                    op.getContext(), op.getOverflowAttr().getValue() |
                                         arith::IntegerOverflowFlags::nsw));
}

/// LLVM's own contraction would also take differences. In a softmax's
/// `x * scale - max` that leaves the product's rounding error instead of 0,
/// which overflows `exp` where a mask has made `x` huge.
static void contractMultiplyAdd(arith::AddFOp sum) {
  for (unsigned side : {1, 0}) {
    auto product = sum->getOperand(side).getDefiningOp<arith::MulFOp>();
    if (!product || !product->hasOneUse())
      continue;
    IRRewriter rewriter(sum);
    rewriter.replaceOpWithNewOp<math::FmaOp>(
        sum, product.getLhs(), product.getRhs(), sum->getOperand(1 - side));
    rewriter.eraseOp(product);
    return;
  }
}

static void populatePatterns(const LLVMTypeConverter &converter,
                             RewritePatternSet &patterns) {
  populateGpuToNVVMConversionPatterns(converter, patterns);
  // Those for other dialects call libdevice.
  llvm::erase_if(patterns.getNativePatterns(), [](const auto &pattern) {
    std::optional<OperationName> root = pattern->getRootKind();
    return !root || !isa_and_present<gpu::GPUDialect>(root->getDialect());
  });
  populateNVGPUToNVVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns,
                                       /*approximateLog1p=*/false);
  populateKernelPatterns(converter, patterns);
  // The operands of tensor cores have two dimensions.
  vector::populateVectorShapeCastLoweringPatterns(patterns);
  vector::populateVectorBitCastLoweringPatterns(patterns);
  vector::populateVectorFromElementsUnrollPatterns(patterns);
  vector::populateVectorToElementsUnrollPatterns(patterns);
}

static LogicalResult convert(ArrayRef<Operation *> ops, unsigned indexBits) {
  if (ops.empty())
    return success();
  MLIRContext *context = ops.front()->getContext();
  LowerToLLVMOptions options(context);
  options.useBarePtrCallConv = true;
  options.overrideIndexBitwidth(indexBits);
  LLVMTypeConverter converter(context, options);
  configureGpuToNVVMTypeConverter(converter);
  converter.addConversion([](nvgpu::DeviceAsyncTokenType token) -> Type {
    return IntegerType::get(token.getContext(), 32);
  });
  RewritePatternSet patterns(context);
  populatePatterns(converter, patterns);

  LLVMConversionTarget target(*context);
  target.addLegalDialect<NVVM::NVVMDialect>();
  // PTX has no instruction for these, or only a rough one.
  target.addIllegalOp<LLVM::ACosOp, LLVM::ASinOp, LLVM::ATan2Op, LLVM::ATanOp,
                      LLVM::CosOp, LLVM::CoshOp, LLVM::Exp2Op, LLVM::ExpOp,
                      LLVM::FRemOp, LLVM::Log10Op, LLVM::Log2Op, LLVM::LogOp,
                      LLVM::PowIOp, LLVM::PowOp, LLVM::SinOp, LLVM::SincosOp,
                      LLVM::SinhOp, LLVM::TanOp, LLVM::TanhOp>();
  return applyPartialConversion(ops, target, std::move(patterns));
}

static LogicalResult checkAllConverted(gpu::GPUModuleOp device) {
  WalkResult result = device.getBody()->walk([](Operation *op) -> WalkResult {
    if (isa<LLVM::CallOp>(op))
      return emitError(op->getLoc(), "code on a GPU cannot call a function");
    if (isa_and_present<LLVM::LLVMDialect, NVVM::NVVMDialect>(
            op->getDialect()) ||
        isa<UnrealizedConversionCastOp>(op))
      return success();
    return emitError(op->getLoc())
           << "a GPU has no instruction for '" << op->getName()
           << "', and no library to call for it";
  });
  return failure(result.wasInterrupted());
}

/// Upstream states the size of a block only as a limit.
static void requireBlockSize(LLVM::LLVMFuncOp function) {
  if (Attribute size =
          function->removeAttr(NVVM::NVVMDialect::getMaxntidAttrName()))
    function->setAttr(NVVM::NVVMDialect::getReqntidAttrName(), size);
}

/// Unless told that one resident block will do, ptxas may spill a few registers
/// to fit one more. Kernels that work on tiles in shared memory hide latency
/// within a block, and need their registers more.
static void keepRegisters(LLVM::LLVMFuncOp function) {
  constexpr int64_t kTileBytes = 2048;
  if (auto shared = function->getAttrOfType<IntegerAttr>(kSharedBytesAttr);
      shared && shared.getInt() >= kTileBytes)
    function->setAttr(NVVM::NVVMDialect::getMinctasmAttrName(),
                      Builder(function).getI32IntegerAttr(1));
}

/// Upstream defines dynamic shared memory as an array of no elements, which
/// LLVM prints as a single static byte.
static void declareSharedMemory(LLVM::GlobalOp global) {
  if (global.getAddrSpace() ==
      static_cast<unsigned>(NVVM::NVVMMemorySpace::Shared))
    global.setLinkage(LLVM::Linkage::External);
}

namespace {
struct ConvertToNVVM : ingot::impl::ConvertToNVVMPassBase<ConvertToNVVM> {
  void runOnOperation() override {
    gpu::GPUModuleOp device = getOperation();
    device.walk(markBuffers);
    device.walk(markNoOverflow);
    device.walk(contractMultiplyAdd);
    SmallVector<Operation *> narrow, wide;
    for (Operation &op : *device.getBody())
      (op.hasAttr(kNarrowIndexAttr) ? narrow : wide).push_back(&op);
    if (failed(checkNothingAllocates(device)) || failed(convert(narrow, 32)) ||
        failed(convert(wide, 64)) || failed(checkAllConverted(device)))
      return signalPassFailure();
    reconcileCasts(device);
    llvm::for_each(device.getOps<LLVM::GlobalOp>(), declareSharedMemory);
    for (auto function : device.getOps<LLVM::LLVMFuncOp>()) {
      requireBlockSize(function);
      keepRegisters(function);
      markKernel(function);
    }
  }
};
} // namespace
