#include "ingot/Driver/Registration.h"

#include "Evaluator.h"
#include "ingot/Backend/CPU/Backend.h"
#include "ingot/Backend/CUDA/Backend.h"
#include "ingot/Conversion/Passes.h"
#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "ingot/Dialect/Ingot/IR/Services.h"
#include "ingot/Dialect/Ingot/Transforms/Conv/Passes.h"
#include "ingot/Dialect/Ingot/Transforms/Fusion/Interfaces.h"
#include "ingot/Dialect/Ingot/Transforms/Fusion/Passes.h"
#include "ingot/Dialect/Ingot/Transforms/Layout/Interfaces.h"
#include "ingot/Dialect/Ingot/Transforms/Layout/Passes.h"
#include "ingot/Dialect/Ingot/Transforms/Precision/Passes.h"
#include "ingot/Dialect/Ingot/Transforms/Quantization/Passes.h"
#include "ingot/Dialect/Ingot/Transforms/Simplify/Passes.h"
#include "ingot/Dispatch/Passes.h"
#include "ingot/Driver/Passes.h"
#include "ingot/Driver/Pipelines.h"
#include "ingot/Driver/Plugin.h"
#include "ingot/LLVM/Passes.h"
#include "ingot/Memory/Passes.h"
#include "ingot/NVVM/Passes.h"
#include "ingot/Schedule/Passes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace ingot {
namespace {

/// Asks the back end of the target in question.
struct BackendCostModel : CostModel {
  explicit BackendCostModel(Dialect *dialect) : CostModel(dialect) {}

  double convCycles(const Target &target, const ConvShape &conv,
                    ConvAlgorithm algorithm) const override {
    return (target.gpu ? cudaConvCycles : cpuConvCycles)(target, conv,
                                                         algorithm);
  }
};

} // namespace
} // namespace ingot

void ingot::registerDialects(DialectRegistry &registry) {
  registry
      .insert<IngotDialect, affine::AffineDialect, arith::ArithDialect,
              cf::ControlFlowDialect, math::MathDialect,
              bufferization::BufferizationDialect, func::FuncDialect,
              gpu::GPUDialect, linalg::LinalgDialect, LLVM::LLVMDialect,
              nvgpu::NVGPUDialect, NVVM::NVVMDialect, memref::MemRefDialect,
              scf::SCFDialect, tensor::TensorDialect, vector::VectorDialect>();
  registry.addExtension(+[](MLIRContext *, IngotDialect *dialect) {
    dialect->addInterfaces<BackendCostModel>();
  });
  registerSimplifyInterfaces(registry);
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerGPUDialectTranslation(registry);
  registerNVVMDialectTranslation(registry);
  registerConstantEvaluator(registry);
  registerConversionInterfaces(registry);
  registerFusionModels(registry);
  registerLayoutModels(registry);
  registerPluginDialects(registry);
}

void ingot::registerKernels() {
  registerCpuKernels(KernelRegistry::global());
  registerCudaKernels(KernelRegistry::global());
}

void ingot::registerPasses() {
  // Upstream's canonicalize, cse and the like.
  registerTransformsPasses();
  registerSchedulePasses();
  registerSimplifyPasses();
  registerQuantizationPasses();
  registerPrecisionPasses();
  registerAutocastEntries(KernelRegistry::global());
  registerConvPasses();
  registerConversionPasses();
  registerMemoryPasses();
  registerLLVMPasses();
  registerNVVMPasses();
  registerDispatchPasses();
  registerDriverPasses();
  registerFusionPasses();
  registerLayoutPasses();
  registerStagePipelines();
}
