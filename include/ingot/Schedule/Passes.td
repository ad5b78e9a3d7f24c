include "mlir/Pass/PassBase.td"

def PackConstantsPass : Pass<"ingot-pack-constants", "::mlir::ModuleOp"> {
  let summary = "Rewrite constants into the panels that schedules read";
  let description = [{
    For each `pack` of a constant in a kernel's schedule, rewrites the weight at
    every call, and lets the kernel read it through a `linalg.unpack`.
  }];
  let dependentDialects = ["::mlir::linalg::LinalgDialect",
                           "::mlir::tensor::TensorDialect"];
}

def MarkAlignmentPass : Pass<"ingot-mark-alignment", "::mlir::ModuleOp"> {
  let summary = "Mark the arguments of GPU kernels that may be poorly aligned";
}

def ApplySchedulesPass : Pass<"ingot-apply-schedules", "::mlir::func::FuncOp"> {
  let summary = "Generate a kernel's loops from its schedule";
  let description = [{
    Replaces the stages of a kernel that has an `ingot.schedule` with `scf` loops
    of `vector` code.
  }];
  let dependentDialects = ["::ingot::IngotDialect",
                           "::mlir::gpu::GPUDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::nvgpu::NVGPUDialect",
                           "::mlir::NVVM::NVVMDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect"];
}
