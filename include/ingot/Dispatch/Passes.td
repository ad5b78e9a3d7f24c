#ifndef INGOT_DISPATCH_PASSES_TD
#define INGOT_DISPATCH_PASSES_TD

include "mlir/Pass/PassBase.td"

def SelectEntriesPass : Pass<"ingot-select-entries", "::mlir::ModuleOp"> {
  let summary = "Record each kernel's entry in the registry, and why";
  let options = [
    Option<"referenceOnly", "reference-only", "bool", "false",
           "Give every kernel the reference entry">,
    ListOption<"includeKeys", "include-key", "std::string",
               "Keys to add to every kernel's set">,
    ListOption<"excludeKeys", "exclude-key", "std::string",
               "Keys to take from every kernel's set">,
  ];
}

def ReadSchedulesPass : Pass<"ingot-read-schedules", "::mlir::ModuleOp"> {
  let summary = "Give kernels the schedules that a file holds for them";
  let options = [
    Option<"path", "schedules", "std::string", "", "The file, as --schedules">,
  ];
  let dependentDialects = ["::ingot::IngotDialect"];
}

def ChooseSchedulePass : Pass<"ingot-choose-schedule", "::mlir::func::FuncOp"> {
  let summary = "Ask a kernel's entry for a schedule, and store it";
  let dependentDialects = ["::ingot::IngotDialect"];
}

#endif // INGOT_DISPATCH_PASSES_TD
