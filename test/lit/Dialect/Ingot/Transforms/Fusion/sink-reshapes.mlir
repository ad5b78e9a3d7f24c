// RUN: ingot-opt %s --ingot-sink-reshapes | FileCheck %s

!flat = tensor<6x8xf32>
!m = tensor<8x8xf32>
!t = tensor<2x3x8xf32>

// CHECK-LABEL: @bias_and_activation
// CHECK: %[[P:.*]] = ingot.matmul
// CHECK: %[[B:.*]] = ingot.reshape %arg2 : (tensor<1x1x8xf32>) -> tensor<1x8xf32>
// CHECK: %[[S:.*]] = ingot.map %[[P]], %[[B]]
// CHECK-NOT: ingot.reshape
// CHECK: %[[T:.*]] = ingot.map %[[S]]
// CHECK-NOT: ingot.reshape
// CHECK: %[[Y:.*]] = ingot.map %[[S]], %[[T]]
// CHECK: %[[R:.*]] = ingot.reshape %[[Y]]
// CHECK: return %[[R]]
func.func @bias_and_activation(%x: !flat, %w: !m, %b: tensor<1x1x8xf32>) -> !t {
  %0 = ingot.matmul %x, %w : (!flat, !m) -> !flat
  %1 = ingot.reshape %0 : (!flat) -> !t
  %2 = ingot.map %1, %b : (!t, tensor<1x1x8xf32>) -> !t {
  ^bb0(%p: f32, %q: f32):
    %v = arith.addf %p, %q : f32
    ingot.yield %v : f32
  }
  %3 = ingot.map %2 : (!t) -> !t {
  ^bb0(%p: f32):
    %v = math.erf %p : f32
    ingot.yield %v : f32
  }
  %4 = ingot.map %2, %3 : (!t, !t) -> !t {
  ^bb0(%p: f32, %q: f32):
    %v = arith.mulf %p, %q : f32
    ingot.yield %v : f32
  }
  return %4 : !t
}

// Of the six rows, the operand tells three apart.
// CHECK-LABEL: @broadcast_splits_an_axis
// CHECK: %[[R:.*]] = ingot.reshape
// CHECK: ingot.map %[[R]], %arg2
func.func @broadcast_splits_an_axis(%x: !flat, %w: !m, %b: tensor<1x3x8xf32>) -> !t {
  %0 = ingot.matmul %x, %w : (!flat, !m) -> !flat
  %1 = ingot.reshape %0 : (!flat) -> !t
  %2 = ingot.map %1, %b : (!t, tensor<1x3x8xf32>) -> !t {
  ^bb0(%p: f32, %q: f32):
    %v = arith.addf %p, %q : f32
    ingot.yield %v : f32
  }
  return %2 : !t
}

// CHECK-LABEL: @stays_with_a_reduction
// CHECK: %[[R:.*]] = ingot.reshape
// CHECK: %[[M:.*]] = ingot.reduce max %[[R]]
// CHECK: ingot.map %[[R]], %[[M]]
func.func @stays_with_a_reduction(%x: !flat, %w: !m) -> !t {
  %0 = ingot.matmul %x, %w : (!flat, !m) -> !flat
  %1 = ingot.reshape %0 : (!flat) -> !t
  %2 = ingot.reduce max %1 axes [2] : (!t) -> tensor<2x3x1xf32>
  %3 = ingot.map %1, %2 : (!t, tensor<2x3x1xf32>) -> !t {
  ^bb0(%p: f32, %q: f32):
    %v = arith.subf %p, %q : f32
    ingot.yield %v : f32
  }
  return %3 : !t
}
