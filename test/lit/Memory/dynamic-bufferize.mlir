// RUN: ingot-opt %s --split-input-file --ingot-linalg --ingot-bufferize | FileCheck %s

// A cache: the old keys are copied, and the new ones made behind them.
// CHECK-LABEL: func @main
// CHECK-SAME:    {ingot.output, ingot.shape = #ingot.dims<2, past~3 + 1, 4>
// CHECK-NOT:     memref.alloc
// CHECK:         %[[OFFSET:.*]] = ingot.dim #ingot.dims<16 * past~3>
// CHECK-NEXT:    %[[NEW:.*]] = ingot.view %arg2[%[[OFFSET]]] {{.*}} to memref<2x1x4xf32, strided<[?, 4, 1]>>
// CHECK-NEXT:    call @keys_0(%arg1, %[[NEW]])
// CHECK:         call @copy_0(%arg0,
// CHECK-LABEL: func private @keys_0(%arg0: memref<1x1x4xf32>,
// CHECK-SAME:    ingot.strides = #ingot.dims<4 * past~3 + 4, 4, 1>
// CHECK-LABEL: func private @copy_0
// CHECK-NEXT:    to_tensor {{.*}} to tensor<2x?x4xf32>
!old = tensor<2x?x4xf32, #ingot.dims<2, past~3, 4>>
!all = tensor<2x?x4xf32, #ingot.dims<2, past~3 + 1, 4>>
func.func @main(%old: !old, %x: tensor<1x1x4xf32>) -> !all {
  %new = ingot.kernel "keys"(%x) {algorithm = "", problem = ""}
      : (tensor<1x1x4xf32>) -> tensor<2x1x4xf32> {
  ^bb0(%t: tensor<1x1x4xf32>):
    %0 = ingot.broadcast %t : (tensor<1x1x4xf32>) -> tensor<2x1x4xf32>
    ingot.yield %0 : tensor<2x1x4xf32>
  }
  %all = ingot.concat %old, %new axis 1 : (!old, tensor<2x1x4xf32>) -> !all
  return %all : !all
}

// -----

// A piece has the type of the whole here, and is a view all the same. Kernels
// merge only where their Dims are equal.
// CHECK-LABEL: func @main
// CHECK:         call @copy_0(%arg0, %arg2)
// CHECK:         %[[SECOND:.*]] = ingot.view %arg2
// CHECK-NEXT:    call @copy_1(%arg1, %[[SECOND]])
// CHECK:         %[[THIRD:.*]] = ingot.view %arg2
// CHECK-NEXT:    call @copy_0(%arg0, %[[THIRD]])
!a = tensor<?xf32, #ingot.dims<a~3>>
!b = tensor<?xf32, #ingot.dims<b~3>>
!y = tensor<?xf32, #ingot.dims<2 * a~3 + b~3>>
func.func @main(%a: !a, %b: !b) -> !y {
  %y = ingot.concat %a, %b, %a axis 0 : (!a, !b, !a) -> !y
  return %y : !y
}
