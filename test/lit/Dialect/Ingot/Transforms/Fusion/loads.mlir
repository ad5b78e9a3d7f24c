// RUN: ingot-opt %s --ingot-fuse | FileCheck %s --implicit-check-not=ingot.kernel

!t = tensor<4x8xf32>
!m = tensor<8x8xf32>
!row = tensor<1x8xf32>
!cube = tensor<4x4x4xf32>
!pooled = tensor<3x3x4xf32>

// CHECK-LABEL: @copied_into_each_user
// CHECK: ingot.kernel "matmul"(%arg0, %arg1)
// CHECK: ingot.slice
// CHECK: ingot.pad
// CHECK: ingot.kernel "elementwise"(%arg0, %arg2)
// CHECK: ingot.slice
// CHECK: ingot.pad
// CHECK: ingot.broadcast
func.func @copied_into_each_user(%x: !m, %w: !m, %y: !row) -> (!t, !t) {
  %0 = ingot.slice %x starts [0, 1] sizes [4, 7] steps [2, 1] : (!m) -> tensor<4x7xf32>
  %1 = ingot.pad constant %0 low [0, 1] high [0, 0] {value = 0.0 : f32} : (tensor<4x7xf32>) -> !t
  %2 = ingot.matmul %1, %w : (!t, !m) -> !t
  %3 = ingot.broadcast %y : (!row) -> !t
  %4 = ingot.map %1, %3 : (!t, !t) -> !t {
  ^bb0(%p: f32, %q: f32):
    %v = arith.addf %p, %q : f32
    ingot.yield %v : f32
  }
  return %2, %4 : !t, !t
}

// CHECK-LABEL: @reshapes
// CHECK: %[[VIEW:.*]] = ingot.reshape %arg0
// CHECK: ingot.kernel "matmul"(%[[VIEW]], %arg1)
// CHECK: ingot.transpose
// CHECK: ingot.reshape
// CHECK: ingot.matmul
func.func @reshapes(%x: !m, %w: !m) -> !m {
  %0 = ingot.reshape %x : (!m) -> !cube
  %1 = ingot.transpose %0 [1, 0, 2] : (!cube) -> !cube
  %2 = ingot.reshape %1 : (!cube) -> !m
  %3 = ingot.matmul %2, %w : (!m, !m) -> !m
  return %3 : !m
}

// With a producer, its stores transpose and the reshape stays a view.
// CHECK-LABEL: @stores_before_a_reshape
// CHECK: %[[A:.*]] = ingot.kernel "matmul"
// CHECK: ingot.transpose
// CHECK: %[[VIEW:.*]] = ingot.reshape %[[A]]
// CHECK: ingot.kernel "matmul"(%[[VIEW]], %arg1)
func.func @stores_before_a_reshape(%x: !cube, %w: !m) -> !m {
  %0 = ingot.matmul %x, %x : (!cube, !cube) -> !cube
  %1 = ingot.transpose %0 [1, 0, 2] : (!cube) -> !cube
  %2 = ingot.reshape %1 : (!cube) -> !m
  %3 = ingot.matmul %2, %w : (!m, !m) -> !m
  return %3 : !m
}

// CHECK-LABEL: @pool_keeps_its_rows
// CHECK: ingot.kernel "pool"(%arg0) {algorithm = "pool", problem = "max 4x4x4xf32 window 2,2,1"}
// CHECK: %[[T:.*]] = ingot.kernel "elementwise"(%arg0)
// CHECK: ingot.kernel "pool"(%[[T]])
// CHECK: ingot.kernel "elementwise"(%{{.*}}, %arg1)
func.func @pool_keeps_its_rows(%x: !cube, %y: tensor<4x3x3xf32>) -> (!pooled, !pooled) {
  %0 = ingot.transpose %x [1, 0, 2] : (!cube) -> !cube
  %1 = ingot.pool max %0 window [2, 2, 1] strides [1, 1, 1] dilations [1, 1, 1] low [0, 0, 0] high [0, 0, 0] : (!cube) -> !pooled
  %2 = ingot.transpose %x [1, 2, 0] : (!cube) -> !cube
  %3 = ingot.pool max %2 window [2, 2, 1] strides [1, 1, 1] dilations [1, 1, 1] low [0, 0, 0] high [0, 0, 0] : (!cube) -> !pooled
  %4 = ingot.transpose %y [1, 2, 0] : (tensor<4x3x3xf32>) -> !pooled
  %5 = ingot.map %3, %4 : (!pooled, !pooled) -> !pooled {
  ^bb0(%p: f32, %q: f32):
    %v = arith.addf %p, %q : f32
    ingot.yield %v : f32
  }
  return %1, %5 : !pooled, !pooled
}

// CHECK-LABEL: @computed_addresses_read_memory
// CHECK: %[[A:.*]] = ingot.kernel "elementwise"(%arg0)
// CHECK: %[[B:.*]] = ingot.kernel "elementwise"(%[[A]], %arg1)
// CHECK: ingot.gather
// CHECK: math.exp
// CHECK: ingot.kernel "matmul"(%[[B]], %arg0)
// CHECK: ingot.pad reflect
func.func @computed_addresses_read_memory(%x: !m, %i: tensor<3xi64>) -> !t {
  %0 = ingot.transpose %x [1, 0] : (!m) -> !m
  %1 = ingot.gather %0, %i axis 0 : (!m, tensor<3xi64>) -> tensor<3x8xf32>
  %2 = ingot.map %1 : (tensor<3x8xf32>) -> tensor<3x8xf32> {
  ^bb0(%p: f32):
    %v = math.exp %p : f32
    ingot.yield %v : f32
  }
  %3 = ingot.pad reflect %2 low [1, 0] high [0, 0] : (tensor<3x8xf32>) -> !t
  %4 = ingot.matmul %3, %x : (!t, !m) -> !t
  return %4 : !t
}

// CHECK-LABEL: @gate
// CHECK: ingot.kernel "matmul"(%arg0, %arg1, %arg2)
// CHECK: arith.mulf
// CHECK: ingot.matmul
func.func @gate(%x: !t, %g: !row, %w: !m) -> !t {
  %0 = ingot.map %x, %g : (!t, !row) -> !t {
  ^bb0(%p: f32, %q: f32):
    %v = arith.mulf %p, %q : f32
    ingot.yield %v : f32
  }
  %1 = ingot.matmul %0, %w : (!t, !m) -> !t
  return %1 : !t
}

// CHECK-LABEL: @expensive_gate
// CHECK: ingot.kernel "elementwise"
// CHECK: ingot.kernel "matmul"
func.func @expensive_gate(%x: !t, %g: !row, %w: !m) -> !t {
  %0 = ingot.map %x, %g : (!t, !row) -> !t {
  ^bb0(%p: f32, %q: f32):
    %v = math.powf %p, %q : f32
    ingot.yield %v : f32
  }
  %1 = ingot.matmul %0, %w : (!t, !m) -> !t
  return %1 : !t
}

// CHECK-LABEL: @gate_prefers_its_producer
// CHECK: ingot.kernel "matmul"(%arg0, %arg2, %arg1)
// CHECK: arith.mulf
// CHECK: ingot.kernel "matmul"
func.func @gate_prefers_its_producer(%x: !t, %g: !row, %w: !m) -> !t {
  %0 = ingot.matmul %x, %w : (!t, !m) -> !t
  %1 = ingot.map %0, %g : (!t, !row) -> !t {
  ^bb0(%p: f32, %q: f32):
    %v = arith.mulf %p, %q : f32
    ingot.yield %v : f32
  }
  %2 = ingot.matmul %1, %w : (!t, !m) -> !t
  return %2 : !t
}

// CHECK-LABEL: @concat_stays_outside
// CHECK: %[[A:.*]] = ingot.kernel "elementwise"(%arg0)
// CHECK: ingot.concat %[[A]], %arg1
func.func @concat_stays_outside(%x: !row, %y: !t) -> !m {
  %0 = ingot.broadcast %x : (!row) -> !t
  %1 = ingot.concat %0, %y axis 0 : (!t, !t) -> !m
  return %1 : !m
}
