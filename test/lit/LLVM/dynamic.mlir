// RUN: ingot-opt %s --ingot-memory | ingot-opt --ingot-llvm \
// RUN:   | mlir-translate --mlir-to-llvmir --allow-unregistered-dialect \
// RUN:   | FileCheck %s --implicit-check-not=ingot_arena_size
// RUN: sed 's/symbols = #ingot.dims<n~2, m~3>/symbols = #ingot.dims<n~2>/' %s \
// RUN:   | not ingot-opt --ingot-memory --ingot-llvm 2>&1 | FileCheck %s --check-prefix=UNLISTED

// UNLISTED: error: the symbol 'm' is not among the module's 'ingot.symbols'
module attributes {
  ingot.symbols = #ingot.dims<n~2, m~3>,
  ingot.constraints = [{nonnegative = #ingot.dims<8 - n~2>, message = "too long"}]} {

// CHECK-LABEL: define void @ingot_entry(ptr %0, ptr %1, ptr %2, ptr %3)
// CHECK:         call void @f(ptr %0, ptr %{{.*}}, ptr %{{.*}})
func.func @main(%y: memref<?x?xf32> {ingot.output, ingot.shape = #ingot.dims<n~2, m~3>,
                                     ingot.strides = #ingot.dims<m~3, 1>}) {
  call @f(%y) : (memref<?x?xf32>) -> ()
  return
}

// The task takes the symbols' values, and works out the extents and strides.
// CHECK-LABEL: define internal void @f_task0(
// CHECK-SAME:    ptr noalias %0, ptr noalias %1, i64 %2,
// CHECK-NOT:     ingot_rt_symbols
// CHECK:         urem i64
// CHECK-LABEL: define internal void @f(ptr %0, ptr noalias %1, ptr noalias %2)
// CHECK:         call ptr @ingot_rt_symbols(ptr %0)
// CHECK-NOT:     call ptr @ingot_rt_symbols
// CHECK-COUNT-2: call i64 @llvm.smax.i64(i64 %{{.*}}, i64 0)
// CHECK:         call void @ingot_rt_parallel_for
func.func private @f(%y: memref<?x?xf32> {ingot.shape = #ingot.dims<n~2, m~3>,
                                          ingot.strides = #ingot.dims<m~3, 1>}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = ingot.dim #ingot.dims<n~2> : index
  %m = ingot.dim #ingot.dims<m~3> : index
  %t = memref.alloc(%m) : memref<?xf32>
  scf.parallel (%i, %j) = (%c0, %c0) to (%n, %m) step (%c1, %c1) {
    %v = memref.load %t[%j] : memref<?xf32>
    memref.store %v, %y[%i, %j] : memref<?x?xf32>
  }
  return
}

// The arena, the scratch and two extents.
// CHECK-LABEL: define i64 @ingot_plan(ptr %0, ptr %1)
// CHECK:         %[[FAILED:.*]] = select i1 %{{.*}}, i64 -1, i64 0
// CHECK:         llvm.smul.with.overflow
// CHECK:         %[[ARENA:.*]] = select i1 %{{.*}}, i64 4611686018427387904,
// CHECK:         store i64 %[[ARENA]], ptr %1
// CHECK-COUNT-3: store i64
// CHECK-NEXT:    ret i64 %[[FAILED]]
}
