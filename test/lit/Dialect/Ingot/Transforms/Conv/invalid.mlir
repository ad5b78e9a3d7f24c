// RUN: ingot-opt %s --ingot-rewrite-convs --verify-diagnostics
// RUN: not ingot-opt %s --ingot-rewrite-convs=conv=fft 2>&1 | FileCheck %s

// CHECK: unknown convolution algorithm "fft"
func.func @refused(%x: tensor<1x7x9x4xf32>, %w: tensor<3x3x4x6xf32>) {
  // expected-error @+1 {{algorithm "winograd" needs strides and dilations of 1, and cannot run 'conv nhwc 1x7x9x4xf32 3x3x4x6 s2x2 d1x1 p0,0,0,0 g1'}}
  %0 = ingot.conv nhwc %x, %w strides [2, 2] dilations [1, 1] low [0, 0] high [0, 0] groups 1 {ingot.algorithm = "winograd"} : (tensor<1x7x9x4xf32>, tensor<3x3x4x6xf32>) -> tensor<1x3x4x6xf32>
  // expected-error @+1 {{algorithm "pointwise" needs a window of one element}}
  %1 = ingot.conv nhwc %x, %w strides [2, 2] dilations [1, 1] low [0, 0] high [0, 0] groups 1 {ingot.algorithm = "pointwise"} : (tensor<1x7x9x4xf32>, tensor<3x3x4x6xf32>) -> tensor<1x3x4x6xf32>
  // expected-error @+1 {{unknown convolution algorithm "strassen": expected direct,}}
  %2 = ingot.conv nhwc %x, %w strides [2, 2] dilations [1, 1] low [0, 0] high [0, 0] groups 1 {ingot.algorithm = "strassen"} : (tensor<1x7x9x4xf32>, tensor<3x3x4x6xf32>) -> tensor<1x3x4x6xf32>
  return
}
