// RUN: ingot-opt %s --split-input-file --ingot-linalg --mlir-print-local-scope | FileCheck %s
// RUN: ingot-opt %s --split-input-file --ingot-linalg --ingot-bufferize --ingot-affine-loops \
// RUN:   | FileCheck %s --check-prefix=LOOPS --implicit-check-not=linalg. \
// RUN:       --implicit-check-not=memref.dim --implicit-check-not=memref.subview

// Flops are for the typical extents.
// CHECK:       call @matmul_0{{.*}} {ingot.flops = 1.200000e+02
// CHECK:       linalg.generic {{.*}}ingot.extents = #ingot.dims<m~5, 4, k~3>
// LOOPS-LABEL: func private @matmul_0
// LOOPS:         affine.for %{{.*}} = 0 to %
!a = tensor<?x?xf32, #ingot.dims<m~5, k~3>>
!b = tensor<?x4xf32, #ingot.dims<k~3, 4>>
!y = tensor<?x4xf32, #ingot.dims<m~5, 4>>
func.func @main(%a: !a, %b: !b) -> !y {
  %y = ingot.kernel "matmul"(%a, %b) {algorithm = "", problem = ""} : (!a, !b) -> !y {
  ^bb0(%l: !a, %r: !b):
    %0 = ingot.matmul %l, %r : (!a, !b) -> !y
    ingot.yield %0 : !y
  }
  return %y : !y
}

// -----

// Only a static start that is not 0 stays in an indexing map.
// CHECK-LABEL: func private @slices_0
// CHECK:         linalg.generic {indexing_maps = [affine_map<(d0) -> (d0 + 2)>,{{.*}}"slice"
// CHECK:         ingot.name = "slice1"
// CHECK:           %[[I:.*]] = linalg.index 0
// CHECK-NEXT:      tensor.extract %arg0[%[[I]]]
// CHECK:         ingot.name = "slice2"
// CHECK:           %[[PAST:.*]] = ingot.dim #ingot.dims<past~3>
// CHECK-NEXT:      %[[AT:.*]] = affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%{{.*}})[%[[PAST]]]
// CHECK-NEXT:      tensor.extract %arg0[%[[AT]]]
!y = tensor<?xf32, #ingot.dims<seq~4>>
func.func @main(%x: tensor<16xf32>) -> (!y, !y, !y) {
  %y:3 = ingot.kernel "slices"(%x) {algorithm = "", problem = ""} : (tensor<16xf32>) -> (!y, !y, !y) {
  ^bb0(%t: tensor<16xf32>):
    %0 = ingot.slice %t starts [2] sizes #ingot.dims<seq~4> steps [1] : (tensor<16xf32>) -> !y
    %1 = ingot.slice %t starts [0] sizes #ingot.dims<seq~4> steps [1] : (tensor<16xf32>) -> !y
    %2 = ingot.slice %t starts #ingot.dims<past~3> sizes #ingot.dims<seq~4> steps [1]
        : (tensor<16xf32>) -> !y
    ingot.yield %0, %1, %2 : !y, !y, !y
  }
  return %y#0, %y#1, %y#2 : !y, !y, !y
}

// -----

// A reshape that splits heads is affine.
// CHECK-LABEL: func private @heads_0
// CHECK:         affine_map<(d0, d1, d2, d3) -> (d0, d1, d2 * 4 + d3)>
!x = tensor<?x?x12xf32, #ingot.dims<batch~1, seq~4, 12>>
!y = tensor<?x?x3x4xf32, #ingot.dims<batch~1, seq~4, 3, 4>>
func.func @main(%x: !x) -> !y {
  %y = ingot.kernel "heads"(%x) {algorithm = "", problem = ""} : (!x) -> !y {
  ^bb0(%t: !x):
    %0 = ingot.reshape %t : (!x) -> !y
    ingot.yield %0 : !y
  }
  return %y : !y
}

// -----

// A dynamic start repeats one element of padding, so an empty input is never read.
// CHECK-LABEL: func private @pad_0
// CHECK:         tensor.pad %arg0 low[1] high[2]
// CHECK:         ingot.extents = #ingot.dims<seq~4 + 3>
// CHECK:         ingot.name = "shift"
// CHECK:           arith.maxsi
// LOOPS-LABEL: func private @pad_0
// LOOPS:         %[[N:.*]] = ingot.dim #ingot.dims<seq~4 + 3>
// LOOPS:         memref.alloc(%[[N]])
!x = tensor<?xf32, #ingot.dims<seq~4>>
!y = tensor<?xf32, #ingot.dims<past~3 + seq~4 + 2>>
func.func @main(%x: !x) -> !y {
  %y = ingot.kernel "pad"(%x) {algorithm = "", problem = ""} : (!x) -> !y {
  ^bb0(%t: !x):
    %0 = ingot.pad constant %t low #ingot.dims<past~3> high [2] {value = 0.0 : f32} : (!x) -> !y
    ingot.yield %0 : !y
  }
  return %y : !y
}

// -----

// CHECK:       ingot.constraints = [{message = "an index points into an empty axis",
// CHECK-SAME:    nonnegative = #ingot.dims<rows~9 - min(seq~4, 1)>}]
// CHECK-LABEL: func private @gather_0
// CHECK:         ingot.name = "iota"
// CHECK:           linalg.index 0
// CHECK-NEXT:      arith.index_cast
// CHECK:         cf.assert %{{.*}}, "an index is outside [-rows, rows - 1]"
!x = tensor<?xf32, #ingot.dims<rows~9>>
!i = tensor<?xi64, #ingot.dims<seq~4>>
!y = tensor<?xf32, #ingot.dims<seq~4>>
module attributes {ingot.symbols = #ingot.dims<rows~9, seq~4>} {
func.func @main(%x: !x) -> !y {
  %y = ingot.kernel "gather"(%x) {algorithm = "", problem = ""} : (!x) -> !y {
  ^bb0(%t: !x):
    %0 = ingot.iota axis 0 : !i
    %1 = ingot.gather %t, %0 axis 0 : (!x, !i) -> !y
    ingot.yield %1 : !y
  }
  return %y : !y
}
}
