// RUN: ingot-opt %s --split-input-file --ingot-kernels-to-linalg --mlir-print-local-scope \
// RUN:   | FileCheck %s

// Padding holds the identity, and only `h` has a window to loop over.
// CHECK-LABEL: func private @pool_0
// CHECK:         %[[LOWEST:.*]] = arith.constant 0xFF800000 : f32
// CHECK:         tensor.pad
// CHECK:           tensor.yield %[[LOWEST]]
// CHECK:         %[[WINDOW:.*]] = tensor.empty() : tensor<3xf32>
// CHECK:         linalg.generic
// CHECK-SAME:      -> (d0, d1 * 2 + d4, d2 * 2, d3)>
// CHECK-SAME:      ins(%padded, %[[WINDOW]]
// CHECK-SAME:      ingot.loops = ["n", "h", "w", "c", "kh"], ingot.name = "pool"
// CHECK:           arith.maximumf %out, %in : f32
func.func @main(%x: tensor<1x8x8x4xf32>) -> tensor<1x4x4x4xf32> {
  %y = ingot.kernel "pool"(%x) {algorithm = "", problem = ""} : (tensor<1x8x8x4xf32>) -> tensor<1x4x4x4xf32> {
  ^bb0(%a: tensor<1x8x8x4xf32>):
    %0 = ingot.pool max %a window [1, 3, 1, 1] strides [1, 2, 2, 1] dilations [1, 1, 1, 1]
        low [0, 1, 0, 0] high [0, 0, 0, 0] : (tensor<1x8x8x4xf32>) -> tensor<1x4x4x4xf32>
    ingot.yield %0 : tensor<1x4x4x4xf32>
  }
  return %y : tensor<1x4x4x4xf32>
}

// -----

// CHECK-LABEL: func private @reduce_0
// CHECK:         arith.constant -1 : i8
// CHECK:         linalg.generic
// CHECK-SAME:      -> (d3, d1, d4)>, {{.*}} -> (d0, d1, d2)>
// CHECK-SAME:      ingot.loops = ["d0", "d1", "d2", "rd0", "rd2"], ingot.name = "reduce"
// CHECK:           arith.minui %out, %in
func.func @main(%x: tensor<2x3x4xi8>) -> tensor<1x3x1xi8> {
  %y = ingot.kernel "reduce"(%x) {algorithm = "", problem = ""} : (tensor<2x3x4xi8>) -> tensor<1x3x1xi8> {
  ^bb0(%a: tensor<2x3x4xi8>):
    %0 = ingot.reduce umin %a axes [0, 2] : (tensor<2x3x4xi8>) -> tensor<1x3x1xi8>
    ingot.yield %0 : tensor<1x3x1xi8>
  }
  return %y : tensor<1x3x1xi8>
}
