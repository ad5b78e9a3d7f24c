// RUN: ingot-opt %s --ingot-precision=precision=f16 | FileCheck %s --check-prefix=CPU
// RUN: ingot-opt %s --ingot-precision="precision=f16 opt-level=0" | FileCheck %s --check-prefix=CPU
// RUN: ingot-opt %s --ingot-autocast="precision=bf16 activations" | FileCheck %s --check-prefix=ALL
// RUN: ingot-opt %s --ingot-autocast="precision=tf32 activations" | FileCheck %s --check-prefix=TF32
// RUN: ingot-opt %s --ingot-precision=precision=tf32 | FileCheck %s --check-prefix=NONE
// RUN: ingot-opt %s --ingot-precision | FileCheck %s --check-prefix=NONE

// CPU: module attributes {ingot.precision = "f16"
// NONE-NOT: {{accumulator|[{]tf32|f16}}

!t = tensor<2x2xf32>

// CPU-LABEL: @weights(%arg0: tensor<2x2xf32>) -> tensor<2x2xf32>
// CPU-NEXT: %[[W:.*]] = ingot.constant dense<{{.*}}9.997550e-02{{.*}}> : tensor<2x2xf16>
// CPU-NEXT: ingot.matmul %arg0, %[[W]] {accumulator = f32}
// ALL-LABEL: @weights(%arg0: tensor<2x2xf32>) -> tensor<2x2xf32>
// ALL: arith.truncf {{.*}} : f32 to bf16
// ALL: ingot.matmul {{.*}} {accumulator = f32} : (tensor<2x2xbf16>, tensor<2x2xbf16>) -> tensor<2x2xf32>
// TF32-LABEL: @weights
// TF32: ingot.matmul %arg0, %{{.*}} {tf32} : (tensor<2x2xf32>, tensor<2x2xf32>)
func.func @weights(%x: !t) -> !t {
  %w = ingot.constant dense<[[0.1, 2.0], [3.0, 4.0]]> : !t
  %0 = ingot.matmul %x, %w : (!t, !t) -> !t
  return %0 : !t
}

// CPU-LABEL: @no_weights
// CPU-NEXT: ingot.matmul %arg0, %arg1 :
func.func @no_weights(%x: !t, %y: !t) -> !t {
  %0 = ingot.matmul %x, %y : (!t, !t) -> !t
  return %0 : !t
}

// CPU-LABEL: @weights_behind_a_transpose
// CPU-NEXT: ingot.constant dense<2.000000e+00> : tensor<2x2xf16>
// CPU-NEXT: ingot.transpose
// CPU-NEXT: ingot.matmul
func.func @weights_behind_a_transpose(%x: !t) -> !t {
  %w = ingot.constant dense<2.0> : !t
  %0 = ingot.transpose %w [1, 0] : (!t) -> !t
  %1 = ingot.matmul %x, %0 : (!t, !t) -> !t
  return %1 : !t
}

// ALL-LABEL: @outer_product
// ALL-NEXT: ingot.matmul %arg0, %arg1 :
func.func @outer_product(%x: tensor<2x1xf32>, %y: tensor<1x2xf32>) -> !t {
  %0 = ingot.matmul %x, %y : (tensor<2x1xf32>, tensor<1x2xf32>) -> !t
  return %0 : !t
}

!thin = tensor<1x32x4xf32>
!wide = tensor<1x33x4xf32>

// ALL-LABEL: @opening_short_sums
// ALL: ingot.conv {{.*}} : (tensor<1x32x4xf32>,
// ALL: ingot.conv {{.*}} : (tensor<1x33x4xbf16>,
// ALL: ingot.conv {{.*}} : (tensor<1x32x4xbf16>,
func.func @opening_short_sums(%x: !thin, %up: tensor<33x32x1xf32>, %down: tensor<32x33x1xf32>) -> !wide {
  %0 = ingot.conv nchw %x, %up strides [1] dilations [1] low [0] high [0] groups 1 : (!thin, tensor<33x32x1xf32>) -> !wide
  %1 = ingot.conv nchw %0, %down strides [1] dilations [1] low [0] high [0] groups 1 : (!wide, tensor<32x33x1xf32>) -> !thin
  %2 = ingot.conv nchw %1, %up strides [1] dilations [1] low [0] high [0] groups 1 : (!thin, tensor<33x32x1xf32>) -> !wide
  return %2 : !wide
}

// ALL-LABEL: @only_short_sums
// ALL: ingot.conv {{.*}} : (tensor<1x32x4xbf16>,
func.func @only_short_sums(%x: !thin, %up: tensor<33x32x1xf32>) -> !wide {
  %0 = ingot.conv nchw %x, %up strides [1] dilations [1] low [0] high [0] groups 1 : (!thin, tensor<33x32x1xf32>) -> !wide
  return %0 : !wide
}
