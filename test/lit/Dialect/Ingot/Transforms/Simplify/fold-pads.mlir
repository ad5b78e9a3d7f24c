// RUN: ingot-opt %s --ingot-fold-pads | FileCheck %s

// CHECK-LABEL: @zeros(
// CHECK-NEXT: ingot.conv nchw %arg0, %arg1 strides [1] dilations [1] low [2] high [2]
func.func @zeros(%x: tensor<1x2x5xf32>, %w: tensor<4x2x3xf32>) -> tensor<1x4x7xf32> {
  %p = ingot.pad constant %x low [0, 0, 1] high [0, 0, 2] {value = 0.0 : f32} : (tensor<1x2x5xf32>) -> tensor<1x2x8xf32>
  %y = ingot.conv nchw %p, %w strides [1] dilations [1] low [1] high [0] groups 1 : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<1x4x7xf32>
  return %y : tensor<1x4x7xf32>
}

// CHECK-LABEL: @through_transpose(
// CHECK-NEXT: %[[T:.*]] = ingot.transpose %arg0 [0, 2, 1]
// CHECK-NEXT: ingot.conv nchw %[[T]], %arg1 strides [1] dilations [1] low [1] high [2]
func.func @through_transpose(%x: tensor<1x5x2xf32>, %w: tensor<4x2x3xf32>) -> tensor<1x4x6xf32> {
  %p = ingot.pad constant %x low [0, 1, 0] high [0, 2, 0] {value = 0.0 : f32} : (tensor<1x5x2xf32>) -> tensor<1x8x2xf32>
  %t = ingot.transpose %p [0, 2, 1] : (tensor<1x8x2xf32>) -> tensor<1x2x8xf32>
  %y = ingot.conv nchw %t, %w strides [1] dilations [1] low [0] high [0] groups 1 : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<1x4x6xf32>
  return %y : tensor<1x4x6xf32>
}

// CHECK-LABEL: @not_zeros(
// CHECK-NEXT: ingot.pad
// CHECK-NEXT: low [0] high [0]
func.func @not_zeros(%x: tensor<1x2x5xf32>, %w: tensor<4x2x3xf32>) -> tensor<1x4x6xf32> {
  %p = ingot.pad constant %x low [0, 0, 1] high [0, 0, 2] {value = 1.0 : f32} : (tensor<1x2x5xf32>) -> tensor<1x2x8xf32>
  %y = ingot.conv nchw %p, %w strides [1] dilations [1] low [0] high [0] groups 1 : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<1x4x6xf32>
  return %y : tensor<1x4x6xf32>
}

// CHECK-LABEL: @not_constant(
// CHECK-NEXT: ingot.pad
// CHECK-NEXT: low [0] high [0]
func.func @not_constant(%x: tensor<1x2x5xf32>, %w: tensor<4x2x3xf32>) -> tensor<1x4x6xf32> {
  %p = ingot.pad reflect %x low [0, 0, 1] high [0, 0, 2] : (tensor<1x2x5xf32>) -> tensor<1x2x8xf32>
  %y = ingot.conv nchw %p, %w strides [1] dilations [1] low [0] high [0] groups 1 : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<1x4x6xf32>
  return %y : tensor<1x4x6xf32>
}

// CHECK-LABEL: @not_spatial(
// CHECK-NEXT: ingot.pad
// CHECK-NEXT: low [0] high [0]
func.func @not_spatial(%x: tensor<1x5x2xf32>, %w: tensor<3x3x4xf32>) -> tensor<1x3x4xf32> {
  %p = ingot.pad constant %x low [0, 0, 1] high [0, 0, 0] {value = 0.0 : f32} : (tensor<1x5x2xf32>) -> tensor<1x5x3xf32>
  %y = ingot.conv nhwc %p, %w strides [1] dilations [1] low [0] high [0] groups 1 : (tensor<1x5x3xf32>, tensor<3x3x4xf32>) -> tensor<1x3x4xf32>
  return %y : tensor<1x3x4xf32>
}
