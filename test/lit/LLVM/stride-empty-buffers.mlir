// RUN: ingot-opt %s --ingot-stride-empty-buffers | FileCheck %s

// CHECK: func @f(%arg0: memref<3x0xf32, strided<[1, 1]>>, %arg1: memref<3x1xf32>)
// CHECK:   call @f(%arg0, %arg1) : (memref<3x0xf32, strided<[1, 1]>>, memref<3x1xf32>)
func.func @f(%empty: memref<3x0xf32>, %other: memref<3x1xf32>) {
  call @f(%empty, %other) : (memref<3x0xf32>, memref<3x1xf32>) -> ()
  return
}
