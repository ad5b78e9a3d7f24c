#ifndef INGOT_DRIVER_PASSES_TD
#define INGOT_DRIVER_PASSES_TD

include "mlir/Pass/PassBase.td"

def RecordStagePass : Pass<"ingot-record-stage", "::mlir::ModuleOp"> {
  let summary = "Note on the module which stage it has finished";
  let options = [Option<"stage", "stage", "std::string", "", "The stage's name">];
}

def RecordManifestPass : Pass<"ingot-record-manifest", "::mlir::ModuleOp"> {
  let summary = "Note on the module what its artifact and report will say";
}

#endif // INGOT_DRIVER_PASSES_TD
