// RUN: ingot-opt %s --ingot-rewrite-convs | FileCheck %s
// A second run leaves the convolutions inside kernels alone.
// RUN: ingot-opt %s --ingot-rewrite-convs --ingot-rewrite-convs | FileCheck %s

// CHECK-LABEL: @pointwise
// CHECK-NEXT: %[[W:.*]] = ingot.reshape %arg1 : (tensor<1x1x4x6xf32>) -> tensor<4x6xf32>
// CHECK-NEXT: ingot.kernel "matmul"(%arg0, %[[W]]) {algorithm = "pointwise", problem = "conv nhwc 1x5x7x4xf32 1x1x4x6 s1x1 d1x1 p0,0,0,0 g1"}
// CHECK-NEXT: ^bb0
// CHECK-NEXT: ingot.matmul %arg2, %arg3 : (tensor<1x5x7x4xf32>, tensor<4x6xf32>) -> tensor<1x5x7x6xf32>
// CHECK-NEXT: ingot.yield
func.func @pointwise(%x: tensor<1x5x7x4xf32>, %w: tensor<1x1x4x6xf32>) -> tensor<1x5x7x6xf32> {
  %y = ingot.conv nhwc %x, %w strides [1, 1] dilations [1, 1] low [0, 0] high [0, 0] groups 1 {ingot.algorithm = "pointwise"} : (tensor<1x5x7x4xf32>, tensor<1x1x4x6xf32>) -> tensor<1x5x7x6xf32>
  return %y : tensor<1x5x7x6xf32>
}

// CHECK-LABEL: @pointwise_strided
// CHECK: ingot.kernel "matmul"
// CHECK: %[[X:.*]] = ingot.slice %arg2 starts [0, 0, 0] sizes [2, 3, 4] steps [1, 3, 1]
// CHECK-NEXT: ingot.matmul %[[X]], %arg3
func.func @pointwise_strided(%x: tensor<2x7x4xf32>, %w: tensor<1x4x6xf32>) -> tensor<2x3x6xf32> {
  %y = ingot.conv nhwc %x, %w strides [3] dilations [1] low [0] high [0] groups 1 {ingot.algorithm = "pointwise"} : (tensor<2x7x4xf32>, tensor<1x4x6xf32>) -> tensor<2x3x6xf32>
  return %y : tensor<2x3x6xf32>
}

// CHECK-LABEL: @im2col
// CHECK-NEXT: %[[W:.*]] = ingot.reshape %arg1 : (tensor<3x2x4x6xf32>) -> tensor<24x6xf32>
// CHECK-NEXT: %[[ROWS:.*]] = ingot.kernel "elementwise"(%arg0) {algorithm = "im2col", problem = "conv nhwc 1x7x9x4xf32 3x2x4x6 s2x1 d1x2 p1,0,1,1 g1"}
// CHECK: ingot.im2col %arg2 window [3, 2] strides [2, 1] dilations [1, 2] low [1, 0] high [1, 1]
// CHECK: ingot.kernel "matmul"(%[[ROWS]], %[[W]]) {algorithm = "im2col"
// CHECK: ingot.matmul %arg2, %arg3 : (tensor<1x4x8x24xf32>, tensor<24x6xf32>)
func.func @im2col(%x: tensor<1x7x9x4xf32>, %w: tensor<3x2x4x6xf32>) -> tensor<1x4x8x6xf32> {
  %y = ingot.conv nhwc %x, %w strides [2, 1] dilations [1, 2] low [1, 0] high [1, 1] groups 1 {ingot.algorithm = "im2col"} : (tensor<1x7x9x4xf32>, tensor<3x2x4x6xf32>) -> tensor<1x4x8x6xf32>
  return %y : tensor<1x4x8x6xf32>
}

// CHECK-LABEL: @implicit_nchw
// CHECK-NEXT: %[[T:.*]] = ingot.transpose %arg1 [2, 3, 4, 1, 0]
// CHECK-NEXT: %[[W:.*]] = ingot.reshape %[[T]] : (tensor<2x2x2x3x6xf32>) -> tensor<24x6xf32>
// CHECK-NEXT: ingot.kernel "matmul"(%arg0, %[[W]]) {algorithm = "implicit"
// CHECK-NEXT: ^bb0
// CHECK-NEXT: ingot.transpose %arg2 [0, 2, 3, 4, 1]
// CHECK-NEXT: ingot.im2col
// CHECK-NEXT: ingot.matmul
// CHECK-NEXT: ingot.transpose %{{.*}} [0, 4, 1, 2, 3]
// CHECK-NEXT: ingot.yield
func.func @implicit_nchw(%x: tensor<1x3x4x5x6xf32>, %w: tensor<6x3x2x2x2xf32>) -> tensor<1x6x3x4x5xf32> {
  %y = ingot.conv nchw %x, %w strides [1, 1, 1] dilations [1, 1, 1] low [0, 0, 0] high [0, 0, 0] groups 1 {ingot.algorithm = "implicit"} : (tensor<1x3x4x5x6xf32>, tensor<6x3x2x2x2xf32>) -> tensor<1x6x3x4x5xf32>
  return %y : tensor<1x6x3x4x5xf32>
}

// CHECK-LABEL: @winograd
// CHECK-NEXT: %[[G:.*]] = ingot.constant {{.*}} : tensor<36x9xf32>
// CHECK-NEXT: %[[F:.*]] = ingot.reshape %arg1 : (tensor<3x3x4x6xf32>) -> tensor<9x24xf32>
// CHECK-NEXT: %[[U:.*]] = ingot.matmul %[[G]], %[[F]]
// CHECK-NEXT: %[[W:.*]] = ingot.reshape %[[U]] : (tensor<36x24xf32>) -> tensor<6x6x1x1x4x6xf32>
// CHECK-NEXT: ingot.kernel "winograd"(%arg0, %[[W]]) {algorithm = "winograd4"
// CHECK-NEXT: ^bb0
// CHECK-NEXT: ingot.winograd_input %arg2 tile 4 low [1, 1] high [1, 1] {{.*}} : (tensor<1x7x9x4xf32>) -> tensor<6x6x1x2x3x4xf32>
// CHECK-NEXT: ingot.matmul {{.*}} {ingot.nominal_flops = 2.721600e+04 : f64}
// CHECK-NEXT: ingot.winograd_output %{{.*}} : (tensor<6x6x1x2x3x6xf32>) -> tensor<1x7x9x6xf32>
func.func @winograd(%x: tensor<1x7x9x4xf32>, %w: tensor<3x3x4x6xf32>) -> tensor<1x7x9x6xf32> {
  %y = ingot.conv nhwc %x, %w strides [1, 1] dilations [1, 1] low [1, 1] high [1, 1] groups 1 {ingot.algorithm = "winograd4"} : (tensor<1x7x9x4xf32>, tensor<3x3x4x6xf32>) -> tensor<1x7x9x6xf32>
  return %y : tensor<1x7x9x6xf32>
}

// CHECK-LABEL: @lean_winograd
// CHECK: %[[W:.*]] = ingot.transpose {{.*}} [2, 0, 1, 3] : (tensor<3x3x4x6xf32>) -> tensor<4x3x3x6xf32>
// CHECK-NEXT: ingot.kernel "winograd"(%arg0, %[[W]]) {algorithm = "winograd4lean"
// CHECK-NEXT: ^bb0
// CHECK-NEXT: %[[TILES:.*]] = ingot.winograd_input %arg2 tile 4
// CHECK-NEXT: %[[U:.*]] = ingot.winograd_filter %arg3 tile 4 {{.*}} -> tensor<6x6x1x1x4x6xf32>
// CHECK-NEXT: %[[M:.*]] = ingot.matmul %[[TILES]], %[[U]]
// CHECK-NEXT: ingot.winograd_output %[[M]] rescale
func.func @lean_winograd(%x: tensor<1x7x9x4xf32>, %w: tensor<3x3x4x6xf32>) -> tensor<1x7x9x6xf32> {
  %y = ingot.conv nhwc %x, %w strides [1, 1] dilations [1, 1] low [1, 1] high [1, 1] groups 1 {ingot.algorithm = "winograd4lean"} : (tensor<1x7x9x4xf32>, tensor<3x3x4x6xf32>) -> tensor<1x7x9x6xf32>
  return %y : tensor<1x7x9x6xf32>
}

// CHECK-LABEL: @depthwise
// CHECK-NEXT: ingot.kernel "depthwise"(%arg0, %arg1) {algorithm = "depthwise"
// CHECK: ingot.conv nhwc %arg2, %arg3 {{.*}} groups 4 :
func.func @depthwise(%x: tensor<1x7x4xf32>, %w: tensor<3x1x4xf32>) -> tensor<1x5x4xf32> {
  %y = ingot.conv nhwc %x, %w strides [1] dilations [1] low [0] high [0] groups 4 {ingot.algorithm = "direct"} : (tensor<1x7x4xf32>, tensor<3x1x4xf32>) -> tensor<1x5x4xf32>
  return %y : tensor<1x5x4xf32>
}

// CHECK-LABEL: @two_outputs_a_channel_is_not_depthwise
// CHECK-NEXT: ingot.kernel "conv"(%arg0, %arg1) {algorithm = "direct"
func.func @two_outputs_a_channel_is_not_depthwise(%x: tensor<1x7x4xf32>, %w: tensor<3x1x8xf32>) -> tensor<1x5x8xf32> {
  %y = ingot.conv nhwc %x, %w strides [1] dilations [1] low [0] high [0] groups 4 : (tensor<1x7x4xf32>, tensor<3x1x8xf32>) -> tensor<1x5x8xf32>
  return %y : tensor<1x5x8xf32>
}

// CHECK-LABEL: @nchw_runs_direct
// CHECK-NEXT: ingot.kernel "conv"(%arg0, %arg1) {algorithm = "direct"
// CHECK-NOT: ingot.transpose
// CHECK: return
func.func @nchw_runs_direct(%x: tensor<1x4x7xf32>, %w: tensor<8x4x1xf32>) -> tensor<1x8x7xf32> {
  %y = ingot.conv nchw %x, %w strides [1] dilations [1] low [0] high [0] groups 1 : (tensor<1x4x7xf32>, tensor<8x4x1xf32>) -> tensor<1x8x7xf32>
  return %y : tensor<1x8x7xf32>
}
