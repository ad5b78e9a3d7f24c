// RUN: ingot-opt %s --ingot-lower-draws | FileCheck %s

// A draw leaves the loops around it, and equal ones stay apart.
// CHECK:       %[[A:.*]] = llvm.call @ingot_rt_count_draw(%arg0)
// CHECK-NEXT:  scf.parallel
// CHECK-NEXT:    memref.store %[[A]]
// CHECK:       %[[B:.*]] = llvm.call @ingot_rt_random_draw(%arg0)
// CHECK-NEXT:  %[[C:.*]] = llvm.call @ingot_rt_random_draw(%arg0)
// CHECK-NEXT:  arith.xori %[[B]], %[[C]]
func.func @f(%context: !llvm.ptr {ingot.context}, %y: memref<i64>) -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i) = (%c0) to (%c1) step (%c1) {
    %a = ingot.draw repeatable : i64
    memref.store %a, %y[] : memref<i64>
  }
  %b = ingot.draw : i64
  %c = ingot.draw : i64
  %d = arith.xori %b, %c : i64
  return %d : i64
}
