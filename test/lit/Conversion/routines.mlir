// RUN: ingot-opt %s --split-input-file --ingot-lower-routines | FileCheck %s

// A task takes whole rows, as many as make it worth starting.
// CHECK-LABEL: func @light
// CHECK-SAME:    ingot.vectorize
// CHECK:         scf.parallel (%{{.*}}, %{{.*}}) = (%c0, %c0) to (%c8{{.*}}, %c1{{.*}}) step
// CHECK:           scf.for %[[I:.*]] =
// CHECK:             scf.for %[[J:.*]] =
// CHECK-NEXT:          memref.load %arg0[%[[I]], %[[J]]]
func.func @light(%x: memref<1000x64xf32>, %y: memref<1000x64xf32>) attributes {ingot.kind = "routine"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %c1000 = arith.constant 1000 : index
  scf.parallel (%i, %j) = (%c0, %c0) to (%c1000, %c64) step (%c1, %c1) {
    %v = memref.load %x[%i, %j] : memref<1000x64xf32>
    memref.store %v, %y[%i, %j] : memref<1000x64xf32>
  }
  return
}

// A schedule has sized its own tasks.
// CHECK-LABEL: func @scheduled
// CHECK-NOT:     scf.for
// CHECK:         return
func.func @scheduled(%y: memref<64xindex>) attributes {ingot.kind = "elementwise"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  scf.parallel (%i) = (%c0) to (%c64) step (%c1) {
    memref.store %i, %y[%i] : memref<64xindex>
  }
  return
}

// -----

module attributes {ingot.target = "cuda:sm_80"} {

// The host runs the loop around a parallel one, and one thread runs the rest.
// CHECK-LABEL: func @passes
// CHECK:         scf.for %[[PASS:.*]] = %c0 to %c3
// CHECK:           gpu.launch {{.*}} threads({{.*}}) in (%{{[^ ]*}} = %c64{{[_0-9]*}},
// CHECK:             memref.store %[[PASS]]
// CHECK:           gpu.terminator
// CHECK:         gpu.launch {{.*}} threads({{.*}}) in (%{{[^ ]*}} = %c1{{(_[0-9]+)?}},
// CHECK-NEXT:      scf.for
func.func @passes(%y: memref<64xindex>) attributes {ingot.kind = "routine"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c64 = arith.constant 64 : index
  scf.for %pass = %c0 to %c3 step %c1 {
    scf.parallel (%i) = (%c0) to (%c64) step (%c1) {
      memref.store %pass, %y[%i] : memref<64xindex>
    }
  }
  scf.for %i = %c0 to %c3 step %c1 {
    memref.store %i, %y[%c0] : memref<64xindex>
  }
  return
}

}
