// RUN: ingot-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @inputs
// CHECK-NEXT: ingot.map %arg0 : (tensor<1x8xf32>) -> tensor<4x8xf32>
// CHECK-NEXT: ^bb0(%[[A:.*]]: f32):
// CHECK-NEXT: %[[THREE:.*]] = arith.constant 3.0
// CHECK-NEXT: math.fma %[[A]], %[[A]], %[[THREE]]
func.func @inputs(%x: tensor<1x8xf32>, %unused: tensor<4x1xf32>) -> tensor<4x8xf32> {
  %wide = ingot.broadcast %x : (tensor<1x8xf32>) -> tensor<4x8xf32>
  %three = ingot.constant dense<3.0> : tensor<1x8xf32>
  %0 = ingot.map %unused, %x, %wide, %three : (tensor<4x1xf32>, tensor<1x8xf32>, tensor<4x8xf32>, tensor<1x8xf32>) -> tensor<4x8xf32> {
  ^bb0(%u: f32, %a: f32, %b: f32, %c: f32):
    %r = math.fma %a, %b, %c : f32
    ingot.yield %r : f32
  }
  return %0 : tensor<4x8xf32>
}

// CHECK-LABEL: @other_constants_stay_inputs
// CHECK: ingot.map %arg0, %{{.*}} :
func.func @other_constants_stay_inputs(%x: tensor<2xf32>) -> tensor<2xf32> {
  %c = ingot.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %0 = ingot.map %x, %c : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%a: f32, %b: f32):
    %r = arith.addf %a, %b : f32
    ingot.yield %r : f32
  }
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @no_inputs_left
// CHECK-NEXT: ingot.map : () -> tensor<100xf32>
// CHECK-NEXT: arith.constant -2.0
func.func @no_inputs_left() -> tensor<100xf32> {
  %c = ingot.constant dense<2.0> : tensor<100xf32>
  %0 = ingot.map %c : (tensor<100xf32>) -> tensor<100xf32> {
  ^bb0(%a: f32):
    %r = arith.negf %a : f32
    ingot.yield %r : f32
  }
  return %0 : tensor<100xf32>
}

// Only the map that keeps its input's shape is an identity.
// CHECK-LABEL: @identity
// CHECK-NEXT: %[[WIDE:.*]] = ingot.map %arg0 : (tensor<1xf32>) -> tensor<4xf32>
// CHECK: return %arg0, %[[WIDE]]
func.func @identity(%x: tensor<1xf32>) -> (tensor<1xf32>, tensor<4xf32>) {
  %0 = ingot.map %x : (tensor<1xf32>) -> tensor<1xf32> {
  ^bb0(%a: f32):
    ingot.yield %a : f32
  }
  %1 = ingot.map %x : (tensor<1xf32>) -> tensor<4xf32> {
  ^bb0(%a: f32):
    ingot.yield %a : f32
  }
  return %0, %1 : tensor<1xf32>, tensor<4xf32>
}
