// RUN: ingot-opt %s --split-input-file --ingot-linalg --ingot-bufferize --ingot-affine-loops \
// RUN:   | FileCheck %s --implicit-check-not=linalg. --implicit-check-not=memref.copy \
// RUN:       --implicit-check-not=memref.alloc --implicit-check-not=memref.subview

// The sums go straight into the output, with the last parallel loop innermost.
// CHECK-LABEL: func private @matmul_0
// CHECK-SAME:    ingot.fallback
// CHECK:         affine.store %cst, %arg2
// CHECK:         affine.for %[[M:.*]] = 0 to 2
// CHECK-NEXT:      affine.for %[[K:.*]] = 0 to 3
// CHECK-NEXT:        affine.for %[[N:.*]] = 0 to 4
// CHECK:               affine.store %{{.*}}, %arg2[%[[M]], %[[N]]]
// CHECK-NOT:     affine.for
func.func @main(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>) -> tensor<2x4xf32> {
  %y = ingot.kernel "matmul"(%a, %b) {algorithm = "", problem = ""}
      : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32> {
  ^bb0(%l: tensor<2x3xf32>, %r: tensor<3x4xf32>):
    %0 = ingot.matmul %l, %r : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
    ingot.yield %0 : tensor<2x4xf32>
  }
  return %y : tensor<2x4xf32>
}

// -----

// The padded image is the only temporary: the window's extents need none.
// CHECK-LABEL: func private @pool_0
// CHECK:         %[[PADDED:.*]] = memref.alloc() {{.*}} memref<6xf32>
// CHECK:         affine.store %{{.*}}, %[[PADDED]][%{{.*}} + 1]
// CHECK:         affine.load %[[PADDED]]
// CHECK:         affine.store %{{.*}}, %arg1
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = ingot.kernel "pool"(%x) {algorithm = "", problem = ""} : (tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%a: tensor<4xf32>):
    %0 = ingot.pool sum %a window [3] strides [1] dilations [1] low [1] high [1] : (tensor<4xf32>) -> tensor<4xf32>
    ingot.yield %0 : tensor<4xf32>
  }
  return %y : tensor<4xf32>
}

// -----

// CHECK-LABEL: func private @elementwise_0
// CHECK:         affine.store %cst, %arg1
// CHECK:         affine.store %{{.*}}, %arg1[%{{.*}}, %{{.*}} + 1] : memref<2x3xf32, strided<[5, 1]>>
// CHECK:       func private @copy_0
// CHECK:         affine.store {{.*}} : memref<2x2xf32, strided<[5, 1]>>
func.func @main(%x: tensor<2x2xf32>) -> tensor<2x5xf32> {
  %p = ingot.kernel "elementwise"(%x) {algorithm = "", problem = ""} : (tensor<2x2xf32>) -> tensor<2x3xf32> {
  ^bb0(%a: tensor<2x2xf32>):
    %0 = ingot.pad constant %a low [0, 1] high [0, 0] {value = 7.0 : f32} : (tensor<2x2xf32>) -> tensor<2x3xf32>
    ingot.yield %0 : tensor<2x3xf32>
  }
  %y = ingot.concat %p, %x axis 1 : (tensor<2x3xf32>, tensor<2x2xf32>) -> tensor<2x5xf32>
  return %y : tensor<2x5xf32>
}

// -----

// Packed weights are unpacked by one loop nest, and a table becomes a global.
// CHECK:       memref.global "private" constant @[[TABLE:.*]] : memref<3xf32>
// CHECK-LABEL: func private @packed
// CHECK:         memref.get_global @[[TABLE]]
// CHECK:         %[[W:.*]] = memref.alloc() {{.*}} memref<3x6xf32>
// CHECK:         affine.for %[[K:.*]] = 0 to 3
// CHECK-NEXT:      affine.for %[[N:.*]] = 0 to 6
// CHECK-NEXT:        affine.load %arg0[%[[N]] floordiv 4, %[[K]], %[[N]] mod 4]
func.func @main(%w: tensor<2x3x4xf32>) -> tensor<6xf32> {
  %y = call @packed(%w) : (tensor<2x3x4xf32>) -> tensor<6xf32>
  return %y : tensor<6xf32>
}
func.func private @packed(%w: tensor<2x3x4xf32>) -> tensor<6xf32> attributes {ingot.kind = "matmul"} {
  %table = arith.constant dense<[1.0, 0.0, -2.0]> : tensor<3xf32>
  %room = tensor.empty() : tensor<3x6xf32>
  %plain = linalg.unpack %w outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [4]
      into %room : tensor<2x3x4xf32> -> tensor<3x6xf32>
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<6xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<6xf32>) -> tensor<6xf32>
  %y = linalg.vecmat ins(%table, %plain : tensor<3xf32>, tensor<3x6xf32>) outs(%zeros : tensor<6xf32>) -> tensor<6xf32>
  return %y : tensor<6xf32>
}
