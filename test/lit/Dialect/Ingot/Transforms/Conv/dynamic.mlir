// RUN: ingot-opt %s --ingot-rewrite-convs | FileCheck %s

!x = tensor<?x?x?x4xf32, #ingot.dims<n~1, h~8, w~8, 4>>
!same = tensor<?x?x?x6xf32, #ingot.dims<n~1, h~8, w~8, 6>>
!half = tensor<?x?x?x6xf32, #ingot.dims<n~1, (h~8 + 1) / 2, (w~8 + 1) / 2, 6>>

// CHECK-LABEL: @pointwise
// CHECK: ingot.slice %arg2 starts [0, 0, 0, 0] sizes #ingot.dims<n~1, (h~8 + 1) / 2, (w~8 + 1) / 2, 4> steps [1, 2, 2, 1]
func.func @pointwise(%x: !x, %w: tensor<1x1x4x6xf32>) -> !half {
  %y = ingot.conv nhwc %x, %w strides [2, 2] dilations [1, 1] low [0, 0] high [0, 0] groups 1 {ingot.algorithm = "pointwise"} : (!x, tensor<1x1x4x6xf32>) -> !half
  return %y : !half
}

// CHECK-LABEL: @direct
// CHECK: problem = "conv nhwc [n]x[h]x[w]x4xf32 3x3x4x6 s2x2 d1x1 p1,1,1,1 g1"
func.func @direct(%x: !x, %w: tensor<3x3x4x6xf32>) -> !half {
  %y = ingot.conv nhwc %x, %w strides [2, 2] dilations [1, 1] low [1, 1] high [1, 1] groups 1 {ingot.algorithm = "direct"} : (!x, tensor<3x3x4x6xf32>) -> !half
  return %y : !half
}

// CHECK-LABEL: @im2col
// CHECK: ingot.im2col {{.*}} #ingot.dims<n~1, (h~8 + 1) / 2, (w~8 + 1) / 2, 36>
func.func @im2col(%x: !x, %w: tensor<3x3x4x6xf32>) -> !half {
  %y = ingot.conv nhwc %x, %w strides [2, 2] dilations [1, 1] low [1, 1] high [1, 1] groups 1 {ingot.algorithm = "im2col"} : (!x, tensor<3x3x4x6xf32>) -> !half
  return %y : !half
}

// CHECK-LABEL: @implicit
// CHECK: ingot.im2col {{.*}} #ingot.dims<n~1, h~8, w~8, 36>
func.func @implicit(%x: !x, %w: tensor<3x3x4x6xf32>) -> !same {
  %y = ingot.conv nhwc %x, %w strides [1, 1] dilations [1, 1] low [1, 1] high [1, 1] groups 1 {ingot.algorithm = "implicit"} : (!x, tensor<3x3x4x6xf32>) -> !same
  return %y : !same
}

// CHECK-LABEL: @winograd4
// CHECK: ingot.winograd_input {{.*}} #ingot.dims<6, 6, n~1, (h~8 + 3) / 4, (w~8 + 3) / 4, 4>
func.func @winograd4(%x: !x, %w: tensor<3x3x4x6xf32>) -> !same {
  %y = ingot.conv nhwc %x, %w strides [1, 1] dilations [1, 1] low [1, 1] high [1, 1] groups 1 {ingot.algorithm = "winograd4"} : (!x, tensor<3x3x4x6xf32>) -> !same
  return %y : !same
}
