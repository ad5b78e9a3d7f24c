// What the other stages make of products with an accumulator or tf32.

// RUN: ingot-opt %s --ingot-layout --ingot-conv --ingot-fuse --ingot-linalg | FileCheck %s
// RUN: ingot-opt %s --ingot-conv=conv=winograd2 | FileCheck %s --check-prefix=FORCED
// RUN: ingot-opt %s --ingot-simplify | FileCheck %s --check-prefix=SIMPLE

!image = tensor<1x30x30x64xf16>
!filters = tensor<3x3x64x64xbf16>
!result = tensor<1x30x30x64xf32>
!f = tensor<2x2xf32>
!h = tensor<2x2xf16>

// CHECK-LABEL: func private @matmul_0
// CHECK-SAME: algorithm = "implicit"{{.*}} "conv nhwc 1x30x30x64xf16 3x3x64x64xbf16 {{.*}} g1 to f32"
// CHECK: %[[A:.*]] = arith.extf %{{.*}} : f16 to f32
// CHECK-NEXT: %[[B:.*]] = arith.extf %{{.*}} : bf16 to f32
// CHECK-NEXT: arith.mulf %[[A]], %[[B]]
// CHECK-LABEL: func private @matmul_1
// CHECK: arith.extsi %{{.*}} : i8 to i32
// CHECK-NEXT: arith.extsi %{{.*}} : i16 to i32
// CHECK-NEXT: arith.muli
// CHECK-LABEL: func private @matmul_2
// CHECK-SAME: "2x2xf32 * 2x2xf32 tf32"
// CHECK: linalg.generic {{.*}}ingot.tf32

// FORCED: algorithm = "winograd2"
// FORCED: arith.extf
// FORCED: ingot.winograd_input {{.*}} : (tensor<1x30x30x64xf32>)
func.func @main(%x: !image, %a: tensor<2x2xi8>, %b: tensor<2x2xi16>, %f: !f) -> (!result, tensor<2x2xi32>, !f) {
  %w = ingot.constant dense<1.0> : !filters
  %0 = ingot.conv nhwc %x, %w strides [1, 1] dilations [1, 1] low [1, 1] high [1, 1] groups 1 {accumulator = f32} : (!image, !filters) -> !result
  %1 = ingot.matmul %a, %b {accumulator = i32} : (tensor<2x2xi8>, tensor<2x2xi16>) -> tensor<2x2xi32>
  %2 = ingot.matmul %f, %f {tf32} : (!f, !f) -> !f
  return %0, %1, %2 : !result, tensor<2x2xi32>, !f
}

// SIMPLE-LABEL: @merged_by_type
// SIMPLE: ingot.matmul {{.*}} {accumulator = f32} : (tensor<2x2xf32>, tensor<2x4xf16>)
// SIMPLE: ingot.matmul {{.*}} {accumulator = f32} : (tensor<2x2xf32>, tensor<2x2xbf16>)
func.func @merged_by_type(%x: !f) -> tensor<6x2xf32> {
  %u = ingot.constant dense<1.0> : !h
  %v = ingot.constant dense<2.0> : !h
  %w = ingot.constant dense<3.0> : tensor<2x2xbf16>
  %0 = ingot.matmul %x, %u {accumulator = f32} : (!f, !h) -> !f
  %1 = ingot.matmul %x, %v {accumulator = f32} : (!f, !h) -> !f
  %2 = ingot.matmul %x, %w {accumulator = f32} : (!f, tensor<2x2xbf16>) -> !f
  %3 = ingot.concat %0, %1, %2 axis 0 : (!f, !f, !f) -> tensor<6x2xf32>
  return %3 : tensor<6x2xf32>
}

// SIMPLE-LABEL: @scale_stays_wide
// SIMPLE: ingot.matmul
// SIMPLE: arith.mulf
func.func @scale_stays_wide(%x: !f) -> !f {
  %w = ingot.constant dense<2.0> : !h
  %0 = ingot.matmul %x, %w {accumulator = f32} : (!f, !h) -> !f
  %1 = ingot.map %0 : (!f) -> !f {
  ^bb0(%a: f32):
    %scale = arith.constant 1.0e6 : f32
    %b = arith.mulf %a, %scale : f32
    ingot.yield %b : f32
  }
  return %1 : !f
}
