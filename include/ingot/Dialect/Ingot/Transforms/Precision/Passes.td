#ifndef INGOT_DIALECT_INGOT_TRANSFORMS_PRECISION_PASSES_TD
#define INGOT_DIALECT_INGOT_TRANSFORMS_PRECISION_PASSES_TD

include "mlir/Pass/PassBase.td"

def AutocastPass : Pass<"ingot-autocast", "::mlir::ModuleOp"> {
  let summary = "Narrow the operands of products, as the registry allows";
  let options = [
    Option<"precision", "precision", "std::string", [{"f16"}],
           "tf32, f16 or bf16">,
    Option<"activations", "activations", "bool", "false",
           "Narrow activations on a CPU too, and not only weights">,
  ];
}

def WidenActivationsPass
    : Pass<"ingot-widen-activations", "::mlir::func::FuncOp"> {
  let summary = "On a CPU, give the products of a 16-bit model f32 activations";
}

#endif // INGOT_DIALECT_INGOT_TRANSFORMS_PRECISION_PASSES_TD
