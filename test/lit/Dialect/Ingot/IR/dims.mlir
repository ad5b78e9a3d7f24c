// RUN: ingot-opt %s | ingot-opt | FileCheck %s
// RUN: ingot-opt %s --mlir-print-op-generic | ingot-opt | FileCheck %s
// RUN: ingot-opt %s --canonicalize | FileCheck %s --check-prefix=FOLD

!row = tensor<?xf32, #ingot.dims<n~8>>
!longer = tensor<?xf32, #ingot.dims<n~8 + 2>>
!image = tensor<?x?x9x4xf32, #ingot.dims<n~8, "image height"~7, 9, 4>>

// CHECK: ingot.constraints = [{message = "too long", nonnegative = #ingot.dims<512 - n~8>}]
// CHECK-SAME: ingot.symbols = #ingot.dims<n~8, "image height"~7>
module attributes {ingot.symbols = #ingot.dims<n~8, "image height"~7>,
    ingot.constraints = [{nonnegative = #ingot.dims<-n~8 + 512>, message = "too long"}]} {

// CHECK-LABEL: @normal_form
// CHECK-NEXT: ingot.dim #ingot.dims<n~8 + 1> : index
// CHECK-NEXT: ingot.dim #ingot.dims<2 * (n~8 / 6) - min(n~8, 4)> : index
// FOLD-LABEL: @normal_form
// FOLD-NEXT: arith.constant 3 : index
func.func @normal_form() -> (index, index, index) {
  %0 = ingot.dim #ingot.dims<(2 * n~8 + 3) / 2> : index
  %1 = ingot.dim #ingot.dims<n~8 / 2 / 3 * 2 - min(4, n~8)> : index
  %2 = ingot.dim #ingot.dims<n~8 + 3 - n~8> : index
  return %0, %1, %2 : index, index, index
}

// The verifier compares each result with the inferred type.
// CHECK-LABEL: @inference
func.func @inference(%x: !image, %w: tensor<3x3x4x6xf32>, %r: !row, %m: tensor<4x5xf32>) {
  %0 = ingot.conv nhwc %x, %w strides [2, 2] dilations [1, 1] low [1, 1] high [1, 1] groups 1 : (!image, tensor<3x3x4x6xf32>) -> tensor<?x?x5x6xf32, #ingot.dims<n~8, ("image height"~7 + 1) / 2, 5, 6>>
  %1 = ingot.winograd_input %x tile 2 low [0, 0] high [0, 0] : (!image) -> tensor<4x4x?x?x4x4xf32, #ingot.dims<4, 4, n~8, ("image height"~7 - 1) / 2, 4, 4>>
  %2 = ingot.matmul %x, %m : (!image, tensor<4x5xf32>) -> tensor<?x?x9x5xf32, #ingot.dims<n~8, "image height"~7, 9, 5>>
  %3 = ingot.concat %r, %r axis 0 : (!row, !row) -> tensor<?xf32, #ingot.dims<2 * n~8>>
  %4 = ingot.reduce sum %r axes [0] : (!row) -> tensor<1xf32>
  // CHECK: ingot.pad edge %arg2 low [1] high (#ingot.dims<n~8>)
  %5 = ingot.pad edge %r low [1] high (#ingot.dims<n~8>) : (!row) -> tensor<?xf32, #ingot.dims<2 * n~8 + 1>>
  // CHECK: ingot.slice %arg2 starts #ingot.dims<n~8 - 1> sizes [1] steps [1]
  %6 = ingot.slice %r starts #ingot.dims<n~8 - 1> sizes [1] steps [1] : (!row) -> tensor<1xf32>
  // CHECK: ingot.iota axis 0 : tensor<?xi64, #ingot.dims<n~8>>
  %7 = ingot.iota axis 0 : tensor<?xi64, #ingot.dims<n~8>>
  return
}

// FOLD-LABEL: @views
// FOLD-NEXT: %[[LAST:.*]] = ingot.slice %arg1 starts #ingot.dims<n~8> sizes [1]
// FOLD-NEXT: return %arg0, %[[LAST]]
func.func @views(%x: !row, %y: !longer) -> (!row, tensor<1xf32>) {
  %0 = ingot.reshape %x : (!row) -> tensor<1x?xf32, #ingot.dims<1, n~8>>
  %1 = ingot.reshape %0 : (tensor<1x?xf32, #ingot.dims<1, n~8>>) -> !row
  %2 = ingot.slice %y starts [1] sizes #ingot.dims<n~8> steps [1] : (!longer) -> !row
  %3 = ingot.slice %2 starts #ingot.dims<n~8 - 1> sizes [1] steps [1] : (!row) -> tensor<1xf32>
  return %1, %3 : !row, tensor<1xf32>
}

// FOLD-LABEL: @constants
// FOLD-DAG: ingot.constant dense<{{\[\[}}0, 1, 2], [0, 1, 2]]>
// FOLD-DAG: ingot.slice {{.*}} starts #ingot.dims<0, min(n~8, 2)>
func.func @constants() -> tensor<2x1xi64> {
  %0 = ingot.iota axis 1 : tensor<2x3xi64>
  %1 = ingot.slice %0 starts #ingot.dims<0, min(n~8, 2)> sizes [2, 1] steps [1, 1] : (tensor<2x3xi64>) -> tensor<2x1xi64>
  return %1 : tensor<2x1xi64>
}

}
