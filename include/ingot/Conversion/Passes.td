#ifndef INGOT_CONVERSION_PASSES_TD
#define INGOT_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def KernelsToLinalgPass : Pass<"ingot-kernels-to-linalg", "::mlir::ModuleOp"> {
  let summary = "Make each `ingot.kernel` a function of named linalg stages";
  let dependentDialects = ["::mlir::affine::AffineDialect",
                           "::mlir::linalg::LinalgDialect",
                           "::mlir::tensor::TensorDialect"];
}

def AffineLoopsPass : Pass<"ingot-affine-loops", "::mlir::ModuleOp"> {
  let summary = "Lower the kernels that still hold linalg ops to affine loops";
  let dependentDialects = ["::ingot::IngotDialect",
                           "::mlir::affine::AffineDialect",
                           "::mlir::bufferization::BufferizationDialect",
                           "::mlir::gpu::GPUDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::tensor::TensorDialect"];
}

def LowerRoutinesPass : Pass<"ingot-lower-routines", "::mlir::func::FuncOp"> {
  let summary = "Make a routine's parallel loops tasks, or launches";
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::gpu::GPUDialect",
                           "::mlir::scf::SCFDialect"];
}

#endif // INGOT_CONVERSION_PASSES_TD
