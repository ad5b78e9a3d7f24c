// RUN: ingot-opt %s --ingot-fuse | FileCheck %s --implicit-check-not=ingot.kernel

!t = tensor<4x8xf32>
!m = tensor<8x8xf32>
!column = tensor<4x1xf32>

// CHECK-LABEL: @softmax
// CHECK: %[[A:.*]] = ingot.kernel "matmul"
// CHECK: ingot.kernel "reduce"(%[[A]]) {algorithm = "reduce", problem = "max 4x8xf32 axes 1"}
func.func @softmax(%x: !t, %w: !m) -> !t {
  %0 = ingot.matmul %x, %w : (!t, !m) -> !t
  %1 = ingot.reduce max %0 axes [1] : (!t) -> !column
  %2 = ingot.map %0, %1 : (!t, !column) -> !t {
  ^bb0(%p: f32, %q: f32):
    %v = arith.subf %p, %q : f32
    ingot.yield %v : f32
  }
  %3 = ingot.map %2 : (!t) -> !t {
  ^bb0(%p: f32):
    %v = math.exp %p : f32
    ingot.yield %v : f32
  }
  %4 = ingot.reduce sum %3 axes [1] : (!t) -> !column
  %5 = ingot.map %3, %4 : (!t, !column) -> !t {
  ^bb0(%p: f32, %q: f32):
    %v = arith.divf %p, %q : f32
    ingot.yield %v : f32
  }
  return %5 : !t
}

// The square does not become a second output of the product.
// CHECK-LABEL: @two_moments
// CHECK: %[[A:.*]] = ingot.kernel "matmul"
// CHECK: ingot.kernel "reduce"(%[[A]])
func.func @two_moments(%x: !t, %w: !m) -> !t {
  %0 = ingot.matmul %x, %w : (!t, !m) -> !t
  %1 = ingot.reduce sum %0 axes [1] : (!t) -> !column
  %2 = ingot.map %0, %0 : (!t, !t) -> !t {
  ^bb0(%p: f32, %q: f32):
    %v = arith.mulf %p, %q : f32
    ingot.yield %v : f32
  }
  %3 = ingot.reduce sum %2 axes [1] : (!t) -> !column
  %4 = ingot.map %3, %1 : (!column, !column) -> !column {
  ^bb0(%p: f32, %q: f32):
    %v = arith.subf %p, %q : f32
    ingot.yield %v : f32
  }
  %5 = ingot.map %0, %4 : (!t, !column) -> !t {
  ^bb0(%p: f32, %q: f32):
    %v = arith.divf %p, %q : f32
    ingot.yield %v : f32
  }
  return %5 : !t
}

// CHECK-LABEL: @other_axes
// CHECK: ingot.kernel "reduce"
// CHECK: arith.subf
// CHECK: ingot.kernel "reduce"
func.func @other_axes(%x: !t) -> tensor<1x8xf32> {
  %0 = ingot.reduce max %x axes [1] : (!t) -> !column
  %1 = ingot.map %x, %0 : (!t, !column) -> !t {
  ^bb0(%p: f32, %q: f32):
    %v = arith.subf %p, %q : f32
    ingot.yield %v : f32
  }
  %2 = ingot.reduce sum %1 axes [0] : (!t) -> tensor<1x8xf32>
  return %2 : tensor<1x8xf32>
}

// CHECK-LABEL: @outputs_of_two_shapes
// CHECK: %[[E:.*]] = ingot.kernel "elementwise"(%arg0)
// CHECK: %[[S:.*]] = ingot.kernel "reduce"(%[[E]])
// CHECK: math.sqrt
// CHECK: ingot.kernel "elementwise"(%[[E]], %[[S]])
func.func @outputs_of_two_shapes(%x: !t) -> (!t, !column) {
  %0 = ingot.map %x : (!t) -> !t {
  ^bb0(%p: f32):
    %v = math.exp %p : f32
    ingot.yield %v : f32
  }
  %1 = ingot.reduce sum %0 axes [1] : (!t) -> !column
  %2 = ingot.map %1 : (!column) -> !column {
  ^bb0(%p: f32):
    %v = math.sqrt %p : f32
    ingot.yield %v : f32
  }
  %3 = ingot.map %0, %2 : (!t, !column) -> !t {
  ^bb0(%p: f32, %q: f32):
    %v = arith.divf %p, %q : f32
    ingot.yield %v : f32
  }
  return %3, %2 : !t, !column
}
