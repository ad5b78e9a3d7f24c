// RUN: ingot-opt %s --ingot-simplify | FileCheck %s

!x = tensor<?x1xf32, #ingot.dims<n~8, 1>>
!y = tensor<?x4xf32, #ingot.dims<n~8, 4>>
!split = tensor<?x2x2xf32, #ingot.dims<n~8, 2, 2>>
!heads = tensor<2x?x2xf32, #ingot.dims<2, n~8, 2>>
!w = tensor<1x4xf32>

// The first has a bias and, after its head split, a scale. The second's matrix
// is defined late.
// CHECK-LABEL: @projections
// CHECK-DAG: %[[W:.*]] = ingot.constant dense<{{\[\[}}2.000000e+00, 4.000000e+00, 6.000000e+00, 8.000000e+00, 5.000000e+00, 6.000000e+00, 7.000000e+00, 8.000000e+00]]>
// CHECK-DAG: %[[B:.*]] = ingot.constant dense<{{\[\[}}8.000000e+00, 6.000000e+00, 4.000000e+00, 2.000000e+00, -0.000000e+00, -0.000000e+00, -0.000000e+00, -0.000000e+00]]>
// CHECK: %[[Y:.*]] = ingot.matmul %arg0, %[[W]]
// CHECK-NEXT: %[[SUM:.*]] = ingot.map %[[Y]], %[[B]]
// CHECK: %[[ALL:.*]] = ingot.reshape %[[SUM]] {{.*}} -> tensor<?x4x2xf32
// CHECK-NEXT: %[[Q:.*]] = ingot.slice %[[ALL]] starts [0, 0, 0] sizes #ingot.dims<n~8, 2, 2>
// CHECK-NEXT: ingot.transpose %[[Q]] [1, 0, 2]
// CHECK-NEXT: ingot.slice %[[ALL]] starts [0, 2, 0] sizes #ingot.dims<n~8, 2, 2>
// CHECK-NEXT: return
func.func @projections(%x: !x) -> (!heads, !split) {
  %wq = ingot.constant dense<[[1.0, 2.0, 3.0, 4.0]]> : !w
  %0 = ingot.matmul %x, %wq : (!x, !w) -> !y
  %b = ingot.constant dense<[[4.0, 3.0, 2.0, 1.0]]> : !w
  %1 = ingot.map %0, %b : (!y, !w) -> !y {
  ^bb0(%p: f32, %q: f32):
    %r = arith.addf %p, %q : f32
    ingot.yield %r : f32
  }
  %2 = ingot.reshape %1 : (!y) -> !split
  %3 = ingot.transpose %2 [1, 0, 2] : (!split) -> !heads
  %4 = ingot.map %3 : (!heads) -> !heads {
  ^bb0(%p: f32):
    %s = arith.constant 2.0 : f32
    %r = arith.mulf %p, %s : f32
    ingot.yield %r : f32
  }
  %wk = ingot.constant dense<[[5.0, 6.0, 7.0, 8.0]]> : !w
  %5 = ingot.matmul %x, %wk : (!x, !w) -> !y
  %6 = ingot.reshape %5 : (!y) -> !split
  return %4, %6 : !heads, !split
}

// One has an epilogue, and one has no constant matrix.
// CHECK-LABEL: @apart
// CHECK-COUNT-3: ingot.matmul
// CHECK-NOT: ingot.slice
func.func @apart(%x: !x, %w: !w) -> (!y, !split, !split) {
  %a = ingot.constant dense<[[1.0, 2.0, 3.0, 4.0]]> : !w
  %b = ingot.constant dense<[[5.0, 6.0, 7.0, 8.0]]> : !w
  %0 = ingot.matmul %x, %a : (!x, !w) -> !y
  %1 = ingot.matmul %x, %b : (!x, !w) -> !y
  %2 = ingot.matmul %x, %w : (!x, !w) -> !y
  %3 = ingot.map %0 : (!y) -> !y {
  ^bb0(%p: f32):
    %r = math.exp %p : f32
    ingot.yield %r : f32
  }
  %4 = ingot.reshape %1 : (!y) -> !split
  %5 = ingot.reshape %2 : (!y) -> !split
  return %3, %4, %5 : !y, !split, !split
}
