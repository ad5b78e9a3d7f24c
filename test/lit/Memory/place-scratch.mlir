// RUN: ingot-opt %s --ingot-place-scratch | FileCheck %s

// CHECK:      ingot.scratch_bytes = 320
// CHECK:      memref.alloc() : memref<1000xf32>
// CHECK-NEXT: scf.parallel
// CHECK-NEXT:   %[[S:.*]] = ingot.scratch : memref<320xi8>
// CHECK:        ingot.view %[[S]][%c0{{.*}}] : {{.*}} to memref<3xf32>
// CHECK:        ingot.view %[[S]][%c64{{.*}}] : {{.*}} to memref<64xf32>
// CHECK:        ingot.view %[[S]][%c64{{.*}}] : {{.*}} to memref<8xf32>
// CHECK:        memref.alloca
// CHECK:      scf.parallel
// CHECK-NEXT:   ingot.scratch : memref<64xi8>
// CHECK:      scf.parallel
// CHECK-NOT:    ingot.scratch
func.func private @kernel(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %shared = memref.alloc() : memref<1000xf32>
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %outer = memref.alloc() : memref<3xf32>
    scf.for %j = %c0 to %n step %c1 {
      %first = memref.alloc() : memref<64xf32>
    }
    scf.for %j = %c0 to %n step %c1 {
      %second = memref.alloc() : memref<8xf32>
      %tile = memref.alloca() : memref<8xf32>
    }
  }
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %only = memref.alloc() : memref<16xf32>
  }
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
  }
  return
}
