#ifndef INGOT_NVVM_PASSES_TD
#define INGOT_NVVM_PASSES_TD

include "mlir/Pass/PassBase.td"

def LowerDeviceAssertsPass
    : Pass<"ingot-lower-device-asserts", "::mlir::ModuleOp"> {
  let summary = "Note a failed `cf.assert` of a launch in the status word";
  let dependentDialects = ["::mlir::LLVM::LLVMDialect",
                           "::mlir::scf::SCFDialect"];
}

def OutlineLaunchesPass : Pass<"ingot-outline-launches", "::mlir::ModuleOp"> {
  let summary = "Make each `gpu.launch` a function of one `gpu.module`";
  let dependentDialects = ["::mlir::gpu::GPUDialect"];
}

def LowerLaunchesPass : Pass<"ingot-lower-launches", "::mlir::ModuleOp"> {
  let summary = "Have the runtime enqueue each `gpu.launch_func`";
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

def ConvertToNVVMPass
    : Pass<"ingot-convert-to-nvvm", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Convert a GPU's functions to the LLVM and NVVM dialects";
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::mlir::math::MathDialect",
                           "::mlir::NVVM::NVVMDialect",
                           "::mlir::vector::VectorDialect"];
}

#endif // INGOT_NVVM_PASSES_TD
