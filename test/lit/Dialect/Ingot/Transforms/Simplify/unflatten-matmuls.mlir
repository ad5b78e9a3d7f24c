// RUN: ingot-opt %s --ingot-unflatten-matmuls | FileCheck %s

!x = tensor<?x3x4xf32, #ingot.dims<n~8, 3, 4>>
!rows = tensor<?x4xf32, #ingot.dims<3 * n~8, 4>>
!flat = tensor<?x2xf32, #ingot.dims<3 * n~8, 2>>
!y = tensor<?x3x2xf32, #ingot.dims<n~8, 3, 2>>

// CHECK-LABEL: @gemm
// CHECK-NEXT: %[[Y:.*]] = ingot.matmul %arg0, %arg1
// CHECK-NEXT: %[[B:.*]] = ingot.constant {{.*}} : tensor<1x1x2xf32>
// CHECK-NEXT: %[[SUM:.*]] = ingot.map %[[Y]], %[[B]]
// CHECK-NOT: ingot.reshape
// CHECK: return %[[SUM]]
func.func @gemm(%x: !x, %w: tensor<4x2xf32>) -> !y {
  %b = ingot.constant dense<[[1.0, 2.0]]> : tensor<1x2xf32>
  %0 = ingot.reshape %x : (!x) -> !rows
  %1 = ingot.matmul %0, %w : (!rows, tensor<4x2xf32>) -> !flat
  %2 = ingot.map %1, %b : (!flat, tensor<1x2xf32>) -> !flat {
  ^bb0(%p: f32, %q: f32):
    %r = arith.addf %p, %q : f32
    ingot.yield %r : f32
  }
  %3 = ingot.reshape %2 : (!flat) -> !y
  return %3 : !y
}

// CHECK-LABEL: @columns_change
// CHECK-NEXT: ingot.reshape
// CHECK-NEXT: ingot.matmul
// CHECK-NEXT: ingot.reshape
!other = tensor<?x2x3xf32, #ingot.dims<n~8, 2, 3>>
func.func @columns_change(%x: !x, %w: tensor<4x2xf32>) -> !other {
  %0 = ingot.reshape %x : (!x) -> !rows
  %1 = ingot.matmul %0, %w : (!rows, tensor<4x2xf32>) -> !flat
  %2 = ingot.reshape %1 : (!flat) -> !other
  return %2 : !other
}
