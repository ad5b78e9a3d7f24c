// RUN: ingot-opt %s --split-input-file --ingot-kernels-to-linalg --mlir-print-local-scope | FileCheck %s

// CHECK: tensor.pad %{{.*}} low[0, 1, 0, 0] high[0, 1, 1, 0]
// CHECK: ingot.loops = ["n", "h", "w", "c"], ingot.name = "pad"
// CHECK: (d0, d1, d2, d3) -> (d0, d1 * 2 + d3 floordiv 8, d2 + ((d3 floordiv 4) mod 2) * 2, d3 mod 4)
// CHECK-SAME: ingot.loops = ["n", "h", "w", "k"], ingot.name = "im2col"
func.func @main(%x: tensor<1x7x9x4xf32>) -> tensor<1x4x8x24xf32> {
  %y = ingot.kernel "elementwise"(%x) {algorithm = "im2col", problem = ""} : (tensor<1x7x9x4xf32>) -> tensor<1x4x8x24xf32> {
  ^bb0(%a: tensor<1x7x9x4xf32>):
    %0 = ingot.im2col %a window [3, 2] strides [2, 1] dilations [1, 2] low [1, 0] high [1, 1] : (tensor<1x7x9x4xf32>) -> tensor<1x4x8x24xf32>
    ingot.yield %0 : tensor<1x4x8x24xf32>
  }
  return %y : tensor<1x4x8x24xf32>
}

// -----

// CHECK: // -----
// CHECK-NOT: tensor.pad
// CHECK: (d0, d1, d2) -> (d0, d1 + d2 floordiv 4, d2 mod 4)
// CHECK-SAME: ingot.loops = ["n", "w", "k"], ingot.name = "im2col"
func.func @main(%x: tensor<1x7x4xf32>) -> tensor<1x5x12xf32> {
  %y = ingot.kernel "elementwise"(%x) {algorithm = "im2col", problem = ""} : (tensor<1x7x4xf32>) -> tensor<1x5x12xf32> {
  ^bb0(%a: tensor<1x7x4xf32>):
    %0 = ingot.im2col %a window [3] strides [1] dilations [1] low [0] high [0] : (tensor<1x7x4xf32>) -> tensor<1x5x12xf32>
    ingot.yield %0 : tensor<1x5x12xf32>
  }
  return %y : tensor<1x5x12xf32>
}

// -----

// CHECK: iterator_types = ["parallel", "parallel", "parallel", "reduction"]
// CHECK-SAME: ingot.loops = ["n", "w", "c", "kw"], ingot.name = "col2im"
// CHECK: affine.apply
// CHECK: arith.select
// CHECK: arith.addf
func.func @main(%x: tensor<1x4x3x2xf32>) -> tensor<1x10x2xf32> {
  %y = ingot.kernel "reduce"(%x) {algorithm = "col2im", problem = ""} : (tensor<1x4x3x2xf32>) -> tensor<1x10x2xf32> {
  ^bb0(%a: tensor<1x4x3x2xf32>):
    %0 = ingot.col2im %a strides [2] dilations [1] low [1] high [-2] : (tensor<1x4x3x2xf32>) -> tensor<1x10x2xf32>
    ingot.yield %0 : tensor<1x10x2xf32>
  }
  return %y : tensor<1x10x2xf32>
}

// -----

// The padding reaches the end of the last tile: 4 * 2 + 2 by 5 * 2 + 2.
// CHECK: tensor.pad %{{.*}} low[0, 1, 1, 0] high[0, 2, 2, 0]
// CHECK: ingot.name = "pad"
// CHECK: arith.constant dense<{{.*}}> : tensor<4x4xf32>
// CHECK: -> (d0, d6)>, {{.*}} -> (d2, d3 * 2 + d6, d4 * 2 + d1, d5)>
// CHECK-SAME: ingot.loops = ["p", "j", "n", "th", "tw", "c", "i"], ingot.name = "input_rows"
// CHECK: -> (d1, d6)>, {{.*}} -> (d0, d6, d2, d3, d4, d5)>
// CHECK-SAME: ingot.loops = ["p", "q", "n", "th", "tw", "c", "j"], ingot.name = "input"
// CHECK: arith.constant dense<{{.*}}> : tensor<2x4xf32>
// CHECK: -> (d0, d6)>, {{.*}} -> (d6, d1, d2, d3, d4, d5)>
// CHECK-SAME: ingot.loops = ["a", "q", "n", "th", "tw", "o", "p"], ingot.name = "output_rows"
// CHECK: -> (d2 mod 2, d4)>, {{.*}} -> (d1 mod 2, d4, d0, d1 floordiv 2, d2 floordiv 2, d3)>
// CHECK-SAME: ingot.loops = ["n", "h", "w", "o", "q"], ingot.name = "output"
func.func @main(%x: tensor<1x7x9x4xf32>) -> tensor<1x7x9x4xf32> {
  %y = ingot.kernel "winograd"(%x) {algorithm = "winograd2", problem = ""} : (tensor<1x7x9x4xf32>) -> tensor<1x7x9x4xf32> {
  ^bb0(%a: tensor<1x7x9x4xf32>):
    %0 = ingot.winograd_input %a tile 2 low [1, 1] high [1, 1] : (tensor<1x7x9x4xf32>) -> tensor<4x4x1x4x5x4xf32>
    %1 = ingot.winograd_output %0 : (tensor<4x4x1x4x5x4xf32>) -> tensor<1x7x9x4xf32>
    ingot.yield %1 : tensor<1x7x9x4xf32>
  }
  return %y : tensor<1x7x9x4xf32>
}
