// RUN: ingot-opt %s --split-input-file --verify-diagnostics --ingot-bufferize-entry \
// RUN:   | FileCheck %s --implicit-check-not="call @" --implicit-check-not=memref.alloc

// CHECK-LABEL: func @main(%arg0: memref<2x3xi8> {ingot.name = "x", ingot.unsigned},
// CHECK-SAME:             %arg1: memref<6xi8> {ingot.name = "y", ingot.output, ingot.unsigned})
// CHECK:         %[[W:.*]] = ingot.weight dense<1> : tensor<6xi8> as memref<2x3xi8>
// CHECK:         %[[T:.*]] = memref.alloc() : memref<2x3xi8>
// CHECK:         call @f(%arg0, %[[W]], %[[T]]) {ingot.flops = 6.0
// CHECK:         %[[Y:.*]] = ingot.view %arg1[%c0] : memref<6xi8> to memref<2x3xi8>
// CHECK:         call @[[SECOND:.*]](%[[T]], %[[T]], %[[Y]])
// CHECK:       func private @f(%arg0: memref<2x3xi8>, %arg1: memref<2x3xi8> {ingot.constant}, %arg2: memref<2x3xi8> {ingot.output})
// CHECK:         %[[A:.*]] = bufferization.to_tensor %arg0 restrict
// CHECK:         bufferization.materialize_in_destination %[[A]] in restrict writable %arg2
// CHECK:       func private @[[SECOND]](%arg0: memref<2x3xi8>, %arg1: memref<2x3xi8>, %arg2
func.func @main(%x: tensor<2x3xi8> {ingot.name = "x", ingot.unsigned})
    -> (tensor<6xi8> {ingot.name = "y", ingot.unsigned}) {
  %flat = ingot.constant dense<1> : tensor<6xi8>
  %w = ingot.reshape %flat : (tensor<6xi8>) -> tensor<2x3xi8>
  %0 = call @f(%x, %w) {ingot.flops = 6.0} : (tensor<2x3xi8>, tensor<2x3xi8>) -> tensor<2x3xi8>
  %1 = call @f(%0, %0) : (tensor<2x3xi8>, tensor<2x3xi8>) -> tensor<2x3xi8>
  %y = ingot.reshape %1 : (tensor<2x3xi8>) -> tensor<6xi8>
  return %y : tensor<6xi8>
}
func.func private @f(%a: tensor<2x3xi8>, %b: tensor<2x3xi8>) -> tensor<2x3xi8> attributes {ingot.kind = "k"} {
  return %a : tensor<2x3xi8>
}

// -----

// Nested concats are written in place. So is one whose inputs a later concat
// has put side by side.
// CHECK-LABEL: func @main
// CHECK:         %[[A:.*]] = ingot.view %arg1[%c0] : {{.*}} to memref<2x2xf32, strided<[6, 1]>>
// CHECK:         call @f(%arg0, %[[A]])
// CHECK:         %[[B:.*]] = ingot.view %arg1[%c8]
// CHECK:         call @f{{.*}}(%arg0, %[[B]])
// CHECK:         %[[AB:.*]] = ingot.view %arg1[%c0{{.*}}] : {{.*}} to memref<2x4xf32, strided<[6, 1]>>
// CHECK:         %[[C:.*]] = ingot.view %arg1[%c16]
// CHECK:         call @g(%[[AB]], %[[C]])
func.func @main(%x: tensor<2x2xf32>) -> tensor<2x6xf32> {
  %a = call @f(%x) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %b = call @f(%x) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %ab = ingot.concat %a, %b axis 1 : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x4xf32>
  %c = call @g(%ab) : (tensor<2x4xf32>) -> tensor<2x2xf32>
  %again = ingot.concat %a, %b axis 1 : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x4xf32>
  %y = ingot.concat %again, %c axis 1 : (tensor<2x4xf32>, tensor<2x2xf32>) -> tensor<2x6xf32>
  return %y : tensor<2x6xf32>
}
func.func private @f(%a: tensor<2x2xf32>) -> tensor<2x2xf32> attributes {ingot.kind = "k"} {
  return %a : tensor<2x2xf32>
}
func.func private @g(%a: tensor<2x4xf32>) -> tensor<2x2xf32> attributes {ingot.kind = "k"} {
  %0 = tensor.empty() : tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// -----

// An input, a constant and a second return of one value have to be copied.
// CHECK-LABEL: func @main
// CHECK:         call @f(%arg0, %arg1)
// CHECK:         call @copy_0(%arg1, %arg2)
// CHECK:         call @copy_1(%arg0, %arg3)
// CHECK:         %[[W:.*]] = ingot.weight
// CHECK:         call @copy_2(%[[W]], %arg4)
// CHECK:       func private @copy_0
// CHECK-SAME:    ingot.algorithm = "copy", ingot.kind = "elementwise"
// CHECK:         ingot.loops = [], ingot.name = "out"
func.func @main(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) {
  %w = ingot.constant dense<1.0> : tensor<f32>
  %y = call @f(%x) : (tensor<f32>) -> tensor<f32>
  return %y, %y, %x, %w : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>
}
func.func private @f(%a: tensor<f32>) -> tensor<f32> attributes {ingot.kind = "k"} {
  return %a : tensor<f32>
}

// -----

// Strides can split the rows of a concat's piece, but not join them.
// CHECK-LABEL: func @main
// CHECK:         call @f(
// CHECK:         call @copy_0(%arg0,
// CHECK:         %[[COPY:.*]] = memref.alloc() : memref<8xf32>
// CHECK:         call @copy_1(
// CHECK:         %[[SPLIT:.*]] = ingot.view {{.*}} to memref<2x2x2xf32, strided<[8, 2, 1]>>
// CHECK:         call @g(%[[SPLIT]], %[[COPY]], %arg2)
func.func @main(%x: tensor<2x4xf32>) -> (tensor<2x8xf32>, tensor<8xf32>) {
  %a = call @f(%x) : (tensor<2x4xf32>) -> tensor<2x4xf32>
  %y = ingot.concat %a, %x axis 1 : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x8xf32>
  %split = ingot.reshape %a : (tensor<2x4xf32>) -> tensor<2x2x2xf32>
  %flat = ingot.reshape %a : (tensor<2x4xf32>) -> tensor<8xf32>
  %z = call @g(%split, %flat) : (tensor<2x2x2xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %y, %z : tensor<2x8xf32>, tensor<8xf32>
}
func.func private @f(%a: tensor<2x4xf32>) -> tensor<2x4xf32> attributes {ingot.kind = "k"} {
  return %a : tensor<2x4xf32>
}
func.func private @g(%a: tensor<2x2x2xf32>, %b: tensor<8xf32>) -> tensor<8xf32> attributes {ingot.kind = "k"} {
  return %b : tensor<8xf32>
}

// -----

// A kernel with nothing to write is dropped.
// CHECK-LABEL: func @main
// CHECK-NEXT:    return
// CHECK-NOT:   func
func.func @main(%x: tensor<0x4xf32>) -> tensor<0x8xf32> {
  %a = call @f(%x) : (tensor<0x4xf32>) -> tensor<0x4xf32>
  %y = ingot.concat %a, %x axis 1 : (tensor<0x4xf32>, tensor<0x4xf32>) -> tensor<0x8xf32>
  return %y : tensor<0x8xf32>
}
func.func private @f(%a: tensor<0x4xf32>) -> tensor<0x4xf32> attributes {ingot.kind = "k"} {
  return %a : tensor<0x4xf32>
}

// -----

func.func @main(%x: tensor<2x3xf32>) -> tensor<3x2xf32> {
  // expected-error @+1 {{'ingot.transpose' is in no kernel}}
  %y = ingot.transpose %x [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}
