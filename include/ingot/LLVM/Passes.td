#ifndef INGOT_LLVM_PASSES_TD
#define INGOT_LLVM_PASSES_TD

include "mlir/Pass/PassBase.td"

def ExpandMathPass : Pass<"ingot-expand-math", "::mlir::func::FuncOp"> {
  let summary = "Expand elementary functions into arithmetic";
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect"];
}

def StrideEmptyBuffersPass
    : Pass<"ingot-stride-empty-buffers", "::mlir::ModuleOp"> {
  let summary = "Give buffers with no elements the static strides they lack";
}

def BuildPlanPass : Pass<"ingot-build-plan", "::mlir::ModuleOp"> {
  let summary = "Define the function that checks and sizes a dynamic run";
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::LLVM::LLVMDialect"];
}

def PassPointersPass : Pass<"ingot-pass-pointers", "::mlir::ModuleOp"> {
  let summary = "Pass dynamic buffers as pointers, and rebuild their shapes";
  let dependentDialects = ["::ingot::IngotDialect",
                           "::mlir::memref::MemRefDialect"];
}

def LowerDimsPass : Pass<"ingot-lower-dims", "::mlir::ModuleOp"> {
  let summary = "Compute each `ingot.dim` from the values of the symbols";
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::LLVM::LLVMDialect"];
}

def BindEntryPass : Pass<"ingot-bind-entry", "::mlir::ModuleOp"> {
  let summary = "Give the entry the runtime's signature, and kernels a context";
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

def LowerHostOpsPass : Pass<"ingot-lower-host-ops", "::mlir::ModuleOp"> {
  let summary = "Call the runtime to bind symbols, read data and grow the pool";
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::mlir::scf::SCFDialect"];
}

def ReturnOnFailurePass
    : Pass<"ingot-return-on-failure", "::mlir::func::FuncOp"> {
  let summary = "Leave the entry where a step of the host finds the run failed";
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::cf::ControlFlowDialect"];
}

def LowerAssertsPass : Pass<"ingot-lower-asserts", "::mlir::ModuleOp"> {
  let summary = "Report a failed `cf.assert` to the runtime, and carry on";
  let dependentDialects = ["::mlir::LLVM::LLVMDialect",
                           "::mlir::scf::SCFDialect"];
}

def LowerDrawsPass : Pass<"ingot-lower-draws", "::mlir::ModuleOp"> {
  let summary = "Ask the runtime for the number of each `ingot.draw`";
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

def OutlineTasksPass : Pass<"ingot-outline-tasks", "::mlir::ModuleOp"> {
  let summary = "Make each `scf.parallel` a task for the runtime's threads";
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

def HoistAllocasPass
    : InterfacePass<"ingot-hoist-allocas", "::mlir::FunctionOpInterface"> {
  let summary = "Move stack buffers to the start of their function";
}

def ConvertToLLVMPass : Pass<"ingot-convert-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Convert to the LLVM dialect, with bare pointers for buffers";
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::mlir::vector::VectorDialect"];
}

#endif // INGOT_LLVM_PASSES_TD
