// RUN: ingot-opt %s --split-input-file --verify-diagnostics --ingot-bind-entry | FileCheck %s

// CHECK-LABEL: func @ingot_entry(%arg0: !llvm.ptr {ingot.context}, %arg1: !llvm.ptr, %arg2: !llvm.ptr, %arg3: !llvm.ptr)
// CHECK:         llvm.getelementptr %arg1[0]
// CHECK:         llvm.getelementptr %arg1[1]
// CHECK-NOT:     llvm.call
// CHECK:         call @f(%arg0,
// CHECK-NEXT:    %[[NUMBER:.*]] = llvm.mlir.constant(1 : i64)
// CHECK-NEXT:    llvm.call @ingot_rt_profile_begin(%arg0, %[[NUMBER]])
// CHECK-NEXT:    llvm.call @ingot_rt_trace_begin(%arg0, %[[NUMBER]])
// CHECK-NEXT:    call @f(%arg0,
// CHECK-NEXT:    llvm.call @ingot_rt_trace_end(%arg0, %[[NUMBER]])
// CHECK-NEXT:    llvm.call @ingot_rt_profile_end(%arg0, %[[NUMBER]])
// CHECK:       func private @f(%arg0: !llvm.ptr {ingot.context}, %arg1: memref<2xf32>)
func.func @main(%x: memref<2xf32>, %y: memref<2xf32> {ingot.output},
                %arena: memref<0xi8> {ingot.arena}, %weights: memref<0xi8> {ingot.weights}) {
  call @f(%x) : (memref<2xf32>) -> ()
  call @f(%y) {ingot.wrappers = ["profile", "trace"]} : (memref<2xf32>) -> ()
  return
}
func.func private @f(%x: memref<2xf32>) {
  return
}

// -----

// expected-error @+1 {{expected a function '@main' that takes the arena and the weights}}
module {
  func.func @main(%x: memref<2xf32>, %y: memref<2xf32>) {
    return
  }
}
