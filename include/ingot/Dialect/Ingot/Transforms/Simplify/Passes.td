#ifndef INGOT_DIALECT_INGOT_TRANSFORMS_SIMPLIFY_PASSES_TD
#define INGOT_DIALECT_INGOT_TRANSFORMS_SIMPLIFY_PASSES_TD

include "mlir/Pass/PassBase.td"

def FindSlicesPass : Pass<"ingot-find-slices", "::mlir::func::FuncOp"> {
  let summary = "Make slices of evenly spaced gathers, and of abutting slices";
}

def FoldConstantsPass : Pass<"ingot-fold-constants", "::mlir::ModuleOp"> {
  let summary = "Compute what depends on constants alone";
  let dependentDialects = ["::ingot::IngotDialect"];
}

def FoldPadsPass : Pass<"ingot-fold-pads", "::mlir::func::FuncOp"> {
  let summary = "Fold zero padding into the convolution that reads it";
}

def FoldScalesPass : Pass<"ingot-fold-scales", "::mlir::func::FuncOp"> {
  let summary = "Fold constant scales into weights, and merge constant adds";
}

#endif // INGOT_DIALECT_INGOT_TRANSFORMS_SIMPLIFY_PASSES_TD
