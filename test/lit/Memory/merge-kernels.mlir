// RUN: ingot-opt %s --ingot-merge-kernels --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s

// CHECK:      call @first(%arg0) {{.*}} loc("a")
// CHECK-NEXT: call @first(%arg0) {{.*}} loc("b")
// CHECK-NEXT: call @other_order(
// CHECK-NEXT: call @other_attribute(
// CHECK-NOT:  @equal
func.func @main(%x: memref<f32>) {
  call @first(%x) : (memref<f32>) -> () loc("a")
  call @equal(%x) : (memref<f32>) -> () loc("b")
  call @other_order(%x) : (memref<f32>) -> ()
  call @other_attribute(%x) : (memref<f32>) -> ()
  return
}

func.func private @first(%x: memref<f32>) attributes {ingot.kind = "k"} {
  %one = arith.constant 1.0 : f32
  %0 = memref.load %x[] : memref<f32>
  %1 = arith.subf %0, %one : f32
  return
}

func.func private @equal(%x: memref<f32>) attributes {ingot.kind = "k"} {
  %one = arith.constant 1.0 : f32
  %0 = memref.load %x[] : memref<f32>
  %1 = arith.subf %0, %one : f32
  return
}

func.func private @other_order(%x: memref<f32>) attributes {ingot.kind = "k"} {
  %one = arith.constant 1.0 : f32
  %0 = memref.load %x[] : memref<f32>
  %1 = arith.subf %one, %0 : f32
  return
}

func.func private @other_attribute(%x: memref<f32> {ingot.constant}) attributes {ingot.kind = "k"} {
  %one = arith.constant 1.0 : f32
  %0 = memref.load %x[] : memref<f32>
  %1 = arith.subf %0, %one : f32
  return
}
