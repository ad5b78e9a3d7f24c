// RUN: ingot-opt %s --split-input-file --verify-diagnostics --ingot-outline-tasks | FileCheck %s

// The view and the constants are made again. A load is not.
// CHECK-LABEL: func private @f_task0(%arg0: f32, %arg1: memref<2x3xf32>, %arg2: index, %arg3: memref<64xi8>)
// CHECK:         %[[FLAT:.*]] = ingot.view %arg1
// CHECK:         %[[J:.*]] = arith.remui %arg2, %c3
// CHECK:         %[[I:.*]] = arith.divui %arg2, %c3
// CHECK:         ingot.view %arg3[%[[I]]]
// CHECK:         memref.store %arg0, %[[FLAT]][%[[J]]]
// CHECK-LABEL: func private @f_task0_start(%arg0: !llvm.ptr, %arg1: i64, %arg2: !llvm.ptr)
// CHECK:         call @f_task0(
// CHECK-LABEL: func private @f_task1(%arg0: index)
// CHECK-LABEL: func @f(
// CHECK:         %[[ARGUMENTS:.*]] = llvm.alloca {{.*}} x !llvm.struct<(f32, ptr)>
// CHECK:         constant @f_task0_start
// CHECK:         %[[COUNT:.*]] = builtin.unrealized_conversion_cast %c6
// CHECK:         llvm.call @ingot_rt_parallel_for(%arg0, %{{.*}}, %[[ARGUMENTS]], %[[COUNT]])
// CHECK:         constant @f_task1_start
// CHECK:         llvm.call @ingot_rt_parallel_for
func.func @f(%context: !llvm.ptr {ingot.context}, %x: memref<2x3xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %flat = ingot.view %x[%c0] : memref<2x3xf32> to memref<6xf32>
  %first = memref.load %flat[%c0] : memref<6xf32>
  scf.parallel (%i, %j) = (%c0, %c0) to (%c2, %c3) step (%c1, %c1) {
    %scratch = ingot.scratch : memref<64xi8>
    %byte = ingot.view %scratch[%i] : memref<64xi8> to memref<i8>
    memref.store %first, %flat[%j] : memref<6xf32>
  }
  scf.parallel (%i) = (%c0) to (%c2) step (%c1) {
  }
  return
}

// -----

func.func @f(%context: !llvm.ptr {ingot.context}, %n: index) {
  %c1 = arith.constant 1 : index
  // expected-error @+1 {{expected a parallel loop with unit steps from 0}}
  scf.parallel (%i) = (%c1) to (%n) step (%c1) {
  }
  return
}
