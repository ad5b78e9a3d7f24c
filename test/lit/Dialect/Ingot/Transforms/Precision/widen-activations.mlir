// RUN: ingot-opt %s --split-input-file --ingot-precision | FileCheck %s

!h = tensor<2x2xf16>

// CHECK-LABEL: @cpu
// CHECK: arith.extf
// CHECK: ingot.matmul {{.*}} {accumulator = f32} : (tensor<2x2xf32>, tensor<2x2xf16>) -> tensor<2x2xf32>
// CHECK: arith.truncf
func.func @cpu(%x: !h) -> !h {
  %w = ingot.constant dense<2.0> : !h
  %0 = ingot.matmul %x, %w : (!h, !h) -> !h
  return %0 : !h
}

// -----

!h = tensor<2x2xf16>

module attributes {ingot.target = "cuda:sm_80"} {
  // CHECK-LABEL: @gpu
  // CHECK-NEXT: ingot.matmul %arg0, %arg1 :
  func.func @gpu(%x: !h, %w: !h) -> !h {
    %0 = ingot.matmul %x, %w : (!h, !h) -> !h
    return %0 : !h
  }
}
