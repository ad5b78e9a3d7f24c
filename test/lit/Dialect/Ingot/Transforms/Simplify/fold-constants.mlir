// RUN: ingot-opt %s --ingot-fold-constants | FileCheck %s
// RUN: ingot-opt %s --ingot-simplify=opt-level=0 | FileCheck %s --check-prefix=O0

// A value in the middle of a subgraph is stored only if something reads it.
// CHECK-LABEL: @subgraph
// CHECK-NEXT: %[[A:.*]] = ingot.constant dense<{{\[\[}}7.000000e+00, 1.000000e+01], [1.500000e+01, 2.200000e+01]]>
// CHECK-NEXT: %[[B:.*]] = ingot.constant dense<{{\[\[}}1.990000e+02, 2.900000e+02], [4.350000e+02, 6.340000e+02]]>
// CHECK-NEXT: %[[Y:.*]] = ingot.matmul %arg0, %[[B]]
// CHECK-NEXT: return %[[A]], %[[Y]]
// O0-LABEL: @subgraph
// O0-COUNT-4: ingot.matmul
!matrix = tensor<2x2xf32>
func.func @subgraph(%x: !matrix) -> (!matrix, !matrix) {
  %c = ingot.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !matrix
  %0 = ingot.matmul %c, %c : (!matrix, !matrix) -> !matrix
  %1 = ingot.matmul %0, %c : (!matrix, !matrix) -> !matrix
  %2 = ingot.matmul %1, %c : (!matrix, !matrix) -> !matrix
  %3 = ingot.matmul %x, %2 : (!matrix, !matrix) -> !matrix
  return %0, %3 : !matrix, !matrix
}

// The broadcast stays, while what comes before it and shrinks after it folds.
// CHECK-LABEL: @blow_up
// CHECK-NEXT: %[[PADDED:.*]] = ingot.constant dense<{{\[\[}}1.000000e+00, 1.000000e+00, 2.000000e+00]]>
// CHECK-NEXT: %[[WIDE:.*]] = ingot.broadcast %[[PADDED]]
// CHECK-NEXT: %[[SUM:.*]] = ingot.constant dense<{{\[\[}}1.000000e+05, 1.000000e+05, 2.000000e+05]]>
// CHECK-NEXT: return %[[WIDE]], %[[SUM]]
func.func @blow_up() -> (tensor<100000x3xf32>, tensor<1x3xf32>) {
  %c = ingot.constant dense<[[1.0, 2.0]]> : tensor<1x2xf32>
  %0 = ingot.pad edge %c low [0, 1] high [0, 0] : (tensor<1x2xf32>) -> tensor<1x3xf32>
  %1 = ingot.broadcast %0 : (tensor<1x3xf32>) -> tensor<100000x3xf32>
  %2 = ingot.reduce sum %1 axes [0] : (tensor<100000x3xf32>) -> tensor<1x3xf32>
  return %1, %2 : tensor<100000x3xf32>, tensor<1x3xf32>
}

// CHECK-LABEL: @large_results_are_blobs
// CHECK-NEXT: ingot.constant dense_resource<{{.*}}> : tensor<50x2xf32>
// CHECK-NEXT: return
func.func @large_results_are_blobs() -> tensor<50x2xf32> {
  %c = ingot.constant dense<[[1.0, 2.0]]> : tensor<1x2xf32>
  %0 = ingot.broadcast %c : (tensor<1x2xf32>) -> tensor<50x2xf32>
  return %0 : tensor<50x2xf32>
}

// CHECK-LABEL: @kernel
// CHECK: ingot.kernel
// CHECK: ingot.matmul
func.func @kernel() -> !matrix {
  %c = ingot.constant dense<1.0> : !matrix
  %y = ingot.kernel "matmul"(%c) {algorithm = "a", problem = "p"} : (!matrix) -> !matrix {
  ^bb0(%a: !matrix):
    %0 = ingot.matmul %a, %a : (!matrix, !matrix) -> !matrix
    ingot.yield %0 : !matrix
  }
  return %y : !matrix
}
