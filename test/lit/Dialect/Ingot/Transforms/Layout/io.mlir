// RUN: ingot-opt %s --ingot-layout=io-layout=nhwc | FileCheck %s --implicit-check-not=ingot.transpose
// RUN: ingot-opt %s --ingot-layout='io-layout=nhwc opt-level=0' | FileCheck %s --check-prefixes=CHECK,O0

!image = tensor<1x4x5x6xf32>
!w = tensor<4x4x1x1xf32>

// CHECK: @main(%arg0: tensor<1x5x6x4xf32> {ingot.name = "x"}, %arg1: tensor<4x5x6xf32>)
// CHECK-SAME: -> (tensor<1x5x6x4xf32> {ingot.name = "y"}, tensor<4x5x6xf32>)
// O0: ingot.transpose %arg0 [0, 3, 1, 2]
// O0: ingot.conv nchw
// O0: ingot.transpose %{{.*}} [0, 2, 3, 1]
func.func @main(%x: !image {ingot.name = "x"}, %other: tensor<4x5x6xf32>) -> (!image {ingot.name = "y"}, tensor<4x5x6xf32>) {
  %w = ingot.constant dense<1.0> : !w
  %0 = ingot.conv nchw %x, %w strides [1, 1] dilations [1, 1] low [0, 0] high [0, 0] groups 1 : (!image, !w) -> !image
  return %0, %other : !image, tensor<4x5x6xf32>
}
