// RUN: ingot-opt %s --ingot-mark-alignment | FileCheck %s
// RUN: sed 's/cuda:sm_80/host/' %s | ingot-opt --ingot-mark-alignment | FileCheck %s --check-prefix CPU

// CPU-NOT: ingot.alignment
module attributes {ingot.target = "cuda:sm_80"} {
  func.func @main(%y: memref<64xf32>) {
    %c24 = arith.constant 24 : index
    %c32 = arith.constant 32 : index
    %odd = ingot.view %y[%c24] : memref<64xf32> to memref<4xf32>
    %even = ingot.view %y[%c32] : memref<64xf32> to memref<4xf32>
    call @kernel(%even, %even) : (memref<4xf32>, memref<4xf32>) -> ()
    call @kernel(%even, %odd) : (memref<4xf32>, memref<4xf32>) -> ()
    return
  }

  // The worst call decides.
  // CHECK: @kernel(%{{.*}}: memref<4xf32>, %{{.*}}: memref<4xf32> {ingot.alignment = 8 : i64})
  func.func private @kernel(%a: memref<4xf32>, %b: memref<4xf32>) {
    return
  }
}
