// RUN: ingot-opt %s --ingot-find-slices | FileCheck %s

// CHECK-LABEL: @evenly_spaced
// CHECK: %[[S:.*]] = ingot.slice %arg0 starts [0, 7] sizes [2, 4] steps [1, -2]
// CHECK: ingot.reshape %[[S]]
func.func @evenly_spaced(%x: tensor<2x8xf32>) -> tensor<2x2x2xf32> {
  %i = ingot.constant dense<[[-1, 5], [3, 1]]> : tensor<2x2xi64>
  %y = ingot.gather %x, %i axis 1 : (tensor<2x8xf32>, tensor<2x2xi64>) -> tensor<2x2x2xf32>
  return %y : tensor<2x2x2xf32>
}

// CHECK-LABEL: @out_of_range
// CHECK: ingot.gather
func.func @out_of_range(%x: tensor<8xf32>) -> tensor<2xf32> {
  %i = ingot.constant dense<[7, 8]> : tensor<2xi64>
  %y = ingot.gather %x, %i axis 0 : (tensor<8xf32>, tensor<2xi64>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// Only the first two abut.
// CHECK-LABEL: @abutting
// CHECK: %[[A:.*]] = ingot.slice %arg0 starts [1] sizes [2]
// CHECK: %[[AB:.*]] = ingot.slice %arg0 starts [1] sizes [5]
// CHECK: ingot.concat %[[AB]], %[[A]] axis 0
func.func @abutting(%x: tensor<8xf32>) -> tensor<7xf32> {
  %a = ingot.slice %x starts [1] sizes [2] steps [1] : (tensor<8xf32>) -> tensor<2xf32>
  %b = ingot.slice %x starts [3] sizes [3] steps [1] : (tensor<8xf32>) -> tensor<3xf32>
  %y = ingot.concat %a, %b, %a axis 0 : (tensor<2xf32>, tensor<3xf32>, tensor<2xf32>) -> tensor<7xf32>
  return %y : tensor<7xf32>
}
