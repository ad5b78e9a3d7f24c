#ifndef INGOT_DIALECT_INGOT_TRANSFORMS_CONV_PASSES_TD
#define INGOT_DIALECT_INGOT_TRANSFORMS_CONV_PASSES_TD

include "mlir/Pass/PassBase.td"

def RewriteConvsPass : Pass<"ingot-rewrite-convs", "::mlir::func::FuncOp"> {
  let summary = "Rewrite each convolution into the kernels of an algorithm";
  let options = [
    Option<"conv", "conv", "std::string", [{"auto"}],
           "The algorithm to use wherever it is valid, as --conv">,
    Option<"schedules", "schedules", "std::string", "",
           "A file that names algorithms, as --schedules">,
  ];
}

#endif // INGOT_DIALECT_INGOT_TRANSFORMS_CONV_PASSES_TD
