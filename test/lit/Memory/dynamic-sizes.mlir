// RUN: ingot-opt %s --ingot-memory | FileCheck %s

// The static sizes are the typical ones.
// CHECK:      ingot.arena_bytes = 192 : i64
// CHECK-SAME: ingot.scratch_bytes = 256 : i64
// CHECK-SAME: ingot.scratch_tops = #ingot.dims<64 * n~2 + 64, 256>

// A buffer that is typically empty gets room of its own too.
// CHECK-LABEL: func @main
// CHECK-DAG:     %[[ZERO:.*]] = arith.constant 0 : index
// CHECK-DAG:     %[[FIRST:.*]] = ingot.dim #ingot.dims<64 * n~2>
// CHECK:         ingot.view %arg0[%[[ZERO]]] {ingot.shape = #ingot.dims<n~2, 16>}
// CHECK:         ingot.view %arg0[%[[FIRST]]] {ingot.shape = #ingot.dims<past~0>}
func.func @main() {
  %n = ingot.dim #ingot.dims<n~2> : index
  %a = memref.alloc(%n) : memref<?x16xf32>
  call @f(%a) : (memref<?x16xf32>) -> ()
  return
}

// CHECK-LABEL: func @ingot_arena_size() -> index
// CHECK:         %[[FIRST:.*]] = ingot.dim #ingot.dims<64 * n~2>
// CHECK:         %[[SECOND:.*]] = ingot.dim #ingot.dims<64 * ((past~0 + 15) / 16)>
// CHECK:         arith.addi %[[FIRST]], %[[SECOND]]

// CHECK-LABEL: func private @f
// CHECK-SAME:    %arg1: memref<?xf32> {ingot.shape = #ingot.dims<past~0>, ingot.strides = #ingot.dims<1>}
// CHECK:         %[[SCRATCH:.*]] = ingot.scratch
// CHECK:         %[[ABOVE:.*]] = ingot.dim #ingot.dims<64 * n~2>
// CHECK-NEXT:    ingot.view %[[SCRATCH]][%[[ABOVE]]]
func.func private @f(%x: memref<?x16xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %past = ingot.dim #ingot.dims<past~0> : index
  %t = memref.alloc(%past) : memref<?xf32>
  scf.parallel (%i) = (%c0) to (%past) step (%c1) {
    %size = ingot.dim #ingot.dims<16 * n~2> : index
    %u = memref.alloc(%size) : memref<?xf32>
    %v = memref.alloc() : memref<4xf32>
  }
  scf.parallel (%i) = (%c0) to (%past) step (%c1) {
    %w = memref.alloc() : memref<64xf32>
  }
  return
}
