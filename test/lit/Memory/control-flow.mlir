// RUN: ingot-opt %s --split-input-file --ingot-bufferize-entry \
// RUN:   | FileCheck %s --implicit-check-not="call @" --implicit-check-not=@body

// A branch checks its constraints, and writes straight into the output.
// CHECK-LABEL: func @main
// CHECK:         scf.if
// CHECK-NEXT:      ingot.require #ingot.dims<n~3 - 2> else "too short"
// CHECK-NEXT:      call @f(%arg0, %arg1)
// CHECK-NEXT:    } else {
// CHECK-NEXT:      call @copy_0(%arg0, %arg1)
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = ingot.if #ingot.dims<n~3> sets [] to [] or [] then @body else @other(%x)
    : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}
func.func private @body(%x: tensor<4xf32>) -> tensor<4xf32>
    attributes {ingot.checks = [{nonnegative = #ingot.dims<n~3 - 2>, message = "too short"}]} {
  %y = call @f(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}
func.func private @other(%x: tensor<4xf32>) -> tensor<4xf32> {
  return %x : tensor<4xf32>
}
func.func private @f(%a: tensor<4xf32>) -> tensor<4xf32> attributes {ingot.kind = "k"} {
  return %a : tensor<4xf32>
}

// -----

// The state alternates between two halves of a buffer, and slices are views.
// CHECK-LABEL: func @main
// CHECK:         %[[BOTH:.*]] = memref.alloc() : memref<20xf32>
// CHECK:         call @copy_0(%arg0,
// CHECK:         ingot.bind #ingot.dims<$i~4> to #ingot.dims<0>
// CHECK:         scf.while
// CHECK:         } do {
// CHECK:           %[[OLD:.*]] = ingot.view %[[BOTH]]
// CHECK:           ingot.dim #ingot.dims<16 * $i~4>
// CHECK:           %[[IN:.*]] = ingot.view %arg1
// CHECK:           %[[NEW:.*]] = ingot.view %[[BOTH]]
// CHECK:           ingot.dim #ingot.dims<{{.*}}112{{.*}}>
// CHECK:           %[[OUT:.*]] = ingot.view %arg2
// CHECK:           call @f(%[[OLD]], %[[IN]], %[[NEW]], %[[OUT]])
// CHECK:           ingot.bind #ingot.dims<$i~4> to #ingot.dims<$i~4 + 1>
func.func @main(%s: tensor<4xf32>, %x: tensor<8x4xf32>) -> tensor<8x4xf32> {
  %last, %y = ingot.loop #ingot.dims<$i~4> below [8]
    states 1 scanned [false] stacked [true] sets [] to [] then [] @body(%s, %x)
    : (tensor<4xf32>, tensor<8x4xf32>) -> (tensor<4xf32>, tensor<8x4xf32>)
  return %y : tensor<8x4xf32>
}
func.func private @body(%s: tensor<4xf32>, %x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %y:2 = call @f(%s, %x) : (tensor<4xf32>, tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>)
  return %y#0, %y#1 : tensor<4xf32>, tensor<4xf32>
}
func.func private @f(%a: tensor<4xf32>, %b: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>)
    attributes {ingot.kind = "k"} {
  return %a, %b : tensor<4xf32>, tensor<4xf32>
}

// -----

// A state that grows at its end stays where it is. One that grows at its start
// moves to a second slot.
// CHECK-LABEL: func @main
// CHECK:         } do {
// CHECK:           ingot.pooled #ingot.dims<$i~4 + 1> in 0 keeps
// CHECK:           ingot.pooled #ingot.dims<$i~4 + 1> in 2 as
// CHECK-COUNT-3:   call @copy
// CHECK:           ingot.swap 1 and 2
!now = tensor<?xf32, #ingot.dims<$i~4>>
!next = tensor<?xf32, #ingot.dims<$i~4 + 1>>
func.func @main(%none: tensor<0xf32>, %x: tensor<1xf32>) {
  %y:2 = ingot.loop #ingot.dims<$i~4> below [8]
    states 2 scanned [] stacked [] sets [] to [] then [] @body(%none, %none, %x)
    : (tensor<0xf32>, tensor<0xf32>, tensor<1xf32>) -> (tensor<8xf32>, tensor<8xf32>)
  return
}
func.func private @body(%a: !now, %b: !now, %x: tensor<1xf32>) -> (!next, !next) {
  %0 = ingot.concat %a, %x axis 0 : (!now, tensor<1xf32>) -> !next
  %1 = ingot.concat %x, %b axis 0 : (tensor<1xf32>, !now) -> !next
  return %0, %1 : !next, !next
}
