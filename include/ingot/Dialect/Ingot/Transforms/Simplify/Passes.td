#ifndef INGOT_DIALECT_INGOT_TRANSFORMS_SIMPLIFY_PASSES_TD
#define INGOT_DIALECT_INGOT_TRANSFORMS_SIMPLIFY_PASSES_TD

include "mlir/Pass/PassBase.td"

def FindSlicesPass : Pass<"ingot-find-slices", "::mlir::func::FuncOp"> {
  let summary = "Make slices of evenly spaced gathers, and of abutting slices";
}

def FoldPositionsPass : Pass<"ingot-fold-positions", "::mlir::func::FuncOp"> {
  let summary = "Fold comparisons of iotas, and gathers that take rows in order";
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

def MergeConstantsPass : Pass<"ingot-merge-constants", "::mlir::ModuleOp"> {
  let summary = "Store equal constants once";
}

def MergeMatmulsPass : Pass<"ingot-merge-matmuls", "::mlir::func::FuncOp"> {
  let summary = "Run the products of one lhs with constant matrices as one";
}

def ShortenViewsPass : Pass<"ingot-shorten-views", "::mlir::func::FuncOp"> {
  let summary = "Shorten chains of reshapes, transposes and slices";
}

def UnflattenMatmulsPass
    : Pass<"ingot-unflatten-matmuls", "::mlir::func::FuncOp"> {
  let summary = "Drop the reshapes that merge leading axes around a matmul";
}

#endif // INGOT_DIALECT_INGOT_TRANSFORMS_SIMPLIFY_PASSES_TD
