// RUN: ingot-opt %s --ingot-layout | FileCheck %s --implicit-check-not=ingot.transpose

!nhwc = tensor<?x?x?x4xf32, #ingot.dims<n~1, h~8, w~8, 4>>
!nchw = tensor<?x4x?x?xf32, #ingot.dims<n~1, 4, h~8, w~8>>
!planes = tensor<?x4x?xf32, #ingot.dims<n~1, 4, h~8 * w~8>>
!tokens = tensor<?x?x4xf32, #ingot.dims<n~1, h~8 * w~8, 4>>
!rows = tensor<1x4x?x1xi64, #ingot.dims<1, 4, h~8, 1>>

// The transposes cancel through a reshape that merges dynamic axes.
// CHECK-LABEL: @through
// CHECK: ingot.iota axis 1 : tensor<1x?x1x4xi64
// CHECK: ingot.map %arg0
// CHECK: ingot.reshape {{.*}} -> tensor<?x?x4xf32, #ingot.dims<n~1, h~8 * w~8, 4>>
func.func @through(%x: !nhwc) -> !tokens {
  %0 = ingot.transpose %x [0, 3, 1, 2] : (!nhwc) -> !nchw
  %i = ingot.iota axis 2 : !rows
  %1 = ingot.map %0, %i : (!nchw, !rows) -> !nchw {
  ^bb0(%p: f32, %q: i64):
    %f = arith.sitofp %q : i64 to f32
    %v = arith.addf %p, %f : f32
    ingot.yield %v : f32
  }
  %2 = ingot.reshape %1 : (!nchw) -> !planes
  %3 = ingot.transpose %2 [0, 2, 1] : (!planes) -> !tokens
  return %3 : !tokens
}

!crossed = tensor<?x?x4xf32, #ingot.dims<h~8 * w~8, n~1, 4>>
!mixed = tensor<?x4x?xf32, #ingot.dims<h~8 * w~8, 4, n~1>>

// Here the ranks and static extents are the same, but the axes are others.
// CHECK-LABEL: @across
// CHECK: ingot.transpose
// CHECK: ingot.reshape
// CHECK: ingot.transpose
func.func @across(%x: !tokens) -> !crossed {
  %0 = ingot.transpose %x [0, 2, 1] : (!tokens) -> !planes
  %1 = ingot.reshape %0 : (!planes) -> !mixed
  %2 = ingot.transpose %1 [0, 2, 1] : (!mixed) -> !crossed
  return %2 : !crossed
}
