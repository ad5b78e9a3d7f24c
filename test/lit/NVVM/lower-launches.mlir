// RUN: ingot-opt %s --ingot-lower-launches | FileCheck %s

// CHECK-LABEL: func @host
// CHECK:         %[[EXTENT:.*]] = llvm.alloca %{{.*}} x i64
// CHECK:         %[[BUFFER:.*]] = llvm.alloca %{{.*}} x !llvm.ptr
// CHECK:         %[[TWO:.*]] = llvm.mlir.constant(2 : i64)
// CHECK:         %[[ALL:.*]] = llvm.alloca %[[TWO]] x !llvm.ptr
// CHECK:         %[[FIRST:.*]] = llvm.getelementptr %[[ALL]][0]
// CHECK:         llvm.store %[[BUFFER]], %[[FIRST]]
// CHECK:         %[[SECOND:.*]] = llvm.getelementptr %[[ALL]][1]
// CHECK:         llvm.store %[[EXTENT]], %[[SECOND]]
// CHECK:         %[[NUMBER:.*]] = llvm.mlir.constant(1 : i64)
// CHECK:         %[[BLOCKS:.*]] = builtin.unrealized_conversion_cast %arg2 : index to i64
// CHECK:         llvm.call @ingot_rt_launch(%arg0, %[[NUMBER]], %[[BLOCKS]], %[[ALL]])
// CHECK-NOT:     gpu.launch_func
module attributes {gpu.container_module} {
  func.func @host(%context: !llvm.ptr {ingot.context}, %x: memref<8xf32>, %blocks: index, %n: index) {
    %c1 = arith.constant 1 : index
    gpu.launch_func @ingot_device::@second blocks in (%blocks, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%x : memref<8xf32>, %n : index)
    return
  }
  gpu.module @ingot_device {
    gpu.func @first() kernel { gpu.return }
    gpu.func @second(%x: memref<8xf32>, %n: index) kernel { gpu.return }
  }
}
