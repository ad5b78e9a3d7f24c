// RUN: ingot-opt %s --ingot-layout | FileCheck %s --implicit-check-not=ingot.transpose

!nchw = tensor<2x4x5x6xf32>
!nhwc = tensor<2x5x6x4xf32>

// CHECK-LABEL: @attributes
// CHECK: ingot.slice %arg0 starts [0, 1, 5, 2] sizes [2, 3, 3, 1] steps [1, 1, -2, 1]
// CHECK: ingot.broadcast %{{.*}} -> tensor<2x3x3x7xf32>
// CHECK: ingot.pad wrap %{{.*}} low [0, 2, 0, 1] high [0, 0, 3, 0]
// CHECK: ingot.concat %{{.*}}, %arg0 axis 3
// CHECK: ingot.reduce sum %{{.*}} axes [0, 1]
func.func @attributes(%x: !nhwc) -> tensor<1x1x6x12xf32> {
  %0 = ingot.transpose %x [0, 3, 1, 2] : (!nhwc) -> !nchw
  %1 = ingot.slice %0 starts [0, 2, 1, 5] sizes [2, 1, 3, 3] steps [1, 1, 1, -2] : (!nchw) -> tensor<2x1x3x3xf32>
  %2 = ingot.broadcast %1 : (tensor<2x1x3x3xf32>) -> tensor<2x7x3x3xf32>
  %3 = ingot.pad wrap %2 low [0, 1, 2, 0] high [0, 0, 0, 3] : (tensor<2x7x3x3xf32>) -> tensor<2x8x5x6xf32>
  %4 = ingot.concat %3, %0 axis 1 : (tensor<2x8x5x6xf32>, !nchw) -> tensor<2x12x5x6xf32>
  %5 = ingot.reduce sum %4 axes [0, 2] : (tensor<2x12x5x6xf32>) -> tensor<1x12x1x6xf32>
  %6 = ingot.transpose %5 [0, 2, 3, 1] : (tensor<1x12x1x6xf32>) -> tensor<1x1x6x12xf32>
  return %6 : tensor<1x1x6x12xf32>
}

// CHECK-LABEL: @gather
// CHECK: ingot.gather %arg0, %arg1 axis 1 : {{.*}} -> tensor<2x3x7x6x4xf32>
func.func @gather(%x: !nhwc, %i: tensor<3x7xi64>) -> tensor<2x3x7x6x4xf32> {
  %0 = ingot.transpose %x [0, 3, 1, 2] : (!nhwc) -> !nchw
  %1 = ingot.gather %0, %i axis 2 : (!nchw, tensor<3x7xi64>) -> tensor<2x4x3x7x6xf32>
  %2 = ingot.transpose %1 [0, 2, 3, 4, 1] : (tensor<2x4x3x7x6xf32>) -> tensor<2x3x7x6x4xf32>
  return %2 : tensor<2x3x7x6x4xf32>
}

// CHECK-LABEL: @split_and_merge
// CHECK: ingot.reshape %arg0 : ({{.*}}) -> tensor<2x1x30x2x2xf32>
func.func @split_and_merge(%x: !nhwc) -> tensor<2x1x30x2x2xf32> {
  %0 = ingot.transpose %x [0, 3, 1, 2] : (!nhwc) -> !nchw
  %1 = ingot.reshape %0 : (!nchw) -> tensor<2x2x2x1x30xf32>
  %2 = ingot.transpose %1 [0, 3, 4, 1, 2] : (tensor<2x2x2x1x30xf32>) -> tensor<2x1x30x2x2xf32>
  return %2 : tensor<2x1x30x2x2xf32>
}

// Channels and rows are not neighbours in memory, so they cannot merge there.
// CHECK-LABEL: @merge_across_the_transpose
// CHECK: ingot.transpose %arg0 [0, 2, 3, 1]
// CHECK: ingot.reshape
func.func @merge_across_the_transpose(%x: !nhwc) -> tensor<2x6x20xf32> {
  %0 = ingot.transpose %x [0, 3, 1, 2] : (!nhwc) -> !nchw
  %1 = ingot.reshape %0 : (!nchw) -> tensor<2x20x6xf32>
  %2 = ingot.transpose %1 [0, 2, 1] : (tensor<2x20x6xf32>) -> tensor<2x6x20xf32>
  return %2 : tensor<2x6x20xf32>
}

// CHECK-LABEL: @matmul_rows
// CHECK: ingot.matmul %arg0, %arg1
func.func @matmul_rows(%x: tensor<2x3x4xf32>, %w: tensor<4x4xf32>) -> tensor<2x3x4xf32> {
  %0 = ingot.transpose %x [1, 0, 2] : (tensor<2x3x4xf32>) -> tensor<3x2x4xf32>
  %1 = ingot.matmul %0, %w : (tensor<3x2x4xf32>, tensor<4x4xf32>) -> tensor<3x2x4xf32>
  %2 = ingot.transpose %1 [1, 0, 2] : (tensor<3x2x4xf32>) -> tensor<2x3x4xf32>
  return %2 : tensor<2x3x4xf32>
}

// CHECK-LABEL: @batched_matmul_rows
// CHECK: ingot.transpose
// CHECK: ingot.matmul
// CHECK: ingot.transpose
func.func @batched_matmul_rows(%x: tensor<2x3x4xf32>, %w: tensor<3x4x4xf32>) -> tensor<2x3x4xf32> {
  %0 = ingot.transpose %x [1, 0, 2] : (tensor<2x3x4xf32>) -> tensor<3x2x4xf32>
  %1 = ingot.matmul %0, %w : (tensor<3x2x4xf32>, tensor<3x4x4xf32>) -> tensor<3x2x4xf32>
  %2 = ingot.transpose %1 [1, 0, 2] : (tensor<3x2x4xf32>) -> tensor<2x3x4xf32>
  return %2 : tensor<2x3x4xf32>
}

// CHECK-LABEL: @opaque
// CHECK: ingot.transpose
// CHECK: math.exp
// CHECK: ingot.transpose
func.func @opaque(%x: !nhwc) -> !nhwc {
  %0 = ingot.transpose %x [0, 3, 1, 2] : (!nhwc) -> !nchw
  %1 = math.exp %0 : !nchw
  %2 = ingot.transpose %1 [0, 2, 3, 1] : (!nchw) -> !nhwc
  return %2 : !nhwc
}
