// RUN: ingot-opt %s --ingot-sink-transposes | FileCheck %s

// CHECK-LABEL: @after_the_anchor
// CHECK:      %[[M:.*]] = ingot.matmul
// CHECK-NEXT: %[[B:.*]] = ingot.transpose %{{.*}} [1, 0] : (tensor<4x1xf32>) -> tensor<1x4xf32>
// CHECK-NEXT: %[[Y:.*]] = ingot.map %[[M]], %[[B]] {{.*}} -> tensor<2x4xf32>
// CHECK:      %[[T:.*]] = ingot.transpose %[[Y]] [1, 0]
// CHECK-NEXT: ingot.yield %[[T]]
func.func @after_the_anchor(%x: tensor<2x3xf32>, %w: tensor<3x4xf32>, %b: tensor<4x1xf32>) -> tensor<4x2xf32> {
  %y = ingot.kernel "matmul"(%x, %w, %b) {algorithm = "matmul", problem = ""} : (tensor<2x3xf32>, tensor<3x4xf32>, tensor<4x1xf32>) -> tensor<4x2xf32> {
  ^bb0(%lhs: tensor<2x3xf32>, %rhs: tensor<3x4xf32>, %bias: tensor<4x1xf32>):
    %0 = ingot.matmul %lhs, %rhs : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
    %1 = ingot.transpose %0 [1, 0] : (tensor<2x4xf32>) -> tensor<4x2xf32>
    %2 = ingot.map %1, %bias : (tensor<4x2xf32>, tensor<4x1xf32>) -> tensor<4x2xf32> {
    ^bb0(%p: f32, %q: f32):
      %sum = arith.addf %p, %q : f32
      ingot.yield %sum : f32
    }
    ingot.yield %2 : tensor<4x2xf32>
  }
  return %y : tensor<4x2xf32>
}
