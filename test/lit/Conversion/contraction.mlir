// RUN: ingot-opt %s --split-input-file --ingot-kernels-to-linalg --mlir-print-local-scope \
// RUN:   | FileCheck %s

// CHECK-LABEL: func @main
// CHECK:         call @matmul_0(%arg0, %arg1) {ingot.flops = 1.440000e+03 : f64}
// CHECK-LABEL: func private @matmul_0
// CHECK-SAME:    {ingot.algorithm = "gemm", ingot.kind = "matmul", ingot.problem = "p"}
// CHECK:         %[[ZERO:.*]] = arith.constant 0.0
// CHECK:         linalg.fill ins(%[[ZERO]] : f32)
// CHECK:         linalg.generic
// CHECK-SAME:      -> (d0, 0, d2, d4)>, {{.*}} -> (0, d1, d4, d3)>, {{.*}} -> (d0, d1, d2, d3)>
// CHECK-SAME:      ins(%arg0, %arg1
// CHECK-SAME:      ingot.loops = ["b0", "b1", "m", "n", "k"], ingot.name = "matmul"
// CHECK:           %[[P:.*]] = arith.mulf %in, %in_0 fastmath<reassoc,contract>
// CHECK-NEXT:      arith.addf %out, %[[P]] fastmath<reassoc,contract>
// CHECK:         ingot.loops = ["n", "h", "w", "c"], ingot.name = "out"
func.func @main(%a: tensor<2x1x4x5xf32>, %b: tensor<1x3x5x6xf32>) -> tensor<2x3x4x6xf32> {
  %y = ingot.kernel "matmul"(%a, %b) {algorithm = "gemm", problem = "p"}
      : (tensor<2x1x4x5xf32>, tensor<1x3x5x6xf32>) -> tensor<2x3x4x6xf32> {
  ^bb0(%l: tensor<2x1x4x5xf32>, %r: tensor<1x3x5x6xf32>):
    %0 = ingot.matmul %l, %r : (tensor<2x1x4x5xf32>, tensor<1x3x5x6xf32>) -> tensor<2x3x4x6xf32>
    ingot.yield %0 : tensor<2x3x4x6xf32>
  }
  return %y : tensor<2x3x4x6xf32>
}

// -----

// A narrow sum runs in f32.
// CHECK-LABEL: func private @matmul_0
// CHECK:         ingot.loops = ["m", "n", "k"], ingot.name = "matmul"
// CHECK-COUNT-2:   arith.extf {{.*}} : f16 to f32
// CHECK:           arith.addf {{.*}} : f32
// CHECK:         ingot.name = "round"
// CHECK:           arith.truncf {{.*}} : f32 to f16
func.func @main(%a: tensor<4x4xf16>) -> tensor<4x4xf16> {
  %y = ingot.kernel "matmul"(%a) {algorithm = "", problem = ""} : (tensor<4x4xf16>) -> tensor<4x4xf16> {
  ^bb0(%l: tensor<4x4xf16>):
    %0 = ingot.matmul %l, %l : (tensor<4x4xf16>, tensor<4x4xf16>) -> tensor<4x4xf16>
    ingot.yield %0 : tensor<4x4xf16>
  }
  return %y : tensor<4x4xf16>
}

// -----

// CHECK-LABEL: func private @conv_0
// CHECK:         tensor.pad %arg0 low[0, 1, 0, 0] high[0, 2, 0, 0]
// CHECK:         ingot.loops = ["n", "h", "w", "c"], ingot.name = "pad"
// CHECK:         linalg.generic
// CHECK-SAME:      -> (d0, d1 * 2 + d4, d2 + d5 * 2, (d3 floordiv 3) * 2 + d6)>
// CHECK-SAME:      -> (d4, d5, d6, d3)>
// CHECK-SAME:      ingot.loops = ["n", "h", "w", "o", "kh", "kw", "c"], ingot.name = "conv"
func.func @main(%x: tensor<1x8x8x4xf32>, %w: tensor<3x3x2x6xf32>) -> tensor<1x5x4x6xf32> {
  %y = ingot.kernel "conv"(%x, %w) {algorithm = "direct", problem = ""}
      : (tensor<1x8x8x4xf32>, tensor<3x3x2x6xf32>) -> tensor<1x5x4x6xf32> {
  ^bb0(%a: tensor<1x8x8x4xf32>, %b: tensor<3x3x2x6xf32>):
    %0 = ingot.conv nhwc %a, %b strides [2, 1] dilations [1, 2] low [1, 0] high [2, 0] groups 2
        : (tensor<1x8x8x4xf32>, tensor<3x3x2x6xf32>) -> tensor<1x5x4x6xf32>
    ingot.yield %0 : tensor<1x5x4x6xf32>
  }
  return %y : tensor<1x5x4x6xf32>
}

// -----

// CHECK-LABEL: func private @conv_0
// CHECK-NOT:     tensor.pad
// CHECK:         linalg.generic
// CHECK-SAME:      -> (d0, d3, d2 + d4)>, {{.*}} -> (d1, d3, d4)>
// CHECK-SAME:      ingot.loops = ["n", "o", "w", "c", "kw"]
func.func @main(%x: tensor<1x4x8xf32>, %w: tensor<6x4x3xf32>) -> tensor<1x6x6xf32> {
  %y = ingot.kernel "conv"(%x, %w) {algorithm = "direct", problem = ""}
      : (tensor<1x4x8xf32>, tensor<6x4x3xf32>) -> tensor<1x6x6xf32> {
  ^bb0(%a: tensor<1x4x8xf32>, %b: tensor<6x4x3xf32>):
    %0 = ingot.conv nchw %a, %b strides [1] dilations [1] low [0] high [0] groups 1
        : (tensor<1x4x8xf32>, tensor<6x4x3xf32>) -> tensor<1x6x6xf32>
    ingot.yield %0 : tensor<1x6x6xf32>
  }
  return %y : tensor<1x6x6xf32>
}
