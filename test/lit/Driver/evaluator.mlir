// Constants that are too large for the ops' folders are compiled and run.
// RUN: ingot-opt %s --ingot-simplify --split-input-file | FileCheck %s
// The flags of the printer do not reach the program that is run.
// RUN: ingot-opt %s --ingot-simplify --split-input-file --mlir-elide-elementsattrs-if-larger=8 \
// RUN:   --mlir-pretty-debuginfo --mlir-disable-threading | FileCheck %s

// Several results in one run, one of them read by another.
// CHECK-LABEL: @main
// CHECK-DAG: ingot.constant dense<{{\[\[}}1.500000e+02], [3.000000e+02]]>
// CHECK-DAG: ingot.constant dense<4.500000e+02>
// CHECK-NOT: ingot.reduce
func.func @main() -> (tensor<2x1xf32>, tensor<1x1xf32>) {
  %a = ingot.constant dense<[[1.0], [2.0]]> : tensor<2x1xf32>
  %b = ingot.constant dense<1.5> : tensor<1x100xf32>
  %p = ingot.matmul %a, %b : (tensor<2x1xf32>, tensor<1x100xf32>) -> tensor<2x100xf32>
  %rows = ingot.reduce sum %p axes [1] : (tensor<2x100xf32>) -> tensor<2x1xf32>
  %all = ingot.reduce sum %rows axes [0] : (tensor<2x1xf32>) -> tensor<1x1xf32>
  return %rows, %all : tensor<2x1xf32>, tensor<1x1xf32>
}

// -----

// The code calls the C library, and a conversion that x86 has no instruction for.
// CHECK-LABEL: @main
// CHECK-NEXT: ingot.constant dense<2.000000e+00> : tensor<1x1xbf16>
func.func @main() -> tensor<1x1xbf16> {
  %a = ingot.constant dense<[[1.0], [7.0]]> : tensor<2x1xf64>
  %b = ingot.constant dense<1.0> : tensor<1x100xf64>
  %p = ingot.matmul %a, %b : (tensor<2x1xf64>, tensor<1x100xf64>) -> tensor<2x100xf64>
  %logs = ingot.map %p : (tensor<2x100xf64>) -> tensor<2x100xbf16> {
  ^bb0(%x: f64):
    %log = math.log %x : f64
    %whole = math.ceil %log : f64
    %narrow = arith.truncf %whole : f64 to bf16
    ingot.yield %narrow : bf16
  }
  %max = ingot.reduce max %logs axes [0, 1] : (tensor<2x100xbf16>) -> tensor<1x1xbf16>
  return %max : tensor<1x1xbf16>
}
