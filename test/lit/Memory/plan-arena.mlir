// RUN: ingot-opt %s --split-input-file --verify-diagnostics --ingot-plan-arena | FileCheck %s

// A use of a view keeps its buffer alive, so `a` and `b` stay apart. `c` is born
// after the last use of `a`, though it is allocated before.
// CHECK: ingot.arena_bytes = 256 : i64, ingot.peak_live_bytes = 256
// CHECK: func @main(%arg0: memref<20xf32>, %arg1: memref<256xi8> {ingot.arena})
// CHECK-NEXT: arith.constant 0 : index
// CHECK-NEXT: arith.constant [[A:[0-9]+]] : index
// CHECK-NEXT: ingot.view %arg1{{.*}} to memref<4x5xf32>
// CHECK-NOT: arith.constant [[A]] : index
// CHECK:   ingot.view %arg1
// CHECK-NEXT: arith.constant [[A]] : index
// CHECK-NEXT: ingot.view %arg1
func.func @main(%x: memref<20xf32>) {
  %c0 = arith.constant 0 : index
  %a = memref.alloc() : memref<4x5xf32>
  %b = memref.alloc() : memref<20xf32>
  %c = memref.alloc() : memref<20xf32>
  %flat = ingot.view %a[%c0] : memref<4x5xf32> to memref<20xf32>
  call @f(%x, %flat) : (memref<20xf32>, memref<20xf32>) -> ()
  call @f(%flat, %b) : (memref<20xf32>, memref<20xf32>) -> ()
  call @f(%b, %c) : (memref<20xf32>, memref<20xf32>) -> ()
  return
}
func.func private @f(memref<20xf32>, memref<20xf32>)

// -----

// A kernel's temporary lives only as long as each call.
// CHECK: ingot.arena_bytes = 128
// CHECK: %[[T:.*]] = ingot.view %arg0
// CHECK: call @f(%[[T]])
// CHECK: %[[U:.*]] = ingot.view %arg0
// CHECK: call @f(%[[U]])
// CHECK: func private @f(%arg0: memref<32xf32>)
// CHECK-NOT: memref.alloc
// CHECK:   affine.load %arg0[3]
func.func @main() {
  call @f() : () -> ()
  call @f() : () -> ()
  return
}
func.func private @f() {
  %t = memref.alloc() : memref<32xf32>
  %0 = affine.load %t[3] : memref<32xf32>
  return
}

// -----

func.func @main(%n: index) {
  // expected-error @+1 {{expected an 'ingot.dim' for each dynamic extent of 'memref<?xf32>'}}
  %t = memref.alloc(%n) : memref<?xf32>
  return
}
