// RUN: ingot-opt %s --pass-pipeline='builtin.module(func.func(ingot-hoist-allocas))' | FileCheck %s

// CHECK-LABEL: func @f
// CHECK-NEXT:    memref.alloca() : memref<1xf32>
// CHECK-NEXT:    memref.alloca() : memref<2xf32>
// CHECK-NEXT:    scf.for
// CHECK-NEXT:      memref.alloca(%{{.*}}) : memref<?xf32>
// CHECK:         scf.parallel
// CHECK-NEXT:      memref.alloca() : memref<3xf32>
func.func @f(%n: index) {
  %0 = memref.alloca() : memref<1xf32>
  scf.for %i = %n to %n step %n {
    %1 = memref.alloca() : memref<2xf32>
    %2 = memref.alloca(%i) : memref<?xf32>
  }
  scf.parallel (%i) = (%n) to (%n) step (%n) {
    %3 = memref.alloca() : memref<3xf32>
  }
  return
}
