// RUN: ingot-opt %s --split-input-file --verify-diagnostics --ingot-convert-to-nvvm | FileCheck %s

gpu.module @ingot_device {
  // What threads both write and read may carry values across a barrier.
  // CHECK:      llvm.func @buffers(%arg0: !llvm.ptr {llvm.noalias, llvm.readonly}, %arg1: !llvm.ptr, %arg2: !llvm.ptr {llvm.noalias})
  // CHECK-SAME:   nvvm.kernel, nvvm.reqntid = array<i32: 64, 1, 1>
  // CHECK:        llvm.add %{{.*}} overflow<nsw> : i32
  // CHECK:        llvm.load %{{.*}} {alignment = 16 : i64} : !llvm.ptr -> vector<4xf32>
  gpu.func @buffers(%x: memref<512xf32>, %bytes: memref<1024xi8>, %y: memref<256xf32>) kernel
      attributes {ingot.narrow_index, known_block_size = array<i32: 64, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %t = gpu.thread_id x
    %i = arith.muli %t, %c4 : index
    %j = arith.addi %i, %c4 : index
    %between = ingot.view %bytes[%c0] : memref<1024xi8> to memref<256xf32>
    %a = vector.load %x[%j] {alignment = 16} : memref<512xf32>, vector<4xf32>
    vector.store %a, %between[%i] : memref<256xf32>, vector<4xf32>
    gpu.barrier
    %b = memref.load %between[%t] : memref<256xf32>
    memref.store %b, %y[%t] : memref<256xf32>
    gpu.return
  }

  // Only a sum takes its product in, and only one that nothing else uses.
  // CHECK:      llvm.func @contract(%arg0: f32, %arg1: f32, %arg2: i64,
  // CHECK-NOT:    llvm.fmul
  // CHECK:        llvm.intr.fma(%arg0, %arg0, %arg1)
  // CHECK-NEXT:   llvm.fmul
  // CHECK-NEXT:   llvm.fsub
  // CHECK-NEXT:   llvm.fmul
  // CHECK-NEXT:   llvm.fadd
  // CHECK-NEXT:   llvm.intr.sqrt
  gpu.func @contract(%a: f32, %b: f32, %i: index, %y: memref<8xf32>) kernel {
    %0 = arith.mulf %a, %a : f32
    %1 = arith.addf %0, %b : f32
    %2 = arith.mulf %1, %a : f32
    %3 = arith.subf %2, %b : f32
    %4 = arith.mulf %3, %a : f32
    %5 = arith.addf %4, %4 : f32
    %6 = math.sqrt %5 : f32
    memref.store %6, %y[%i] : memref<8xf32>
    gpu.return
  }
}

// -----

gpu.module @ingot_device {
  gpu.func @library(%x: f32, %y: memref<f32>) kernel {
    // expected-error @below {{a GPU has no instruction for 'math.sin', and no library to call for it}}
    %0 = math.sin %x : f32
    memref.store %0, %y[] : memref<f32>
    gpu.return
  }
}

// -----

gpu.module @ingot_device {
  llvm.func @elsewhere()
  gpu.func @calls() kernel {
    // expected-error @below {{code on a GPU cannot call a function}}
    llvm.call @elsewhere() : () -> ()
    gpu.return
  }
}

// -----

gpu.module @ingot_device {
  gpu.func @allocates() kernel {
    // expected-error @below {{'memref.alloc' cannot run in an artifact}}
    %0 = memref.alloc() : memref<4xf32>
    gpu.return
  }
}
