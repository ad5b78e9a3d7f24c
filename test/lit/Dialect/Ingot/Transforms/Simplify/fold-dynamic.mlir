// RUN: ingot-opt %s --ingot-fold-constants | FileCheck %s

// CHECK-LABEL: @static_iota
// CHECK-NEXT: ingot.constant dense_resource<{{.*}}> : tensor<100xi64>
// CHECK-NEXT: return
func.func @static_iota() -> tensor<100xi64> {
  %0 = ingot.iota axis 0 : tensor<100xi64>
  return %0 : tensor<100xi64>
}

// Static results that depend on the run.
// CHECK-LABEL: @reads_symbols
// CHECK: ingot.slice
// CHECK: ingot.dim
func.func @reads_symbols() -> (tensor<1xi64>, tensor<i64>) {
  %c = ingot.constant dense<[4, 5, 6]> : tensor<3xi64>
  %0 = ingot.slice %c starts #ingot.dims<min(n~8, 2)> sizes [1] steps [1] : (tensor<3xi64>) -> tensor<1xi64>
  %1 = ingot.map : () -> tensor<i64> {
    %n = ingot.dim #ingot.dims<n~8> : index
    %i = arith.index_cast %n : index to i64
    ingot.yield %i : i64
  }
  return %0, %1 : tensor<1xi64>, tensor<i64>
}

// CHECK-LABEL: @causal_mask
// CHECK: %[[MASK:.*]] = ingot.map
// CHECK: return %[[MASK]]
func.func @causal_mask() -> tensor<512x512xi1> {
  %rows = ingot.iota axis 0 : tensor<512x1xi64>
  %columns = ingot.iota axis 1 : tensor<1x512xi64>
  %0 = ingot.map %rows, %columns : (tensor<512x1xi64>, tensor<1x512xi64>) -> tensor<512x512xi1> {
  ^bb0(%i: i64, %j: i64):
    %r = arith.cmpi sle, %j, %i : i64
    ingot.yield %r : i1
  }
  return %0 : tensor<512x512xi1>
}
