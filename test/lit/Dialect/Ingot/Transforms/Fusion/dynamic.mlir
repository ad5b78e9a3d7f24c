// RUN: ingot-opt %s --ingot-fuse | FileCheck %s --implicit-check-not=ingot.kernel

!x = tensor<?x?x8xf32, #ingot.dims<b~2, s~16, 8>>
!swapped = tensor<?x?x8xf32, #ingot.dims<s~16, b~2, 8>>
!rows = tensor<?x8xf32, #ingot.dims<b~2 * s~16, 8>>
!w = tensor<8x8xf32>

// CHECK-LABEL: @sinks_a_reshape
// CHECK: ingot.kernel "matmul"{{.*}} problem = "[b * s]x8xf32 * 8x8xf32"
// CHECK: arith.addf
func.func @sinks_a_reshape(%x: !rows, %w: !w, %bias: tensor<1x1x8xf32>) -> !x {
  %0 = ingot.matmul %x, %w : (!rows, !w) -> !rows
  %1 = ingot.reshape %0 : (!rows) -> !x
  %2 = ingot.map %1, %bias : (!x, tensor<1x1x8xf32>) -> !x {
  ^bb0(%p: f32, %q: f32):
    %v = arith.addf %p, %q : f32
    ingot.yield %v : f32
  }
  return %2 : !x
}

!heads = tensor<?x?x2x4xf32, #ingot.dims<b~2, s~16, 2, 4>>

// CHECK-LABEL: @static_factors
// CHECK: ingot.kernel "matmul"
// CHECK: ingot.transpose
// CHECK: ingot.reshape
func.func @static_factors(%x: tensor<?x?x4x2xf32, #ingot.dims<b~2, s~16, 4, 2>>, %w: !w) -> !x {
  %0 = ingot.transpose %x [0, 1, 3, 2] : (tensor<?x?x4x2xf32, #ingot.dims<b~2, s~16, 4, 2>>) -> !heads
  %1 = ingot.reshape %0 : (!heads) -> !x
  %2 = ingot.matmul %1, %w : (!x, !w) -> !x
  return %2 : !x
}

// The loads would have to divide by `s`.
// CHECK-LABEL: @dynamic_factors
// CHECK: ingot.kernel "elementwise"
// CHECK: ingot.reshape
// CHECK: ingot.kernel "matmul"
func.func @dynamic_factors(%x: !swapped, %w: !w) -> !rows {
  %0 = ingot.transpose %x [1, 0, 2] : (!swapped) -> !x
  %1 = ingot.reshape %0 : (!x) -> !rows
  %2 = ingot.matmul %1, %w : (!rows, !w) -> !rows
  return %2 : !rows
}

!square = tensor<?x?xf32, #ingot.dims<s~16, s~16>>
!column = tensor<?x1xi64, #ingot.dims<s~16, 1>>
!row = tensor<1x?xi64, #ingot.dims<1, s~16>>
!mask = tensor<?x?xi1, #ingot.dims<s~16, s~16>>

// Each kernel computes the comparison of positions anew.
// CHECK-LABEL: @positions
// CHECK: ingot.kernel "elementwise"(%arg0)
// CHECK-COUNT-2: ingot.iota
// CHECK: ingot.dim
// CHECK: ingot.kernel "elementwise"(%arg1)
// CHECK-COUNT-2: ingot.iota
// CHECK: ingot.dim
func.func @positions(%x: !square, %y: !square) -> (!square, !square) {
  %i = ingot.iota axis 0 : !column
  %j = ingot.iota axis 1 : !row
  %mask = ingot.map %i, %j : (!column, !row) -> !mask {
  ^bb0(%p: i64, %q: i64):
    %n = ingot.dim #ingot.dims<past~4> : index
    %past = arith.index_cast %n : index to i64
    %end = arith.addi %p, %past : i64
    %v = arith.cmpi sle, %q, %end : i64
    ingot.yield %v : i1
  }
  %0 = ingot.map %mask, %x : (!mask, !square) -> !square {
  ^bb0(%m: i1, %p: f32):
    %zero = arith.constant 0.0 : f32
    %v = arith.select %m, %p, %zero : f32
    ingot.yield %v : f32
  }
  %1 = ingot.map %mask, %y : (!mask, !square) -> !square {
  ^bb0(%m: i1, %p: f32):
    %one = arith.constant 1.0 : f32
    %v = arith.select %m, %p, %one : f32
    ingot.yield %v : f32
  }
  return %0, %1 : !square, !square
}

!one = tensor<1x?x8xf32, #ingot.dims<1, s~16, 8>>

// The map broadcasts the product over the batch.
// CHECK-LABEL: @broadcast_product
// CHECK: ingot.kernel "matmul"
// CHECK: ingot.kernel "elementwise"
func.func @broadcast_product(%x: !one, %w: !w, %y: !x) -> !x {
  %0 = ingot.matmul %x, %w : (!one, !w) -> !one
  %1 = ingot.map %0, %y : (!one, !x) -> !x {
  ^bb0(%p: f32, %q: f32):
    %v = arith.addf %p, %q : f32
    ingot.yield %v : f32
  }
  return %1 : !x
}
