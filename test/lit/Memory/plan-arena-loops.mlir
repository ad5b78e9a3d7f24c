// RUN: ingot-opt %s --ingot-plan-arena | FileCheck %s

// A turn's own buffers share their room. One from outside keeps its own for the
// whole loop, since the next turn reads it again.
// CHECK: ingot.arena_bytes = 128
func.func @main(%go: i1) {
  %outer = memref.alloc() : memref<16xf32>
  scf.while : () -> () {
    scf.condition(%go)
  } do {
    func.call @use(%outer) : (memref<16xf32>) -> ()
    %a = memref.alloc() : memref<16xf32>
    func.call @use(%a) : (memref<16xf32>) -> ()
    %b = memref.alloc() : memref<16xf32>
    func.call @use(%b) : (memref<16xf32>) -> ()
    scf.yield
  }
  return
}
func.func private @use(%x: memref<16xf32>) {
  return
}
