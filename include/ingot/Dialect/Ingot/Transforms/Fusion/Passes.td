#ifndef INGOT_TRANSFORMS_FUSION_PASSES_TD
#define INGOT_TRANSFORMS_FUSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def NarrowMapsPass : Pass<"ingot-narrow-maps", "::mlir::func::FuncOp"> {
  let summary = "Leave broadcasting to the maps that read a map";
}

def SinkReshapesPass : Pass<"ingot-sink-reshapes", "::mlir::func::FuncOp"> {
  let summary = "Move reshapes below the maps that could join their producer";
  let dependentDialects = ["::ingot::IngotDialect"];
}

def FormKernelsPass : Pass<"ingot-form-kernels", "::mlir::func::FuncOp"> {
  let summary = "Group ops into kernels";
  let dependentDialects = ["::ingot::IngotDialect"];
  let options = [
    Option<"maxOps", "max-ops", "unsigned", "64",
           "The most ops that a kernel computes, apart from those that its "
           "loads absorb. With 1, loads absorb nothing either">,
  ];
}

def SinkTransposesPass : Pass<"ingot-sink-transposes", "::mlir::func::FuncOp"> {
  let summary = "Move the transpose of a kernel's anchor below its maps";
  let dependentDialects = ["::ingot::IngotDialect"];
}

#endif // INGOT_TRANSFORMS_FUSION_PASSES_TD
