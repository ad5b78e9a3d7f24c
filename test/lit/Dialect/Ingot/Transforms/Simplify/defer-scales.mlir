// RUN: ingot-opt %s --ingot-fold-scales | FileCheck %s

!t = tensor<4x4xf32>

// CHECK-LABEL: @both_operands
// CHECK-NEXT: %[[Y:.*]] = ingot.matmul %arg0, %arg1
// CHECK-NEXT: ingot.map %[[Y]]
// CHECK: arith.constant 1.250000e-01
func.func @both_operands(%q: !t, %k: !t) -> !t {
  %0 = ingot.map %q : (!t) -> !t {
  ^bb0(%a: f32):
    %s = arith.constant 0.5 : f32
    %r = arith.mulf %a, %s : f32
    ingot.yield %r : f32
  }
  %1 = ingot.map %k : (!t) -> !t {
  ^bb0(%a: f32):
    %s = arith.constant 4.0 : f32
    %r = arith.divf %a, %s : f32
    ingot.yield %r : f32
  }
  %2 = ingot.matmul %0, %1 : (!t, !t) -> !t
  return %2 : !t
}

// CHECK-LABEL: @keeps_the_product_finite
// CHECK-NEXT: %[[Q:.*]] = ingot.map %arg0
// CHECK: ingot.matmul %[[Q]], %arg1
func.func @keeps_the_product_finite(%q: !t, %k: !t) -> !t {
  %0 = ingot.map %q : (!t) -> !t {
  ^bb0(%a: f32):
    %s = arith.constant 1.0e-20 : f32
    %r = arith.mulf %a, %s : f32
    ingot.yield %r : f32
  }
  %1 = ingot.matmul %0, %k : (!t, !t) -> !t
  return %1 : !t
}
