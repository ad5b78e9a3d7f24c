// RUN: ingot-opt %s --ingot-narrow-maps | FileCheck %s

!row = tensor<1x8xf32>
!t = tensor<4x8xf32>

// The last map is returned, and so keeps its shape.
// CHECK-LABEL: @chain
// CHECK: ingot.map {{.*}} : (tensor<1x8xf32>) -> tensor<1x8xf32>
// CHECK: ingot.map {{.*}} : (tensor<1x8xf32>) -> tensor<4x8xf32>
func.func @chain(%x: !row) -> !t {
  %0 = ingot.map %x : (!row) -> !t {
  ^bb0(%p: f32):
    %v = math.exp %p : f32
    ingot.yield %v : f32
  }
  %1 = ingot.map %0 : (!t) -> !t {
  ^bb0(%p: f32):
    %v = math.sin %p : f32
    ingot.yield %v : f32
  }
  return %1 : !t
}
