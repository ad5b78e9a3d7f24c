// RUN: ingot-opt %s --ingot-merge-constants | FileCheck %s

// CHECK-LABEL: @constants
// CHECK-NEXT: dense_resource<first> : tensor<2xf32>
// CHECK-NEXT: dense_resource<first> : tensor<1x2xf32>
// CHECK-NEXT: dense_resource<other> : tensor<2xf32>
// CHECK-NEXT: dense_resource<integers> : tensor<2xi32>
// CHECK-NOT: second
func.func @constants() {
  %0 = ingot.constant dense_resource<first> : tensor<2xf32>
  %1 = ingot.constant dense_resource<second> : tensor<1x2xf32>
  %2 = ingot.constant dense_resource<other> : tensor<2xf32>
  %3 = ingot.constant dense_resource<integers> : tensor<2xi32>
  return
}

{-# dialect_resources: { builtin: {
  first: "0x040000000000803F00000040", second: "0x040000000000803F00000040",
  other: "0x040000000000803F00000041", integers: "0x040000000000803F00000040" } } #-}
