#ifndef INGOT_MEMORY_PASSES_TD
#define INGOT_MEMORY_PASSES_TD

include "mlir/Pass/PassBase.td"

def BufferizeEntryPass : Pass<"ingot-bufferize-entry", "::mlir::ModuleOp"> {
  let summary = "Give the entry's tensors buffers or views, and pass them on";
  let dependentDialects = ["::ingot::IngotDialect",
                           "::mlir::bufferization::BufferizationDialect",
                           "::mlir::linalg::LinalgDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::tensor::TensorDialect"];
}

def MergeKernelsPass : Pass<"ingot-merge-kernels", "::mlir::ModuleOp"> {
  let summary = "Keep one of each set of kernels that differ only in locations";
}

def PlaceScratchPass : Pass<"ingot-place-scratch", "::mlir::ModuleOp"> {
  let summary = "Place the buffers of parallel loops in each thread's scratch";
  let dependentDialects = ["::ingot::IngotDialect"];
}

def PlanArenaPass : Pass<"ingot-plan-arena", "::mlir::ModuleOp"> {
  let summary = "Place all other buffers in one arena, by their lifetimes";
  let dependentDialects = ["::ingot::IngotDialect",
                           "::mlir::memref::MemRefDialect"];
}

def PlaceWeightsPass : Pass<"ingot-place-weights", "::mlir::ModuleOp"> {
  let summary = "Lay the weights out one after another, each once";
  let dependentDialects = ["::ingot::IngotDialect"];
}

#endif // INGOT_MEMORY_PASSES_TD
