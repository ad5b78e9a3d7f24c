// RUN: ingot-opt %s --ingot-fuse | FileCheck %s --implicit-check-not=ingot.kernel
// RUN: ingot-opt %s --ingot-fuse=opt-level=0 | FileCheck %s --check-prefix=O0

!t = tensor<4x8xf32>
!m = tensor<8x8xf32>
!row = tensor<1x8xf32>
!image = tensor<1x6x6x8xf32>

// CHECK-LABEL: @bias_and_silu
// CHECK: ingot.constant
// CHECK: ingot.kernel "matmul"(%arg0, %arg1, %{{.*}}) {algorithm = "matmul", problem = "4x8xf32 * 8x8xf32"} : ({{.*}}) -> tensor<4x8xf32> {
// O0-LABEL: @bias_and_silu
// O0: ingot.kernel "matmul"
// O0-COUNT-3: ingot.kernel "elementwise"({{.*}}) {algorithm = "elementwise", problem = "4x8xf32"}
func.func @bias_and_silu(%x: !t, %w: !m) -> !t {
  %0 = ingot.matmul %x, %w : (!t, !m) -> !t
  %b = ingot.constant dense<1.0> : !row
  %1 = ingot.map %0, %b : (!t, !row) -> !t {
  ^bb0(%p: f32, %q: f32):
    %v = arith.addf %p, %q : f32
    ingot.yield %v : f32
  }
  %2 = ingot.map %1 : (!t) -> !t {
  ^bb0(%p: f32):
    %v = math.tanh %p : f32
    ingot.yield %v : f32
  }
  %3 = ingot.map %1, %2 : (!t, !t) -> !t {
  ^bb0(%p: f32, %q: f32):
    %v = arith.mulf %p, %q : f32
    ingot.yield %v : f32
  }
  return %3 : !t
}

// CHECK-LABEL: @several_outputs
// CHECK: %[[K:.*]]:2 = ingot.kernel "matmul"
// CHECK: return %[[K]]#1, %[[K]]#0
func.func @several_outputs(%x: !t, %w: !m) -> (!t, !t) {
  %0 = ingot.matmul %x, %w : (!t, !m) -> !t
  %1 = ingot.map %0 : (!t) -> !t {
  ^bb0(%p: f32):
    %v = math.exp %p : f32
    ingot.yield %v : f32
  }
  return %1, %0 : !t, !t
}

// CHECK-LABEL: @residual_joins_the_later_producer
// CHECK: %[[A:.*]] = ingot.kernel "matmul"(%arg0, %arg1)
// CHECK: ingot.kernel "matmul"(%[[A]], %arg1)
// CHECK: arith.addf
func.func @residual_joins_the_later_producer(%x: !t, %w: !m) -> !t {
  %0 = ingot.matmul %x, %w : (!t, !m) -> !t
  %1 = ingot.matmul %0, %w : (!t, !m) -> !t
  %2 = ingot.map %0, %1 : (!t, !t) -> !t {
  ^bb0(%p: f32, %q: f32):
    %v = arith.addf %p, %q : f32
    ingot.yield %v : f32
  }
  return %2 : !t
}

// The second product reads the first, so the sum cannot join the first.
// CHECK-LABEL: @no_cycle
// CHECK: %[[A:.*]] = ingot.kernel "matmul"(%arg0, %arg1)
// CHECK: %[[B:.*]] = ingot.kernel "matmul"(%arg2, %[[A]])
// CHECK: ingot.kernel "elementwise"(%[[A]], %[[B]])
func.func @no_cycle(%x: !t, %w: !m, %mean: tensor<1x4xf32>) -> !t {
  %0 = ingot.matmul %x, %w : (!t, !m) -> !t
  %1 = ingot.matmul %mean, %0 : (tensor<1x4xf32>, !t) -> !row
  %2 = ingot.map %0, %1 : (!t, !row) -> !t {
  ^bb0(%p: f32, %q: f32):
    %v = arith.addf %p, %q : f32
    ingot.yield %v : f32
  }
  return %2 : !t
}

// Here nothing reads the first product, which so waits for the second.
// CHECK-LABEL: @producer_moves_down
// CHECK: %[[B:.*]] = ingot.kernel "matmul"(%arg2, %arg1)
// CHECK: ingot.kernel "matmul"(%arg0, %arg1, %[[B]])
func.func @producer_moves_down(%x: !t, %w: !m, %y: !row) -> !t {
  %0 = ingot.matmul %x, %w : (!t, !m) -> !t
  %1 = ingot.matmul %y, %w : (!row, !m) -> !row
  %2 = ingot.map %0, %1 : (!t, !row) -> !t {
  ^bb0(%p: f32, %q: f32):
    %v = arith.addf %p, %q : f32
    ingot.yield %v : f32
  }
  return %2 : !t
}

// CHECK-LABEL: @side_chain_is_merged
// CHECK: ingot.kernel "matmul"(%arg0, %arg1, %arg2)
func.func @side_chain_is_merged(%x: !t, %w: !m, %y: !t) -> !t {
  %0 = ingot.matmul %x, %w : (!t, !m) -> !t
  %1 = ingot.map %y : (!t) -> !t {
  ^bb0(%p: f32):
    %v = math.exp %p : f32
    ingot.yield %v : f32
  }
  %2 = ingot.map %0, %1 : (!t, !t) -> !t {
  ^bb0(%p: f32, %q: f32):
    %v = arith.addf %p, %q : f32
    ingot.yield %v : f32
  }
  return %2 : !t
}

// Fused, each exponential would be computed four times.
// CHECK-LABEL: @broadcast_work_is_not_repeated
// CHECK: ingot.kernel "elementwise"(%arg1)
// CHECK: ingot.kernel "elementwise"(%arg0,
func.func @broadcast_work_is_not_repeated(%x: !t, %y: !row) -> !t {
  %0 = ingot.map %y : (!row) -> !row {
  ^bb0(%p: f32):
    %v = math.exp %p : f32
    ingot.yield %v : f32
  }
  %1 = ingot.map %x, %0 : (!t, !row) -> !t {
  ^bb0(%p: f32, %q: f32):
    %v = arith.addf %p, %q : f32
    ingot.yield %v : f32
  }
  return %1 : !t
}

// CHECK-LABEL: @own_result_transposed
// CHECK: %[[A:.*]] = ingot.kernel "matmul"
// CHECK: ingot.kernel "elementwise"(%[[A]])
// CHECK: ingot.transpose
func.func @own_result_transposed(%x: !m) -> !m {
  %0 = ingot.matmul %x, %x : (!m, !m) -> !m
  %1 = ingot.transpose %0 [1, 0] : (!m) -> !m
  %2 = ingot.map %0, %1 : (!m, !m) -> !m {
  ^bb0(%p: f32, %q: f32):
    %v = arith.addf %p, %q : f32
    ingot.yield %v : f32
  }
  return %2 : !m
}

// CHECK-LABEL: @extends_a_convolution
// CHECK: ingot.kernel "depthwise"(%arg0, %arg1) {algorithm = "depthwise", problem = "p"} : ({{.*}}) -> tensor<1x8x6x6xf32>
// CHECK: ingot.conv
// CHECK: math.exp
// CHECK: ingot.transpose
func.func @extends_a_convolution(%x: !image, %w: tensor<3x3x1x8xf32>) -> tensor<1x8x6x6xf32> {
  %0 = ingot.kernel "depthwise"(%x, %w) {algorithm = "depthwise", problem = "p"} : (!image, tensor<3x3x1x8xf32>) -> !image {
  ^bb0(%a: !image, %b: tensor<3x3x1x8xf32>):
    %c = ingot.conv nhwc %a, %b strides [1, 1] dilations [1, 1] low [1, 1] high [1, 1] groups 8 : (!image, tensor<3x3x1x8xf32>) -> !image
    ingot.yield %c : !image
  }
  %1 = ingot.map %0 : (!image) -> !image {
  ^bb0(%p: f32):
    %v = math.exp %p : f32
    ingot.yield %v : f32
  }
  %2 = ingot.transpose %1 [0, 3, 1, 2] : (!image) -> tensor<1x8x6x6xf32>
  return %2 : tensor<1x8x6x6xf32>
}

// CHECK-LABEL: @im2col_takes_nothing_in
// CHECK: ingot.kernel "elementwise"(%arg0) {algorithm = "elementwise"
// CHECK: ingot.kernel "elementwise"(%{{.*}}) {algorithm = "im2col"
// CHECK: ingot.kernel "elementwise"(%{{.*}}) {algorithm = "elementwise"
func.func @im2col_takes_nothing_in(%x: !image) -> !image {
  %0 = ingot.transpose %x [0, 2, 1, 3] : (!image) -> !image
  %1 = ingot.kernel "elementwise"(%0) {algorithm = "im2col", problem = "p"} : (!image) -> !image {
  ^bb0(%a: !image):
    %c = ingot.im2col %a window [1, 1] strides [1, 1] dilations [1, 1] low [0, 0] high [0, 0] : (!image) -> !image
    ingot.yield %c : !image
  }
  %2 = ingot.map %1 : (!image) -> !image {
  ^bb0(%p: f32):
    %v = math.exp %p : f32
    ingot.yield %v : f32
  }
  return %2 : !image
}

// CHECK-LABEL: @plain_convolution
// CHECK: ingot.kernel "conv"
// O0-LABEL: @plain_convolution
// O0: ingot.kernel "conv"(%arg0, %arg1) {algorithm = "direct", problem = "conv nhwc 1x6x6x8xf32 3x3x1x8 s1x1 d1x1 p1,1,1,1 g8"}
func.func @plain_convolution(%x: !image, %w: tensor<3x3x1x8xf32>) -> !image {
  %0 = ingot.conv nhwc %x, %w strides [1, 1] dilations [1, 1] low [1, 1] high [1, 1] groups 8 : (!image, tensor<3x3x1x8xf32>) -> !image
  return %0 : !image
}
