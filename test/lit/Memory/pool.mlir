// RUN: ingot-opt %s --ingot-memory | FileCheck %s

// A late buffer takes a slot that is free, but not one that a loop has taken.
// The other buffers stay in the arena.
// CHECK:       ingot.arena_bytes = 64 : i64
// CHECK-NOT:   ingot.scratch_tops
// CHECK-LABEL: func @main
// CHECK:         ingot.pooled #ingot.dims<$n~4> in 1 as memref<?xf32>
// CHECK:         ingot.pooled #ingot.dims<$n~4> in 2 as memref<?xf32>
// CHECK:         ingot.grow_scratch #ingot.dims<64 * (($n~4 + 15) / 16)>
// CHECK-NEXT:    call @f
// CHECK:         ingot.pooled #ingot.dims<$n~4> in 1 as memref<?xf32>
// CHECK:         ingot.view
// CHECK:         scf.for
// CHECK:           ingot.pooled #ingot.dims<$n~4> in 0 keeps as memref<?xf32>
func.func @main() {
  %n = ingot.dim #ingot.dims<$n~4> : index
  %a = memref.alloc(%n) : memref<?xf32>
  %b = memref.alloc(%n) : memref<?xf32>
  call @f(%a, %b) : (memref<?xf32>, memref<?xf32>) -> ()
  %c = memref.alloc(%n) : memref<?xf32>
  call @f(%b, %c) : (memref<?xf32>, memref<?xf32>) -> ()
  %list = memref.alloc() : memref<1xi64>
  scf.for %turn = %n to %n step %n {
    ingot.bind #ingot.dims<$n~4> from %list : memref<1xi64>
    %d = ingot.pooled #ingot.dims<$n~4> in 0 keeps as memref<?xf32>
    func.call @f(%d, %d) : (memref<?xf32>, memref<?xf32>) -> ()
  }
  return
}

func.func private @f(%x: memref<?xf32>, %y: memref<?xf32>) {
  %n = ingot.dim #ingot.dims<$n~4> : index
  scf.parallel (%i) = (%n) to (%n) step (%n) {
    %row = memref.alloc(%n) : memref<?xf32>
  }
  return
}
