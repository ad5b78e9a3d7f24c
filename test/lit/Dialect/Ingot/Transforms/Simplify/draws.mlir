// RUN: ingot-opt %s --ingot-simplify | FileCheck %s

// A draw has no operand, but is neither folded nor merged. An iota is.
// CHECK-DAG: %[[IOTA:.*]] = ingot.constant dense<[0, 1]>
// CHECK-DAG: %[[A:.*]] = ingot.draw repeatable
// CHECK:     %[[B:.*]] = ingot.draw repeatable
// CHECK:     return %[[A]], %[[B]], %[[IOTA]], %[[IOTA]]
func.func @main() -> (tensor<i64>, tensor<i64>, tensor<2xi64>, tensor<2xi64>) {
  %c = ingot.iota axis 0 : tensor<2xi64>
  %d = ingot.iota axis 0 : tensor<2xi64>
  %a = ingot.draw repeatable : tensor<i64>
  %b = ingot.draw repeatable : tensor<i64>
  return %a, %b, %c, %d : tensor<i64>, tensor<i64>, tensor<2xi64>, tensor<2xi64>
}
