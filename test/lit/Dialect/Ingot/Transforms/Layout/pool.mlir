// RUN: ingot-opt %s --ingot-layout | FileCheck %s --check-prefixes=CHECK,AUTO --implicit-check-not=ingot.transpose
// RUN: ingot-opt %s --ingot-layout=layout=nhwc | FileCheck %s --check-prefixes=CHECK,FORCED --implicit-check-not=ingot.transpose

!image = tensor<1x4x6x6xf32>
!pooled = tensor<1x4x3x6xf32>

// CHECK-LABEL: @alone
// AUTO: ingot.pool max %arg0 window [1, 1, 2, 3]
// FORCED: ingot.transpose %arg0 [0, 2, 3, 1]
// FORCED: ingot.pool max %{{.*}} window [1, 2, 3, 1] strides [1, 2, 1, 1] dilations [1, 1, 2, 1] low [0, 0, 1, 0] high [0, 0, 3, 0]
// FORCED: ingot.transpose
func.func @alone(%x: !image) -> !pooled {
  %0 = ingot.pool max %x window [1, 1, 2, 3] strides [1, 1, 2, 1] dilations [1, 1, 1, 2] low [0, 0, 0, 1] high [0, 0, 0, 3] : (!image) -> !pooled
  return %0 : !pooled
}

// The larger tensor is transposed, so that the pool has channels last.
// CHECK-LABEL: @one_transpose_anyway
// CHECK: ingot.transpose %arg0
// CHECK: ingot.pool max %{{.*}} window [1, 2, 2, 1]
func.func @one_transpose_anyway(%x: !image) -> tensor<1x3x3x4xf32> {
  %0 = ingot.pool max %x window [1, 1, 2, 2] strides [1, 1, 2, 2] dilations [1, 1, 1, 1] low [0, 0, 0, 0] high [0, 0, 0, 0] : (!image) -> tensor<1x4x3x3xf32>
  %1 = ingot.transpose %0 [0, 2, 3, 1] : (tensor<1x4x3x3xf32>) -> tensor<1x3x3x4xf32>
  return %1 : tensor<1x3x3x4xf32>
}

// CHECK-LABEL: @no_window_on_the_last_axis
// CHECK: ingot.pool max %arg0 window [1, 1, 2, 1]
func.func @no_window_on_the_last_axis(%x: !image) -> !pooled {
  %0 = ingot.pool max %x window [1, 1, 2, 1] strides [1, 1, 2, 1] dilations [1, 1, 1, 1] low [0, 0, 0, 0] high [0, 0, 0, 0] : (!image) -> !pooled
  return %0 : !pooled
}
