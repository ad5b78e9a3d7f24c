#ifndef INGOT_DIALECT_INGOT_TRANSFORMS_QUANTIZATION_PASSES_TD
#define INGOT_DIALECT_INGOT_TRANSFORMS_QUANTIZATION_PASSES_TD

include "mlir/Pass/PassBase.td"

def MoveConversionsPass
    : Pass<"ingot-move-conversions", "::mlir::func::FuncOp"> {
  let summary = "Move quantised tensors as integers, and cancel round trips";
}

def FormIntegerProductsPass
    : Pass<"ingot-form-integer-products", "::mlir::func::FuncOp"> {
  let summary = "Multiply dequantised activations and weights as integers";
}

def MergeIntegerMatmulsPass
    : Pass<"ingot-merge-integer-matmuls", "::mlir::func::FuncOp"> {
  let summary = "Run the integer products of one lhs, and their maps, as one";
}

def InlineDequantizePass
    : Pass<"ingot-inline-dequantize", "::mlir::func::FuncOp"> {
  let summary = "Let each map dequantise the activations that it reads";
}

def PackWeightsPass : Pass<"ingot-pack-weights", "::mlir::ModuleOp"> {
  let summary = "Store weights of 2 or 4 bits several to a byte";
}

#endif // INGOT_DIALECT_INGOT_TRANSFORMS_QUANTIZATION_PASSES_TD
