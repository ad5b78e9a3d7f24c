// RUN: ingot-opt %s --ingot-form-kernels=max-ops=2 --allow-unregistered-dialect --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=ingot.kernel

!t = tensor<f32>

// CHECK-LABEL: @size
// CHECK: ingot.kernel "elementwise"(%arg0) {algorithm = "elementwise", problem = "f32"}
// CHECK: math.exp
// CHECK: math.sin
// CHECK: ingot.kernel "elementwise"
// CHECK: math.cos
func.func @size(%x: !t) -> !t {
  %0 = ingot.map %x : (!t) -> !t {
  ^bb0(%p: f32):
    %v = math.exp %p : f32
    ingot.yield %v : f32
  }
  %1 = ingot.map %0 : (!t) -> !t {
  ^bb0(%p: f32):
    %v = math.sin %p : f32
    ingot.yield %v : f32
  }
  %2 = ingot.map %1 : (!t) -> !t {
  ^bb0(%p: f32):
    %v = math.cos %p : f32
    ingot.yield %v : f32
  }
  return %2 : !t
}

// CHECK-LABEL: @opaque
// CHECK: ingot.kernel "elementwise"
// CHECK: ingot.kernel "acme.warp"
// CHECK: ingot.kernel "elementwise"
func.func @opaque(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %0 = ingot.transpose %x [1, 0] : (tensor<4x4xf32>) -> tensor<4x4xf32>
  %1 = "acme.warp"(%0) : (tensor<4x4xf32>) -> tensor<4x4xf32>
  %2 = ingot.map %1 : (tensor<4x4xf32>) -> tensor<4x4xf32> {
  ^bb0(%p: f32):
    %v = math.cos %p : f32
    ingot.yield %v : f32
  }
  return %2 : tensor<4x4xf32>
}

// -----

func.func @scalar(%x: f32) -> f32 {
  // expected-error @+1 {{cannot be part of a kernel: it must compute ranked tensors}}
  %0 = "acme.scale"(%x) : (f32) -> f32
  return %0 : f32
}
