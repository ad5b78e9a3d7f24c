// RUN: ingot-opt %s --ingot-lower-asserts | FileCheck %s

// CHECK:       scf.if %arg1 {
// CHECK-NEXT:  } else {
// CHECK-NEXT:    %[[TEXT:.*]] = llvm.mlir.addressof @message_0
// CHECK-NEXT:    llvm.call @ingot_rt_fail(%arg0, %[[TEXT]])
// CHECK-NEXT:  }
// CHECK:         llvm.mlir.addressof @message_1
// CHECK:         llvm.mlir.addressof @message_0
// CHECK:       return
// CHECK:       llvm.mlir.global private constant @message_0("why\00")
// CHECK:       llvm.mlir.global private constant @message_1("why else\00")
func.func @f(%context: !llvm.ptr {ingot.context}, %ok: i1) {
  cf.assert %ok, "why"
  cf.assert %ok, "why else"
  cf.assert %ok, "why"
  return
}
