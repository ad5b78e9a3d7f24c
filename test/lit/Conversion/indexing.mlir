// RUN: ingot-opt %s --split-input-file --ingot-kernels-to-linalg --mlir-print-local-scope \
// RUN:   | FileCheck %s

// CHECK-LABEL: func private @elementwise_0
// CHECK:         -> (d0, d1 floordiv 4, d1 mod 4)>{{.*}}ingot.name = "reshape"
// A loop that covers only the start of an axis does not index it bare.
// CHECK:         -> (d0 mod 5, d1 * -2 + 7)>{{.*}}ingot.name = "slice"
// CHECK:         -> (d1, d0)>{{.*}}ingot.name = "transpose"
// CHECK:         -> (d0, 0)>{{.*}}ingot.name = "broadcast"
// CHECK:         ingot.name = "map"
// CHECK:         ingot.name = "map1"
// CHECK:         ingot.name = "out"
func.func @main(%x: tensor<5x3x4xf32>) -> tensor<3x7xf32> {
  %y = ingot.kernel "elementwise"(%x) {algorithm = "", problem = ""} : (tensor<5x3x4xf32>) -> tensor<3x7xf32> {
  ^bb0(%a: tensor<5x3x4xf32>):
    %0 = ingot.reshape %a : (tensor<5x3x4xf32>) -> tensor<5x12xf32>
    %1 = ingot.slice %0 starts [0, 7] sizes [1, 3] steps [1, -2] : (tensor<5x12xf32>) -> tensor<1x3xf32>
    %2 = ingot.transpose %1 [1, 0] : (tensor<1x3xf32>) -> tensor<3x1xf32>
    %3 = ingot.broadcast %2 : (tensor<3x1xf32>) -> tensor<3x7xf32>
    %4 = ingot.map %3 : (tensor<3x7xf32>) -> tensor<3x7xf32> {
    ^bb0(%e: f32):
      %r = math.exp %e : f32
      ingot.yield %r : f32
    }
    %5 = ingot.map %4, %2 : (tensor<3x7xf32>, tensor<3x1xf32>) -> tensor<3x7xf32> {
    ^bb0(%e: f32, %f: f32):
      %r = arith.addf %e, %f : f32
      ingot.yield %r : f32
    }
    ingot.yield %5 : tensor<3x7xf32>
  }
  return %y : tensor<3x7xf32>
}

// -----

// The constant moves to the entry. A bad index fails the run, and reads row 0.
// CHECK-LABEL: func @main
// CHECK:         %[[TABLE:.*]] = ingot.constant
// CHECK:         call @gather_0(%arg0, %[[TABLE]])
// CHECK:       func private @gather_0
// CHECK:         %[[ZERO:.*]] = arith.constant 0 : i64
// CHECK:         %[[OK:.*]] = arith.cmpi ult, %[[I:.*]], %c5_i64
// CHECK:         cf.assert %[[OK]], "node '/embed': an index is outside [-5, 4]"
// CHECK:         %[[SAFE:.*]] = arith.select %[[OK]], %[[I]], %[[ZERO]]
// CHECK:         %[[ROW:.*]] = arith.index_cast %[[SAFE]]
// CHECK:         tensor.extract %arg1[%[[ROW]], %{{.*}}]
func.func @main(%i: tensor<3xi32>) -> tensor<3x2xf32> {
  %y = ingot.kernel "gather"(%i) {algorithm = "", problem = ""} : (tensor<3xi32>) -> tensor<3x2xf32> {
  ^bb0(%a: tensor<3xi32>):
    %table = ingot.constant dense<1.0> : tensor<5x2xf32>
    %0 = ingot.gather %table, %a axis 0 : (tensor<5x2xf32>, tensor<3xi32>) -> tensor<3x2xf32> loc("/embed")
    ingot.yield %0 : tensor<3x2xf32>
  }
  return %y : tensor<3x2xf32>
}

// -----

// CHECK-LABEL: func private @elementwise_0
// CHECK:         ingot.name = "pad"
// CHECK:           %[[ROW:.*]] = linalg.index 0
// CHECK:           affine.apply affine_map<(d0) -> ((d0 - 2) mod 6)>
// CHECK:           %[[COLUMN:.*]] = arith.minsi
// CHECK:           tensor.extract %arg0[%[[ROW]], %[[COLUMN]]]
func.func @main(%x: tensor<2x4xf32>) -> tensor<2x7xf32> {
  %y = ingot.kernel "elementwise"(%x) {algorithm = "", problem = ""} : (tensor<2x4xf32>) -> tensor<2x7xf32> {
  ^bb0(%a: tensor<2x4xf32>):
    %0 = ingot.pad reflect %a low [0, 2] high [0, 1] : (tensor<2x4xf32>) -> tensor<2x7xf32>
    ingot.yield %0 : tensor<2x7xf32>
  }
  return %y : tensor<2x7xf32>
}
