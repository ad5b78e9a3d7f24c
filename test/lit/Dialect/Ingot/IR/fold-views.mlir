// RUN: ingot-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @identities
// CHECK-NEXT: return %arg0
func.func @identities(%x: tensor<1x3xf32>, %empty: tensor<1x0xf32>) -> tensor<1x3xf32> {
  %0 = ingot.reshape %x : (tensor<1x3xf32>) -> tensor<1x3xf32>
  %1 = ingot.broadcast %0 : (tensor<1x3xf32>) -> tensor<1x3xf32>
  %2 = ingot.transpose %1 [0, 1] : (tensor<1x3xf32>) -> tensor<1x3xf32>
  %3 = ingot.slice %2 starts [0, 0] sizes [1, 3] steps [7, 1] : (tensor<1x3xf32>) -> tensor<1x3xf32>
  %4 = ingot.concat %empty, %3 axis 1 : (tensor<1x0xf32>, tensor<1x3xf32>) -> tensor<1x3xf32>
  %5 = ingot.pad edge %4 low [0, 0] high [0, 0] : (tensor<1x3xf32>) -> tensor<1x3xf32>
  %6 = ingot.reduce sum %5 axes [0] : (tensor<1x3xf32>) -> tensor<1x3xf32>
  %7 = ingot.pool max %6 window [1, 1] strides [1, 1] dilations [1, 1] low [0, 0] high [0, 0] : (tensor<1x3xf32>) -> tensor<1x3xf32>
  return %7 : tensor<1x3xf32>
}

// CHECK-LABEL: @same_type_but_no_identity
// CHECK-NEXT: ingot.transpose
// CHECK-NEXT: ingot.slice
// CHECK-NEXT: ingot.pool
func.func @same_type_but_no_identity(%x: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %0 = ingot.transpose %x [1, 0] : (tensor<3x3xf32>) -> tensor<3x3xf32>
  %1 = ingot.slice %0 starts [0, 2] sizes [3, 3] steps [1, -1] : (tensor<3x3xf32>) -> tensor<3x3xf32>
  %2 = ingot.pool max %1 window [1, 1] strides [1, 2] dilations [1, 1] low [0, 1] high [0, 1] : (tensor<3x3xf32>) -> tensor<3x3xf32>
  return %2 : tensor<3x3xf32>
}

// CHECK-LABEL: @reshapes
// CHECK-NEXT: %[[Y:.*]] = ingot.reshape %arg0 : (tensor<2x3xf32>) -> tensor<3x2xf32>
// CHECK-NEXT: return %[[Y]], %arg0
func.func @reshapes(%x: tensor<2x3xf32>) -> (tensor<3x2xf32>, tensor<2x3xf32>) {
  %0 = ingot.reshape %x : (tensor<2x3xf32>) -> tensor<6xf32>
  %1 = ingot.reshape %0 : (tensor<6xf32>) -> tensor<3x2xf32>
  %2 = ingot.reshape %1 : (tensor<3x2xf32>) -> tensor<2x3xf32>
  return %1, %2 : tensor<3x2xf32>, tensor<2x3xf32>
}

// CHECK-LABEL: @transposes
// CHECK-NEXT: %[[Y:.*]] = ingot.transpose %arg0 [2, 1, 0]
// CHECK-NEXT: return %[[Y]], %arg0
func.func @transposes(%x: tensor<2x3x4xf32>) -> (tensor<4x3x2xf32>, tensor<2x3x4xf32>) {
  %0 = ingot.transpose %x [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %1 = ingot.transpose %0 [1, 0, 2] : (tensor<3x4x2xf32>) -> tensor<4x3x2xf32>
  %2 = ingot.transpose %0 [2, 0, 1] : (tensor<3x4x2xf32>) -> tensor<2x3x4xf32>
  return %1, %2 : tensor<4x3x2xf32>, tensor<2x3x4xf32>
}

// CHECK-LABEL: @transpose_of_unit_axes
// CHECK-NEXT: ingot.reshape %arg0 : (tensor<2x5x1xf32>) -> tensor<2x1x5xf32>
func.func @transpose_of_unit_axes(%x: tensor<2x5x1xf32>) -> tensor<2x1x5xf32> {
  %0 = ingot.transpose %x [0, 2, 1] : (tensor<2x5x1xf32>) -> tensor<2x1x5xf32>
  return %0 : tensor<2x1x5xf32>
}

// CHECK-LABEL: @slices
// CHECK-NEXT: ingot.slice %arg0 starts [13] sizes [3] steps [-4]
// CHECK-NEXT: return
func.func @slices(%x: tensor<20xf32>) -> tensor<3xf32> {
  %0 = ingot.slice %x starts [15] sizes [7] steps [-2] : (tensor<20xf32>) -> tensor<7xf32>
  %1 = ingot.slice %0 starts [1] sizes [3] steps [2] : (tensor<7xf32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// CHECK-LABEL: @empty_pieces
// CHECK-NEXT: ingot.concat %arg0, %arg0 axis 0
func.func @empty_pieces(%x: tensor<2xf32>, %empty: tensor<0xf32>) -> tensor<4xf32> {
  %0 = ingot.concat %x, %empty, %x axis 0 : (tensor<2xf32>, tensor<0xf32>, tensor<2xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
