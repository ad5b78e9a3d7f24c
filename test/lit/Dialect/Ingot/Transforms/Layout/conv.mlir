// RUN: ingot-opt %s --ingot-layout | FileCheck %s --implicit-check-not=ingot.transpose
// RUN: ingot-opt %s --ingot-layout=layout=nchw | FileCheck %s --check-prefix=KEPT --implicit-check-not=nhwc
// RUN: ingot-opt %s --ingot-layout=opt-level=0 | FileCheck %s --check-prefix=KEPT --implicit-check-not=nhwc

!first = tensor<1x4x5x6xf32>
!last = tensor<1x5x6x4xf32>
!w = tensor<4x4x1x1xf32>
!bias = tensor<1x4x1x1xf32>

// The bias moves only unit axes, and the map stays next to its producer.
// CHECK-LABEL: @bias_and_residual
// CHECK: %[[X:.*]] = ingot.transpose %arg0 [0, 2, 3, 1]
// CHECK: %[[C:.*]] = ingot.conv nhwc %[[X]]
// CHECK: %[[B:.*]] = ingot.reshape %arg1 : ({{.*}}) -> tensor<1x1x1x4xf32>
// CHECK: %[[S:.*]] = ingot.map %[[C]], %[[B]]
// CHECK: %[[Y:.*]] = ingot.map %[[S]], %[[X]]
// CHECK: ingot.transpose %[[Y]] [0, 3, 1, 2]
// KEPT: ingot.conv nchw
func.func @bias_and_residual(%x: !first, %b: !bias) -> !first {
  %w = ingot.constant dense<1.0> : !w
  %0 = ingot.conv nchw %x, %w strides [1, 1] dilations [1, 1] low [0, 0] high [0, 0] groups 1 : (!first, !w) -> !first
  %1 = ingot.map %0, %b : (!first, !bias) -> !first {
  ^bb0(%p: f32, %q: f32):
    %v = arith.addf %p, %q : f32
    ingot.yield %v : f32
  }
  %2 = ingot.map %1, %x : (!first, !first) -> !first {
  ^bb0(%p: f32, %q: f32):
    %v = arith.addf %p, %q : f32
    ingot.yield %v : f32
  }
  return %2 : !first
}

// CHECK-LABEL: @pairs_cancel
// CHECK-COUNT-2: ingot.conv nhwc
func.func @pairs_cancel(%x: !last) -> !last {
  %w = ingot.constant dense<1.0> : !w
  %0 = ingot.transpose %x [0, 3, 1, 2] : (!last) -> !first
  %1 = ingot.conv nchw %0, %w strides [1, 1] dilations [1, 1] low [0, 0] high [0, 0] groups 1 : (!first, !w) -> !first
  %2 = ingot.transpose %1 [0, 2, 3, 1] : (!first) -> !last
  %3 = ingot.map %2 : (!last) -> !last {
  ^bb0(%p: f32):
    %v = math.exp %p : f32
    ingot.yield %v : f32
  }
  %4 = ingot.transpose %3 [0, 3, 1, 2] : (!last) -> !first
  %5 = ingot.conv nchw %4, %w strides [1, 1] dilations [1, 1] low [0, 0] high [0, 0] groups 1 : (!first, !w) -> !first
  %6 = ingot.transpose %5 [0, 2, 3, 1] : (!first) -> !last
  return %6 : !last
}

// CHECK-LABEL: @smaller_tensor_is_transposed
// CHECK: %[[S:.*]] = ingot.slice %arg0
// CHECK: ingot.transpose %[[S]]
// CHECK: %[[C:.*]] = ingot.conv nhwc
// CHECK: %[[T:.*]] = ingot.transpose %[[C]]
// CHECK: ingot.pad edge %[[T]] low [0, 0, 0, 1]
func.func @smaller_tensor_is_transposed(%x: tensor<1x4x5x7xf32>) -> tensor<1x4x5x7xf32> {
  %w = ingot.constant dense<1.0> : !w
  %0 = ingot.slice %x starts [0, 0, 0, 1] sizes [1, 4, 5, 6] steps [1, 1, 1, 1] : (tensor<1x4x5x7xf32>) -> !first
  %1 = ingot.conv nchw %0, %w strides [1, 1] dilations [1, 1] low [0, 0] high [0, 0] groups 1 : (!first, !w) -> !first
  %2 = ingot.pad edge %1 low [0, 0, 0, 1] high [0, 0, 0, 0] : (!first) -> tensor<1x4x5x7xf32>
  return %2 : tensor<1x4x5x7xf32>
}

// CHECK-LABEL: @one_spatial_axis
// CHECK: ingot.transpose %arg0 [0, 2, 1]
// CHECK: ingot.transpose %arg1 [2, 1, 0]
// CHECK: ingot.conv nhwc
// CHECK: ingot.transpose %{{.*}} [0, 2, 1]
func.func @one_spatial_axis(%x: tensor<1x4x9xf32>, %w: tensor<5x4x3xf32>) -> tensor<1x5x7xf32> {
  %0 = ingot.conv nchw %x, %w strides [1] dilations [1] low [0] high [0] groups 1 : (tensor<1x4x9xf32>, tensor<5x4x3xf32>) -> tensor<1x5x7xf32>
  return %0 : tensor<1x5x7xf32>
}

// CHECK-LABEL: @three_spatial_axes
// CHECK: ingot.transpose %arg0 [0, 2, 3, 4, 1]
// CHECK: ingot.transpose %arg1 [2, 3, 4, 1, 0]
// CHECK: ingot.conv nhwc
// CHECK: ingot.transpose %{{.*}} [0, 4, 1, 2, 3]
func.func @three_spatial_axes(%x: tensor<1x4x3x3x3xf32>, %w: tensor<5x4x2x2x2xf32>) -> tensor<1x5x2x2x2xf32> {
  %0 = ingot.conv nchw %x, %w strides [1, 1, 1] dilations [1, 1, 1] low [0, 0, 0] high [0, 0, 0] groups 1 : (tensor<1x4x3x3x3xf32>, tensor<5x4x2x2x2xf32>) -> tensor<1x5x2x2x2xf32>
  return %0 : tensor<1x5x2x2x2xf32>
}
