// RUN: ingot-opt %s --split-input-file --verify-diagnostics --ingot-convert-to-llvm --canonicalize \
// RUN:   | FileCheck %s

// CHECK-LABEL: llvm.func internal @f(%arg0: !llvm.ptr {llvm.noalias}, %arg1: i64)
// CHECK-SAME:    no_inline
// CHECK-SAME:    passthrough = ["ingot-fallback"]
// CHECK:         %[[VIEW:.*]] = llvm.getelementptr inbounds %arg0[%arg1] : {{.*}}, i8
// CHECK:         %[[AHEAD:.*]] = llvm.getelementptr %[[VIEW]][
// CHECK:         "llvm.intr.prefetch"(%[[AHEAD]])
// CHECK:         llvm.getelementptr inbounds %[[VIEW]][
// CHECK:         llvm.intr.fmuladd
func.func private @f(%x: memref<2x8xf32, strided<[16, 1]>> {ingot.output}, %i: index) -> f32
    attributes {ingot.fallback} {
  %view = ingot.view %x[%i] : memref<2x8xf32, strided<[16, 1]>> to memref<4xf32>
  memref.prefetch %view[%i], read, locality<3>, data : memref<4xf32>
  %0 = memref.load %view[%i] : memref<4xf32>
  %1 = math.fma %0, %0, %0 : f32
  return %1 : f32
}

// -----

func.func @f(%x: memref<8xf32>, %y: memref<8xf32>) {
  // expected-error @+1 {{'memref.copy' cannot run in an artifact}}
  memref.copy %x, %y : memref<8xf32> to memref<8xf32>
  return
}
