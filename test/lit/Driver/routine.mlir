// RUN: ingot-opt %s --split-input-file --verify-diagnostics --ingot-fuse | FileCheck %s --check-prefix=FUSE
// RUN: ingot-opt %s --split-input-file --verify-diagnostics --ingot-fuse --ingot-linalg \
// RUN:   --ingot-bufferize --ingot-dispatch --ingot-schedule | FileCheck %s

// A routine has a kernel of its own, and its results may differ in shape.
// FUSE:      ingot.kernel "routine"(%arg0) {algorithm = "ends", problem = "ends 8xf32"}
// FUSE-NEXT: ^bb0
// FUSE-NEXT:   ingot.routine
// FUSE:      ingot.kernel "elementwise"

// Its body becomes the function, and works on the buffers of the call.
// CHECK:      func private @routine_0(%[[X:.*]]: memref<8xf32>, %[[A:.*]]: memref<1xf32> {ingot.output}, %[[B:.*]]: memref<f32> {ingot.output})
// CHECK-SAME:   entry = "routine"
// CHECK-NOT:    ingot.schedule
// CHECK:        %[[V:.*]] = memref.load %[[X]]
// CHECK-NEXT:   memref.store %[[V]], %[[A]]
// CHECK-NEXT:   memref.store %[[V]], %[[B]]
// CHECK-NEXT:   return
func.func @main(%x: tensor<8xf32>) -> (tensor<1xf32>, tensor<f32>) {
  %a, %b = ingot.routine "ends"(%x) : (tensor<8xf32>) -> (tensor<1xf32>, tensor<f32>) {
  ^bb0(%in: memref<8xf32>, %first: memref<1xf32>, %second: memref<f32>):
    %c0 = arith.constant 0 : index
    %v = memref.load %in[%c0] : memref<8xf32>
    memref.store %v, %first[%c0] : memref<1xf32>
    memref.store %v, %second[] : memref<f32>
  }
  %y = ingot.map %a : (tensor<1xf32>) -> tensor<1xf32> {
  ^bb0(%v: f32):
    %0 = arith.negf %v : f32
    ingot.yield %0 : f32
  }
  return %y, %b : tensor<1xf32>, tensor<f32>
}

// -----

func.func @writes_its_input(%x: tensor<f32>) -> tensor<f32> {
  %y = ingot.routine "bad"(%x) : (tensor<f32>) -> tensor<f32> {
  ^bb0(%in: memref<f32>, %out: memref<f32>):
    %v = memref.load %out[] : memref<f32>
    // expected-error @+1 {{cannot use a routine's input, which is only loaded from}}
    memref.store %v, %in[] : memref<f32>
  }
  return %y : tensor<f32>
}

// -----

func.func @lacks_a_buffer(%x: tensor<f32>) -> tensor<f32> {
  // expected-error @+1 {{expected body arguments ('memref<f32>', 'memref<f32>'), but got ('memref<f32>')}}
  %y = ingot.routine "bad"(%x) : (tensor<f32>) -> tensor<f32> {
  ^bb0(%in: memref<f32>):
  }
  return %y : tensor<f32>
}
