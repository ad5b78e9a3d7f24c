// RUN: ingot-opt %s --ingot-shorten-views | FileCheck %s

!x = tensor<?x?x3x4xf32, #ingot.dims<b~1, s~8, 3, 4>>
!heads = tensor<?x3x?x4xf32, #ingot.dims<b~1, 3, s~8, 4>>
!flat = tensor<?x?x4xf32, #ingot.dims<3 * b~1, s~8, 4>>
!turned = tensor<?x4x?xf32, #ingot.dims<3 * b~1, 4, s~8>>
!keys = tensor<?x3x4x?xf32, #ingot.dims<b~1, 3, 4, s~8>>

// CHECK-LABEL: @keys
// CHECK-NEXT: %[[Y:.*]] = ingot.transpose %arg0 [0, 2, 3, 1]
// CHECK-NEXT: return %[[Y]]
func.func @keys(%x: !x) -> !keys {
  %0 = ingot.transpose %x [0, 2, 1, 3] : (!x) -> !heads
  %1 = ingot.reshape %0 : (!heads) -> !flat
  %2 = ingot.transpose %1 [0, 2, 1] : (!flat) -> !turned
  %3 = ingot.reshape %2 : (!turned) -> !keys
  return %3 : !keys
}

// CHECK-LABEL: @packed
// CHECK-NEXT: %[[ALL:.*]] = ingot.reshape %arg0 {{.*}} -> tensor<2x5x6x4xf32>
// CHECK-NEXT: %[[K:.*]] = ingot.slice %[[ALL]] starts [0, 0, 2, 0] sizes [2, 5, 2, 4]
// CHECK-NEXT: %[[Y:.*]] = ingot.transpose %[[K]] [0, 2, 1, 3]
// CHECK-NEXT: return %[[Y]]
func.func @packed(%x: tensor<2x5x24xf32>) -> tensor<2x2x5x4xf32> {
  %0 = ingot.reshape %x : (tensor<2x5x24xf32>) -> tensor<2x5x3x2x4xf32>
  %1 = ingot.transpose %0 [2, 0, 3, 1, 4] : (tensor<2x5x3x2x4xf32>) -> tensor<3x2x2x5x4xf32>
  %2 = ingot.slice %1 starts [1, 0, 0, 0, 0] sizes [1, 2, 2, 5, 4] steps [1, 1, 1, 1, 1] : (tensor<3x2x2x5x4xf32>) -> tensor<1x2x2x5x4xf32>
  %3 = ingot.reshape %2 : (tensor<1x2x2x5x4xf32>) -> tensor<2x2x5x4xf32>
  return %3 : tensor<2x2x5x4xf32>
}

// CHECK-LABEL: @slice_starts_inside_a_head
// CHECK-NEXT: ingot.slice
// CHECK-NEXT: ingot.reshape
func.func @slice_starts_inside_a_head(%x: tensor<5x24xf32>) -> tensor<5x2x4xf32> {
  %0 = ingot.slice %x starts [0, 6] sizes [5, 8] steps [1, 1] : (tensor<5x24xf32>) -> tensor<5x8xf32>
  %1 = ingot.reshape %0 : (tensor<5x8xf32>) -> tensor<5x2x4xf32>
  return %1 : tensor<5x2x4xf32>
}

// CHECK-LABEL: @neither_split_nor_merge
// CHECK-NEXT: ingot.transpose
// CHECK-NEXT: ingot.reshape
// CHECK-NEXT: ingot.transpose
func.func @neither_split_nor_merge(%x: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %0 = ingot.transpose %x [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = ingot.reshape %0 : (tensor<3x2xf32>) -> tensor<2x3xf32>
  %2 = ingot.transpose %1 [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %2 : tensor<3x2xf32>
}
