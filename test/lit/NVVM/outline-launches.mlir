// RUN: ingot-opt %s --split-input-file --verify-diagnostics --ingot-outline-launches | FileCheck %s

// Views and tables go to the GPU. The host keeps each extent, once.
// CHECK-LABEL: func @copy_0
// CHECK-NOT:     ingot.view
// CHECK:         %[[N:.*]] = ingot.dim
// CHECK-NEXT:    gpu.launch_func @ingot_device::@copy_0 {{.*}} args(%[[N]] : index, %arg0 : memref<64xi8>)
// CHECK-NEXT:    return
// CHECK:       gpu.module @ingot_device
// CHECK-NEXT:    memref.global "private" constant @table
// CHECK-NEXT:    gpu.func @copy_0(%arg0: index, %arg1: memref<64xi8>) kernel
// CHECK-SAME:      ingot.shared_bytes = 128
// CHECK-DAG:       ingot.view %arg1
// CHECK-DAG:       memref.get_global @table
module attributes {ingot.target = "cuda:sm_80"} {
memref.global "private" constant @table : memref<2xf32> = dense<[1.0, 2.0]>
func.func @copy_0(%y: memref<64xi8>, %unused: memref<4xf32>) {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %bytes = arith.constant 128 : i32
  %view = ingot.view %y[%c32] : memref<64xi8> to memref<8xf32>
  %table = memref.get_global @table : memref<2xf32>
  gpu.launch blocks(%b, %by, %bz) in (%g = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%s = %c32, %sy = %c1, %sz = %c1) dynamic_shared_memory_size %bytes {
    %n = ingot.dim #ingot.dims<n~1> : index
    %same = ingot.dim #ingot.dims<n~1> : index
    %x = memref.load %table[%n] : memref<2xf32>
    memref.store %x, %view[%same] : memref<8xf32>
    gpu.terminator
  }
  return
}
}

// -----

// A launch of no blocks goes, and names become identifiers.
// CHECK:     gpu.func @my_op_launch0(
// CHECK:     gpu.func @my_op_launch1(
// CHECK-NOT: gpu.func
module attributes {ingot.target = "cuda:sm_80"} {
func.func @"my.op"(%y: memref<32xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%b, %by, %bz) in (%g = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%s = %c32, %sy = %c1, %sz = %c1) {
    memref.store %b, %y[%t] : memref<32xindex>
    gpu.terminator
  }
  gpu.launch blocks(%b, %by, %bz) in (%g = %c0, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%s = %c32, %sy = %c1, %sz = %c1) {
    memref.store %b, %y[%t] : memref<32xindex>
    gpu.terminator
  }
  gpu.launch blocks(%b, %by, %bz) in (%g = %c32, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%s = %c32, %sy = %c1, %sz = %c1) {
    memref.store %b, %y[%t] : memref<32xindex>
    gpu.terminator
  }
  return
}
}

// -----

module attributes {ingot.target = "cuda:sm_80"} {
func.func @host(%x: f32, %y: memref<f32>) {
  // expected-error @below {{'memref.store' is outside every launch, but its buffer is on the GPU}}
  memref.store %x, %y[] : memref<f32>
  return
}
}

// -----

module attributes {ingot.target = "cuda:sm_80"} {
func.func @threads(%n: index, %y: memref<32xindex>) {
  %c1 = arith.constant 1 : index
  // expected-error @below {{with a constant number of threads}}
  gpu.launch blocks(%b, %by, %bz) in (%g = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%s = %n, %sy = %c1, %sz = %c1) {
    memref.store %b, %y[%t] : memref<32xindex>
    gpu.terminator
  }
  return
}
}
