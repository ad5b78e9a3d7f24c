// RUN: ingot-opt %s --ingot-fuse | FileCheck %s --check-prefix=FUSE
// RUN: ingot-opt %s --ingot-fuse --ingot-linalg --ingot-bufferize | FileCheck %s

// The second map would join the first, but it reads the symbol.
// FUSE:      ingot.kernel
// FUSE-NOT:    ingot.dim #
// FUSE:      ingot.bind
// FUSE:      ingot.kernel
// FUSE:        ingot.dim #ingot.dims<$n~4>

// The first piece is made before its place in the output exists, and so is
// copied. The second is made in place.
// CHECK-LABEL: func @main
// CHECK:         %[[EARLY:.*]] = memref.alloc() : memref<1xi64>
// CHECK:         ingot.bind #ingot.dims<$n~4> from %[[EARLY]] : memref<1xi64>
// CHECK:         %[[ALL:.*]] = memref.alloc(%{{.*}}) : memref<?xi64>
// CHECK:         %[[FRONT:.*]] = ingot.view %[[ALL]]
// CHECK:         call @copy_0(%[[EARLY]], %{{.*}})
// CHECK-NOT:     call @copy
// CHECK:         ingot.publish %[[ALL]] of #ingot.dims<$n~4 + 1> output 0
!late = tensor<?xi64, #ingot.dims<$n~4>>
!all = tensor<?xi64, #ingot.dims<$n~4 + 1>>
module attributes {ingot.symbols = #ingot.dims<$n~4>} {
  func.func @main(%x: tensor<1xi64>) -> (!all, tensor<1xi64>) {
    %early = ingot.map %x : (tensor<1xi64>) -> tensor<1xi64> {
    ^bb0(%a: i64):
      %square = arith.muli %a, %a : i64
      ingot.yield %square : i64
    }
    ingot.bind #ingot.dims<$n~4> from %early : tensor<1xi64>
    %y = ingot.map %early : (tensor<1xi64>) -> tensor<1xi64> {
    ^bb0(%a: i64):
      %n = ingot.dim #ingot.dims<$n~4> : index
      %wide = arith.index_cast %n : index to i64
      %sum = arith.addi %a, %wide : i64
      ingot.yield %sum : i64
    }
    %late = ingot.iota axis 0 : !late
    %all = ingot.concat %early, %late axis 0 : (tensor<1xi64>, !late) -> !all
    return %all, %y : !all, tensor<1xi64>
  }
}
