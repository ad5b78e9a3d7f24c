// RUN: ingot-opt %s --ingot-fold-positions --canonicalize | FileCheck %s

!line = tensor<?xi64, #ingot.dims<s~8>>
!flags = tensor<?xi1, #ingot.dims<s~8>>

// The first position is not above 0, and the others are.
// CHECK-LABEL: @conditions
// CHECK-DAG: %[[TRUE:.*]] = ingot.constant dense<true>
// CHECK-DAG: %[[FALSE:.*]] = ingot.constant dense<false>
// CHECK-DAG: %[[A:.*]] = ingot.broadcast %[[TRUE]]
// CHECK-DAG: %[[B:.*]] = ingot.broadcast %[[FALSE]]
// CHECK: %[[C:.*]] = ingot.map
// CHECK: return %[[A]], %[[B]], %[[C]]
func.func @conditions() -> (!flags, !flags, !flags) {
  %i = ingot.iota axis 0 : !line
  %0 = ingot.map %i : (!line) -> !flags {
  ^bb0(%p: i64):
    %zero = arith.constant 0 : i64
    %v = arith.cmpi sge, %p, %zero : i64
    ingot.yield %v : i1
  }
  %1 = ingot.map %i : (!line) -> !flags {
  ^bb0(%p: i64):
    %n = ingot.dim #ingot.dims<s~8> : index
    %s = arith.index_cast %n : index to i64
    %v = arith.cmpi sge, %p, %s : i64
    ingot.yield %v : i1
  }
  %2 = ingot.map %i : (!line) -> !flags {
  ^bb0(%p: i64):
    %zero = arith.constant 0 : i64
    %v = arith.cmpi sgt, %p, %zero : i64
    ingot.yield %v : i1
  }
  return %0, %1, %2 : !flags, !flags, !flags
}

!column = tensor<?x1xi64, #ingot.dims<b~2, 1>>
!row = tensor<1x?xi64, #ingot.dims<1, s~8>>
!picks = tensor<?x?xi64, #ingot.dims<b~2, s~8>>
!flat = tensor<?xf32, #ingot.dims<b~2 * s~8>>
!t = tensor<?x?xf32, #ingot.dims<b~2, s~8>>

// A table of 512 rows may be too short, which must fail the run.
// CHECK-LABEL: @gathers
// CHECK: %[[A:.*]] = ingot.reshape %arg0
// CHECK: %[[B:.*]] = ingot.gather %arg1
// CHECK: %[[C:.*]] = ingot.gather %arg0
// CHECK: return %[[A]], %[[B]], %[[C]]
func.func @gathers(%x: !flat, %table: tensor<512xf32>) -> (!t, !t, !t) {
  %i = ingot.iota axis 0 : !column
  %j = ingot.iota axis 1 : !row
  %inOrder = ingot.map %i, %j : (!column, !row) -> !picks {
  ^bb0(%p: i64, %q: i64):
    %n = ingot.dim #ingot.dims<s~8> : index
    %s = arith.index_cast %n : index to i64
    %first = arith.muli %p, %s : i64
    %v = arith.addi %first, %q : i64
    ingot.yield %v : i64
  }
  %repeated = ingot.broadcast %j : (!row) -> !picks
  %0 = ingot.gather %x, %inOrder axis 0 : (!flat, !picks) -> !t
  %1 = ingot.gather %table, %inOrder axis 0 : (tensor<512xf32>, !picks) -> !t
  %2 = ingot.gather %x, %repeated axis 0 : (!flat, !picks) -> !t
  return %0, %1, %2 : !t, !t, !t
}

// CHECK-LABEL: @pieces
// CHECK: %[[ACROSS:.*]] = ingot.slice
// CHECK: return %arg1, %[[ACROSS]]
func.func @pieces(%a: tensor<2xi64>, %b: tensor<2xi64>) -> (tensor<2xi64>, tensor<2xi64>) {
  %0 = ingot.concat %a, %b axis 0 : (tensor<2xi64>, tensor<2xi64>) -> tensor<4xi64>
  %1 = ingot.slice %0 starts [2] sizes [2] steps [1] : (tensor<4xi64>) -> tensor<2xi64>
  %2 = ingot.slice %0 starts [1] sizes [2] steps [1] : (tensor<4xi64>) -> tensor<2xi64>
  return %1, %2 : tensor<2xi64>, tensor<2xi64>
}
