// RUN: ingot-opt %s --split-input-file --verify-diagnostics --ingot-kernels-to-linalg \
// RUN:   --mlir-print-local-scope | FileCheck %s

// After a reduction, `out` reads in order and writes through the transposes.
// CHECK-LABEL: func private @reduce_0
// CHECK-NOT:     ingot.name = "transpose"
// CHECK:         linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d2, d0, d1)>]
// CHECK-SAME:      ingot.name = "out"
func.func @main(%x: tensor<2x3x4xf32>) -> tensor<4x1x3xf32> {
  %y = ingot.kernel "reduce"(%x) {algorithm = "", problem = ""} : (tensor<2x3x4xf32>) -> tensor<4x1x3xf32> {
  ^bb0(%a: tensor<2x3x4xf32>):
    %0 = ingot.reduce sum %a axes [0] : (tensor<2x3x4xf32>) -> tensor<1x3x4xf32>
    %1 = ingot.transpose %0 [1, 0, 2] : (tensor<1x3x4xf32>) -> tensor<3x1x4xf32>
    %2 = ingot.transpose %1 [2, 1, 0] : (tensor<3x1x4xf32>) -> tensor<4x1x3xf32>
    ingot.yield %2 : tensor<4x1x3xf32>
  }
  return %y : tensor<4x1x3xf32>
}

// -----

// Without one, it writes the first result in order.
// CHECK-LABEL: func private @elementwise_0
// CHECK:         linalg.generic
// CHECK-SAME:      -> (d1, d2, d0)>, {{.*}} -> (d1, d2, d0)>, {{.*}} -> (d0, d1, d2)>, {{.*}} -> (d1, d2, d0)>]
// CHECK-SAME:      ins(%arg0, %arg0
// CHECK-SAME:      ingot.name = "out"
func.func @main(%x: tensor<2x3x4xf32>) -> (tensor<4x2x3xf32>, tensor<2x3x4xf32>) {
  %y:2 = ingot.kernel "elementwise"(%x) {algorithm = "", problem = ""}
      : (tensor<2x3x4xf32>) -> (tensor<4x2x3xf32>, tensor<2x3x4xf32>) {
  ^bb0(%a: tensor<2x3x4xf32>):
    %0 = ingot.transpose %a [2, 0, 1] : (tensor<2x3x4xf32>) -> tensor<4x2x3xf32>
    ingot.yield %0, %a : tensor<4x2x3xf32>, tensor<2x3x4xf32>
  }
  return %y#0, %y#1 : tensor<4x2x3xf32>, tensor<2x3x4xf32>
}

// -----

// A transpose that another result is computed from stays a stage.
// CHECK-LABEL: func private @elementwise_0
// CHECK:         %[[T:.*]] = linalg.generic {{.*}} ingot.name = "transpose"
// CHECK:         linalg.generic {{.*}} ins(%[[T]], {{.*}} ingot.name = "out"
func.func @main(%x: tensor<2x3xf32>) -> (tensor<3x2xf32>, tensor<3x2xf32>) {
  %y:2 = ingot.kernel "elementwise"(%x) {algorithm = "", problem = ""}
      : (tensor<2x3xf32>) -> (tensor<3x2xf32>, tensor<3x2xf32>) {
  ^bb0(%a: tensor<2x3xf32>):
    %0 = ingot.transpose %a [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
    %1 = ingot.map %0 : (tensor<3x2xf32>) -> tensor<3x2xf32> {
    ^bb0(%e: f32):
      %r = math.exp %e : f32
      ingot.yield %r : f32
    }
    ingot.yield %0, %1 : tensor<3x2xf32>, tensor<3x2xf32>
  }
  return %y#0, %y#1 : tensor<3x2xf32>, tensor<3x2xf32>
}

// -----

func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = ingot.kernel "elementwise"(%x) {algorithm = "", problem = ""} : (tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%a: tensor<2xf32>):
    // expected-error @+1 {{'math.exp' op has no lowering to linalg}}
    %0 = math.exp %a : tensor<2xf32>
    ingot.yield %0 : tensor<2xf32>
  }
  return %y : tensor<2xf32>
}
