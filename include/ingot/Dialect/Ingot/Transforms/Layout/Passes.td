#ifndef INGOT_TRANSFORMS_LAYOUT_PASSES_TD
#define INGOT_TRANSFORMS_LAYOUT_PASSES_TD

include "mlir/Pass/PassBase.td"

def ChannelsLastIoPass : Pass<"ingot-channels-last-io", "::mlir::ModuleOp"> {
  let summary = "Make the entry's rank-4 inputs and outputs NHWC";
  let dependentDialects = ["::ingot::IngotDialect"];
}

def AssignLayoutsPass : Pass<"ingot-assign-layouts", "::mlir::func::FuncOp"> {
  let summary = "Give each op the layout that transposes the fewest bytes";
  let dependentDialects = ["::ingot::IngotDialect"];
  let options = [
    Option<"avoidSlow", "avoid-slow", "bool", "false",
           "Leave no op in a layout that is slow for it, whatever that costs">,
  ];
}

#endif // INGOT_TRANSFORMS_LAYOUT_PASSES_TD
