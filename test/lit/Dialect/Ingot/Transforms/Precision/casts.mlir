// RUN: ingot-opt %s --ingot-precision=precision=f16 | FileCheck %s
// RUN: ingot-opt %s --ingot-precision=precision=f16 --ingot-fuse | FileCheck %s --check-prefix=FUSED --implicit-check-not=ingot.kernel

!t = tensor<4x4xf32>
!h = tensor<4x4xf16>

module attributes {ingot.target = "cuda:sm_80"} {

// CHECK-LABEL: @shared
// CHECK: arith.truncf
// CHECK-NOT: arith.truncf
// FUSED-LABEL: @shared
// FUSED-COUNT-2: ingot.kernel "matmul"(%arg0) {{.*}} problem = "4x4xf16 * 4x4xf16 to f32"
func.func @shared(%x: !t) -> (!t, !t) {
  %0 = ingot.matmul %x, %x : (!t, !t) -> !t
  %1 = ingot.matmul %x, %x : (!t, !t) -> !t
  return %0, %1 : !t, !t
}

// CHECK-LABEL: @cancelled
// CHECK-NEXT: ingot.transpose %arg0
// CHECK-NEXT: ingot.matmul %{{.*}}, %{{.*}} {accumulator = f32}
// FUSED-LABEL: @cancelled
// FUSED: ingot.kernel "matmul"
func.func @cancelled(%x: !h) -> !t {
  %0 = ingot.map %x : (!h) -> !t {
  ^bb0(%a: f16):
    %b = arith.extf %a : f16 to f32
    ingot.yield %b : f32
  }
  %1 = ingot.transpose %0 [1, 0] : (!t) -> !t
  %2 = ingot.matmul %1, %1 : (!t, !t) -> !t
  return %2 : !t
}

// CHECK-LABEL: @through_movement
// CHECK: ingot.pool max {{.*}} -> tensor<3x4xf16>
// CHECK-NEXT: ingot.pad {{.*}} {value = 1.000000e+00 : f16}
// CHECK-NEXT: ingot.slice {{.*}} -> tensor<4x2xf16>
// CHECK-NEXT: ingot.concat {{.*}} -> tensor<4x4xf16>
// CHECK-NEXT: ingot.matmul
// FUSED-LABEL: @through_movement
// FUSED: ingot.kernel "matmul"(%arg0) {{.*}} -> tensor<4x4xf16>
// FUSED: ingot.kernel "pool"
// FUSED: ingot.kernel "elementwise"
// FUSED: ingot.kernel "matmul"
func.func @through_movement(%x: !t) -> !t {
  %0 = ingot.matmul %x, %x : (!t, !t) -> !t
  %1 = ingot.pool max %0 window [2, 1] strides [1, 1] dilations [1, 1] low [0, 0] high [0, 0] : (!t) -> tensor<3x4xf32>
  %2 = ingot.pad constant %1 low [1, 0] high [0, 0] {value = 1.0 : f32} : (tensor<3x4xf32>) -> !t
  %3 = ingot.slice %2 starts [0, 1] sizes [4, 2] steps [1, 1] : (!t) -> tensor<4x2xf32>
  %4 = ingot.concat %3, %3 axis 1 : (tensor<4x2xf32>, tensor<4x2xf32>) -> !t
  %5 = ingot.matmul %4, %4 : (!t, !t) -> !t
  return %5 : !t
}

// CHECK-LABEL: @not_through_a_sum
// CHECK: ingot.pool sum {{.*}} -> tensor<4x4xf32>
// FUSED-LABEL: @not_through_a_sum
// FUSED: ingot.kernel "matmul"(%arg0) {{.*}} -> tensor<4x4xf32>
// FUSED: ingot.kernel "pool"{{.*}} -> tensor<4x4xf16>
// FUSED: ingot.kernel "matmul"
func.func @not_through_a_sum(%x: !t) -> !t {
  %0 = ingot.matmul %x, %x : (!t, !t) -> !t
  %1 = ingot.pool sum %0 window [2, 1] strides [1, 1] dilations [1, 1] low [1, 0] high [0, 0] : (!t) -> !t
  %2 = ingot.matmul %1, %1 : (!t, !t) -> !t
  return %2 : !t
}

// CHECK-LABEL: @residual
// CHECK: ingot.map %{{.*}}, %{{.*}} : (tensor<4x4xf32>, tensor<4x4xf16>) -> tensor<4x4xf32>
// CHECK: arith.extf
// FUSED-LABEL: @residual
// FUSED-COUNT-2: ingot.kernel "matmul"{{.*}} -> tensor<4x4xf16>
// FUSED: ingot.kernel "matmul"
func.func @residual(%x: !t) -> !t {
  %0 = ingot.matmul %x, %x : (!t, !t) -> !t
  %1 = ingot.matmul %0, %0 : (!t, !t) -> !t
  %2 = ingot.map %1, %0 : (!t, !t) -> !t {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    ingot.yield %c : f32
  }
  %3 = ingot.matmul %2, %2 : (!t, !t) -> !t
  return %3 : !t
}

// CHECK-LABEL: @residual_into_a_reduction
// CHECK-NOT: arith.extf
// FUSED-LABEL: @residual_into_a_reduction
// FUSED: ingot.kernel "matmul"(%arg0) {{.*}} -> (tensor<4x4xf32>, tensor<4x4xf16>)
// FUSED: ingot.kernel "matmul"{{.*}} -> tensor<4x4xf32>
// FUSED: ingot.kernel "reduce"
func.func @residual_into_a_reduction(%x: !t) -> tensor<4x1xf32> {
  %0 = ingot.matmul %x, %x : (!t, !t) -> !t
  %1 = ingot.matmul %0, %0 : (!t, !t) -> !t
  %2 = ingot.map %1, %0 : (!t, !t) -> !t {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    ingot.yield %c : f32
  }
  %3 = ingot.reduce sum %2 axes [1] : (!t) -> tensor<4x1xf32>
  return %3 : tensor<4x1xf32>
}

// CHECK-LABEL: @gate
// FUSED-LABEL: @gate
// FUSED: ingot.kernel "matmul"(%arg0, %arg1)
func.func @gate(%x: !t, %gate: tensor<1x4xf32>) -> !t {
  %0 = ingot.map %x, %gate : (!t, tensor<1x4xf32>) -> !t {
  ^bb0(%a: f32, %b: f32):
    %c = arith.mulf %a, %b : f32
    ingot.yield %c : f32
  }
  %1 = ingot.matmul %0, %x : (!t, !t) -> !t
  return %1 : !t
}

}
