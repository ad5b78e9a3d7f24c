// RUN: ingot-opt %s --ingot-rewrite-convs=conv=winograd2 | FileCheck %s --check-prefix=WINOGRAD
// RUN: ingot-opt %s --ingot-rewrite-convs=conv=implicit | FileCheck %s --check-prefix=IMPLICIT
// RUN: ingot-opt %s --ingot-conv="conv=implicit opt-level=0" | FileCheck %s --implicit-check-not=ingot.kernel

// CHECK-COUNT-5: ingot.conv
func.func @main(%x: tensor<1x4x7x9xf32>, %w: tensor<6x4x3x3xf32>, %g: tensor<6x2x3x3xf32>, %xh: tensor<1x4x7x9xf16>, %wh: tensor<6x4x3x3xf16>) {
  // WINOGRAD: algorithm = "winograd2"
  // IMPLICIT: algorithm = "implicit"
  %0 = ingot.conv nchw %x, %w strides [1, 1] dilations [1, 1] low [0, 0] high [0, 0] groups 1 : (tensor<1x4x7x9xf32>, tensor<6x4x3x3xf32>) -> tensor<1x6x5x7xf32>
  // WINOGRAD: algorithm = "direct"
  // IMPLICIT: algorithm = "implicit"
  %dilated = ingot.conv nchw %x, %w strides [1, 1] dilations [1, 2] low [0, 0] high [0, 0] groups 1 : (tensor<1x4x7x9xf32>, tensor<6x4x3x3xf32>) -> tensor<1x6x5x5xf32>
  // WINOGRAD: algorithm = "direct"
  // IMPLICIT: algorithm = "implicit"
  %half = ingot.conv nchw %xh, %wh strides [1, 1] dilations [1, 1] low [0, 0] high [0, 0] groups 1 : (tensor<1x4x7x9xf16>, tensor<6x4x3x3xf16>) -> tensor<1x6x5x7xf16>
  // WINOGRAD: algorithm = "direct"
  // IMPLICIT: algorithm = "direct"
  %grouped = ingot.conv nchw %x, %g strides [1, 1] dilations [1, 1] low [0, 0] high [0, 0] groups 2 : (tensor<1x4x7x9xf32>, tensor<6x2x3x3xf32>) -> tensor<1x6x5x7xf32>
  // WINOGRAD: algorithm = "winograd4"
  // IMPLICIT: algorithm = "winograd4"
  %overridden = ingot.conv nchw %x, %w strides [1, 1] dilations [1, 1] low [0, 0] high [0, 0] groups 1 {ingot.algorithm = "winograd4"} : (tensor<1x4x7x9xf32>, tensor<6x4x3x3xf32>) -> tensor<1x6x5x7xf32>
  return
}
