// RUN: ingot-opt %s --ingot-outline-launches | FileCheck %s

module attributes {ingot.target = "cuda:sm_80"} {

// 31 times this just fits.
// CHECK: gpu.func @small({{.*}}) kernel attributes {ingot.narrow_index, known_block_size
func.func @small(%y: memref<32xindex>) {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%b, %by, %bz) in (%g = %c32, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%s = %c32, %sy = %c1, %sz = %c1) {
    %k = arith.constant 69273666 : index
    %i = arith.muli %b, %k : index
    memref.store %i, %y[%t] : memref<32xindex>
    gpu.terminator
  }
  return
}

// This does not, though the quotient would.
// CHECK: gpu.func @product({{.*}}) kernel attributes {known_block_size
func.func @product(%y: memref<32xindex>) {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%b, %by, %bz) in (%g = %c32, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%s = %c32, %sy = %c1, %sz = %c1) {
    %k = arith.constant 69273667 : index
    %p = arith.muli %b, %k : index
    %i = arith.divui %p, %k : index
    memref.store %i, %y[%t] : memref<32xindex>
    gpu.terminator
  }
  return
}

// Strides count towards a buffer's size.
// CHECK: gpu.func @large({{.*}}) kernel attributes {known_block_size
func.func @large(%y: memref<32xindex, strided<[10000000]>>) {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%b, %by, %bz) in (%g = %c32, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%s = %c32, %sy = %c1, %sz = %c1) {
    %i = arith.addi %b, %t : index
    memref.store %i, %y[%t] : memref<32xindex, strided<[10000000]>>
    gpu.terminator
  }
  return
}

// A dynamic buffer has a small type by now.
// CHECK: gpu.func @dynamic({{.*}}) kernel attributes {known_block_size
func.func @dynamic(%y: memref<1xindex> {ingot.shape = #ingot.dims<n~1>}) {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%b, %by, %bz) in (%g = %c32, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%s = %c32, %sy = %c1, %sz = %c1) {
    %i = arith.addi %b, %t : index
    memref.store %i, %y[%t] : memref<1xindex>
    gpu.terminator
  }
  return
}

// An index from the data may be narrowed once it is checked,
// CHECK: gpu.func @checked({{.*}}) kernel attributes {ingot.narrow_index, known_block_size
func.func @checked(%y: memref<32xindex>, %x: i64) {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%b, %by, %bz) in (%g = %c32, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%s = %c32, %sy = %c1, %sz = %c1) {
    %size = arith.constant 32 : i64
    %clamped = arith.minui %x, %size : i64
    %i = arith.index_cast %clamped : i64 to index
    memref.store %i, %y[%t] : memref<32xindex>
    gpu.terminator
  }
  return
}

// but not before.
// CHECK: gpu.func @unchecked({{.*}}) kernel attributes {known_block_size
func.func @unchecked(%y: memref<32xindex>, %x: i64) {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%b, %by, %bz) in (%g = %c32, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%s = %c32, %sy = %c1, %sz = %c1) {
    %wide = arith.index_cast %x : i64 to index
    %i = arith.minui %wide, %c32 : index
    memref.store %i, %y[%t] : memref<32xindex>
    gpu.terminator
  }
  return
}
}
