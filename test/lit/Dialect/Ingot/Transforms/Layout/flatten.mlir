// RUN: ingot-opt %s --ingot-layout | FileCheck %s --implicit-check-not=ingot.transpose

!nhwc = tensor<2x1x2x3xf32>
!nchw = tensor<2x3x1x2xf32>
!rows = tensor<2x6xf32>
!w = tensor<6x1xf32>
!y = tensor<2x1xf32>

// CHECK-LABEL: @folded
// CHECK{LITERAL}: dense<[[0.000000e+00], [2.000000e+00], [4.000000e+00], [1.000000e+00], [3.000000e+00], [5.000000e+00]]>
// CHECK: ingot.reshape %arg0
func.func @folded(%x: !nhwc) -> !y {
  %0 = ingot.transpose %x [0, 3, 1, 2] : (!nhwc) -> !nchw
  %1 = ingot.reshape %0 : (!nchw) -> !rows
  %w = ingot.constant dense<[[0.0], [1.0], [2.0], [3.0], [4.0], [5.0]]> : !w
  %2 = ingot.matmul %1, %w : (!rows, !w) -> !y
  return %2 : !y
}

// CHECK-LABEL: @weights_are_an_input
// CHECK: ingot.transpose %arg0
func.func @weights_are_an_input(%x: !nhwc, %w: !w) -> !y {
  %0 = ingot.transpose %x [0, 3, 1, 2] : (!nhwc) -> !nchw
  %1 = ingot.reshape %0 : (!nchw) -> !rows
  %2 = ingot.matmul %1, %w : (!rows, !w) -> !y
  return %2 : !y
}

// CHECK-LABEL: @rows_have_another_user
// CHECK: ingot.transpose %arg0
func.func @rows_have_another_user(%x: !nhwc) -> (!y, !rows) {
  %0 = ingot.transpose %x [0, 3, 1, 2] : (!nhwc) -> !nchw
  %1 = ingot.reshape %0 : (!nchw) -> !rows
  %w = ingot.constant dense<1.0> : !w
  %2 = ingot.matmul %1, %w : (!rows, !w) -> !y
  return %2, %1 : !y, !rows
}

// CHECK-LABEL: @batch_moves
// CHECK: ingot.transpose %arg0
func.func @batch_moves(%x: tensor<3x2x1x2xf32>) -> !y {
  %0 = ingot.transpose %x [1, 0, 2, 3] : (tensor<3x2x1x2xf32>) -> !nchw
  %1 = ingot.reshape %0 : (!nchw) -> !rows
  %w = ingot.constant dense<1.0> : !w
  %2 = ingot.matmul %1, %w : (!rows, !w) -> !y
  return %2 : !y
}
