// The second run shows that the weights survive printing.
// RUN: ingot-opt %s --ingot-place-weights | ingot-opt | FileCheck %s

// In order of first use, aligned, and each once whatever its shape.
// CHECK:      ingot.weight_offsets = array<i64: 0, 128>
// CHECK-SAME: ingot.weight_values = [dense<1.000000e+00> : tensor<17xf32>, dense_resource<blob> : tensor<2xf32>]
// CHECK:      func @main(%arg0: memref<192xi8> {ingot.weights})
// CHECK:        ingot.view %arg0[%c128] : memref<192xi8> to memref<2xf32>
// CHECK:        ingot.view %arg0[%c0] : memref<192xi8> to memref<17xf32>
// CHECK:        ingot.view %arg0[%c128_{{.*}}] : memref<192xi8> to memref<2xf32>
// CHECK:        ingot.view %arg0[%c0_{{.*}}] : memref<192xi8> to memref<17xf32>
// CHECK-NOT:    ingot.weight
// CHECK:      blob: "0x040000000000803F00000040"
func.func @main() {
  %late = ingot.weight dense_resource<blob> : tensor<2xf32> as memref<2xf32>
  %early = ingot.weight dense<1.0> : tensor<17xf32> as memref<17xf32>
  %late_again = ingot.weight dense_resource<blob> : tensor<1x2xf32> as memref<2xf32>
  %early_again = ingot.weight dense<1.0> : tensor<17x1xf32> as memref<17xf32>
  %unused = ingot.weight dense<5.0> : tensor<2xf32> as memref<2xf32>
  call @f(%early, %late) : (memref<17xf32>, memref<2xf32>) -> ()
  call @f(%early_again, %late_again) : (memref<17xf32>, memref<2xf32>) -> ()
  return
}
func.func private @f(memref<17xf32>, memref<2xf32>)

{-#
  dialect_resources: { builtin: { blob: "0x040000000000803F00000040" } }
#-}
