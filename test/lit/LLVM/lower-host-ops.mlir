// RUN: ingot-opt %s --ingot-lower-host-ops | FileCheck %s
// RUN: ingot-opt %s --ingot-lower-host-ops --ingot-return-on-failure \
// RUN:   | FileCheck %s --check-prefix=RETURN

// The constraint waits for its second symbol, and the inputs' is the plan's.
// CHECK-LABEL: func @f
// CHECK:         llvm.call @ingot_rt_read
// CHECK-NEXT:    llvm.call @ingot_rt_must_stop
// CHECK:         llvm.store
// CHECK:         llvm.mlir.addressof @text_0
// CHECK:         llvm.call @ingot_rt_reject
// CHECK-NOT:     llvm.call @ingot_rt_reject
// CHECK:         llvm.call @ingot_rt_must_stop
// CHECK-NOT:     llvm.call @ingot_rt_read
// CHECK:         llvm.mlir.addressof @text_1
// CHECK:         llvm.mlir.addressof @text_2
// CHECK:         llvm.call @ingot_rt_pooled
// CHECK-NEXT:    llvm.call @ingot_rt_must_stop
// CHECK:         llvm.call @ingot_rt_publish
// CHECK:       @text_0("node 'count': $m must be from 0 to 2147483647, but $m is %ld\00")
// CHECK:       @text_2("$m * $n is 100%% too many, but $m is %ld and $n is %ld\00")
// CHECK-NOT:   no batch

// RETURN:      %[[STOP:.*]] = llvm.call @ingot_rt_must_stop
// RETURN-NEXT: %[[FLAG:.*]] = arith.trunci %[[STOP]]
// RETURN-NEXT: cf.cond_br %[[FLAG]], ^[[EXIT:.*]], ^
// RETURN:    ^[[EXIT]]:
// RETURN-NEXT: return
module attributes {
  ingot.symbols = #ingot.dims<batch~1, $m~4, $n~4>,
  ingot.constraints = [
    {nonnegative = #ingot.dims<batch~1 - 1>, message = "no batch"},
    {nonnegative = #ingot.dims<100 - $m~4 * $n~4>, message = "$m * $n is 100% too many"}]
} {
  func.func @f(%context: !llvm.ptr {ingot.context}, %list: memref<1xi64>) {
    ingot.bind #ingot.dims<$m~4> from %list : memref<1xi64> loc("count")
    ingot.bind #ingot.dims<$n~4> to #ingot.dims<$m~4 + batch~1>
    %y = ingot.pooled #ingot.dims<$n~4> in 0 as memref<1xf32>
    ingot.publish %y of #ingot.dims<$n~4> output 0 : memref<1xf32>
    return
  }
}
