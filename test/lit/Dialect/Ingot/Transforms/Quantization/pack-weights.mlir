// RUN: ingot-opt %s --ingot-fold-constants --ingot-pack-weights | FileCheck %s

// Each matrix repeats a column, and is folded into a constant first.

// CHECK-LABEL: @four_bits(
// CHECK: ingot.constant {{.*}} : tensor<2x1x300xi8>
// CHECK: %[[FIELDS:.*]] = ingot.map {{.*}} "unpack"} : (tensor<2x1x300xi8>, tensor<1x2x1xi64>)
// CHECK: arith.constant -8 : i32
// CHECK: %[[W:.*]] = ingot.reshape %[[FIELDS]]
// CHECK: ingot.matmul %arg0, %[[W]]
func.func @four_bits(%x: tensor<3x4xi8>) -> tensor<3x300xi32> {
  %c = ingot.constant dense<[[-8], [0], [1], [7]]> : tensor<4x1xi8>
  %w = ingot.broadcast %c : (tensor<4x1xi8>) -> tensor<4x300xi8>
  %y = ingot.matmul %x, %w {accumulator = i32} : (tensor<3x4xi8>, tensor<4x300xi8>) -> tensor<3x300xi32>
  return %y : tensor<3x300xi32>
}

// CHECK-LABEL: @table(
// CHECK: ingot.gather {{.*}} : (tensor<4x75xi8>, tensor<5xi64>)
// CHECK: "unpack"} : (tensor<5x75x1xi8>, tensor<1x1x4xi64>)
func.func @table(%i: tensor<5xi64>) -> tensor<5x300xi8> {
  %c = ingot.constant dense<[[0], [1], [2], [3]]> : tensor<4x1xi8>
  %w = ingot.broadcast %c : (tensor<4x1xi8>) -> tensor<4x300xi8>
  %y = ingot.gather %w, %i axis 0 : (tensor<4x300xi8>, tensor<5xi64>) -> tensor<5x300xi8>
  return %y : tensor<5x300xi8>
}

// CHECK-LABEL: @five_bits(
// CHECK-NEXT: ingot.constant {{.*}} : tensor<4x300xi8>
// CHECK-NEXT: ingot.matmul
func.func @five_bits(%x: tensor<3x4xi8>) -> tensor<3x300xi32> {
  %c = ingot.constant dense<[[-8], [0], [1], [8]]> : tensor<4x1xi8>
  %w = ingot.broadcast %c : (tensor<4x1xi8>) -> tensor<4x300xi8>
  %y = ingot.matmul %x, %w {accumulator = i32} : (tensor<3x4xi8>, tensor<4x300xi8>) -> tensor<3x300xi32>
  return %y : tensor<3x300xi32>
}
