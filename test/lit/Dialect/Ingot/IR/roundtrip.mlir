// RUN: ingot-opt %s | ingot-opt | FileCheck %s
// RUN: ingot-opt %s --mlir-print-op-generic | ingot-opt | FileCheck %s
// RUN: ingot-opt %s --emit-bytecode | ingot-opt | FileCheck %s

// CHECK: module attributes {ingot.target = "x86-64-v3", ingot.version = 1 : i64}
module attributes {ingot.target = "x86-64-v3", ingot.version = 1} {

// CHECK: ingot.schedule = #ingot.schedule<["split m 6", "a \22quoted\22 word"]>
func.func private @scheduled() attributes {ingot.schedule = #ingot.schedule<["split m 6", "a \"quoted\" word"]>}
// CHECK: ingot.schedule = #ingot.schedule<[]>
func.func private @unscheduled() attributes {ingot.schedule = #ingot.schedule<[]>}

// CHECK-LABEL: @constants
func.func @constants(%offset: index) {
  // CHECK: ingot.constant dense<[1, 2]> : tensor<2xi64>
  %0 = ingot.constant dense<[1, 2]> : tensor<2xi64>
  // CHECK: ingot.constant dense_resource<w> : tensor<2xf32>
  %1 = ingot.constant dense_resource<w> : tensor<2xf32>
  // CHECK: %[[W:.*]] = ingot.weight dense_resource<w> : tensor<2xf32> as memref<2xf32>
  %2 = ingot.weight dense_resource<w> : tensor<2xf32> as memref<2xf32>
  // CHECK: ingot.view %[[W]][%arg0] : memref<2xf32> to memref<f32>
  %3 = ingot.view %2[%offset] : memref<2xf32> to memref<f32>
  return
}

// CHECK-LABEL: @arithmetic
func.func @arithmetic(%x: tensor<2x4x8xf32>, %b: tensor<1x1x8xf32>, %w: tensor<8x3xf32>, %v: tensor<1x8x3xf32>) {
  // CHECK: ingot.map %arg0, %arg1 : (tensor<2x4x8xf32>, tensor<1x1x8xf32>) -> tensor<2x4x8xi1> {
  %0 = ingot.map %x, %b : (tensor<2x4x8xf32>, tensor<1x1x8xf32>) -> tensor<2x4x8xi1> {
  ^bb0(%p: f32, %q: f32):
    %less = arith.cmpf olt, %p, %q : f32
    ingot.yield %less : i1
  }
  // CHECK: ingot.map : () -> tensor<5x5xf32> {
  %1 = ingot.map : () -> tensor<5x5xf32> {
    %one = arith.constant 1.0 : f32
    ingot.yield %one : f32
  }
  // CHECK: ingot.reduce max %arg0 axes [0, 2] : (tensor<2x4x8xf32>) -> tensor<1x4x1xf32>
  %2 = ingot.reduce max %x axes [0, 2] : (tensor<2x4x8xf32>) -> tensor<1x4x1xf32>
  // CHECK: ingot.pool sum %arg0 window [1, 1, 3] strides [1, 1, 2] dilations [1, 1, 2] low [0, 0, 1] high [0, 0, 0] : (tensor<2x4x8xf32>) -> tensor<2x4x3xf32>
  %3 = ingot.pool sum %x window [1, 1, 3] strides [1, 1, 2] dilations [1, 1, 2] low [0, 0, 1] high [0, 0, 0] : (tensor<2x4x8xf32>) -> tensor<2x4x3xf32>
  // CHECK: ingot.matmul %arg0, %arg2 : (tensor<2x4x8xf32>, tensor<8x3xf32>) -> tensor<2x4x3xf32>
  %4 = ingot.matmul %x, %w : (tensor<2x4x8xf32>, tensor<8x3xf32>) -> tensor<2x4x3xf32>
  // CHECK: ingot.matmul %arg0, %arg3 : (tensor<2x4x8xf32>, tensor<1x8x3xf32>) -> tensor<2x4x3xf32>
  %5 = ingot.matmul %x, %v : (tensor<2x4x8xf32>, tensor<1x8x3xf32>) -> tensor<2x4x3xf32>
  return
}

// CHECK-LABEL: @kernel
func.func @kernel(%x: tensor<2x3xf32>) {
  // CHECK: ingot.kernel "elementwise"(%arg0) {algorithm = "a", problem = "p"} : (tensor<2x3xf32>) -> (tensor<2x3xf32>, tensor<3x2xf32>) {
  %0:2 = ingot.kernel "elementwise"(%x) {algorithm = "a", problem = "p"} : (tensor<2x3xf32>) -> (tensor<2x3xf32>, tensor<3x2xf32>) {
  ^bb0(%a: tensor<2x3xf32>):
    %t = ingot.transpose %a [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
    ingot.yield %a, %t : tensor<2x3xf32>, tensor<3x2xf32>
  }
  return
}

// CHECK-LABEL: @shapes
func.func @shapes(%x: tensor<1x4x6xf32>, %i: tensor<5x2xi32>) {
  // CHECK: ingot.reshape %arg0 : (tensor<1x4x6xf32>) -> tensor<24xf32>
  %0 = ingot.reshape %x : (tensor<1x4x6xf32>) -> tensor<24xf32>
  // CHECK: ingot.broadcast %arg0 : (tensor<1x4x6xf32>) -> tensor<3x4x6xf32>
  %1 = ingot.broadcast %x : (tensor<1x4x6xf32>) -> tensor<3x4x6xf32>
  // CHECK: ingot.transpose %arg0 [2, 0, 1] : (tensor<1x4x6xf32>) -> tensor<6x1x4xf32>
  %2 = ingot.transpose %x [2, 0, 1] : (tensor<1x4x6xf32>) -> tensor<6x1x4xf32>
  // CHECK: ingot.slice %arg0 starts [0, 1, 5] sizes [0, 2, 3] steps [1, 2, -2] : (tensor<1x4x6xf32>) -> tensor<0x2x3xf32>
  %3 = ingot.slice %x starts [0, 1, 5] sizes [0, 2, 3] steps [1, 2, -2] : (tensor<1x4x6xf32>) -> tensor<0x2x3xf32>
  // CHECK: ingot.concat %arg0, %arg0 axis 1 : (tensor<1x4x6xf32>, tensor<1x4x6xf32>) -> tensor<1x8x6xf32>
  %4 = ingot.concat %x, %x axis 1 : (tensor<1x4x6xf32>, tensor<1x4x6xf32>) -> tensor<1x8x6xf32>
  // CHECK: ingot.pad constant %arg0 low [0, 1, 0] high [0, 0, 2] {value = 5.000000e-01 : f32} : (tensor<1x4x6xf32>) -> tensor<1x5x8xf32>
  %5 = ingot.pad constant %x low [0, 1, 0] high [0, 0, 2] {value = 0.5 : f32} : (tensor<1x4x6xf32>) -> tensor<1x5x8xf32>
  // CHECK: ingot.pad reflect %arg0 low [0, 1, 0] high [0, 0, 2] : (tensor<1x4x6xf32>) -> tensor<1x5x8xf32>
  %6 = ingot.pad reflect %x low [0, 1, 0] high [0, 0, 2] : (tensor<1x4x6xf32>) -> tensor<1x5x8xf32>
  // CHECK: ingot.gather %arg0, %arg1 axis 1 : (tensor<1x4x6xf32>, tensor<5x2xi32>) -> tensor<1x5x2x6xf32>
  %7 = ingot.gather %x, %i axis 1 : (tensor<1x4x6xf32>, tensor<5x2xi32>) -> tensor<1x5x2x6xf32>
  return
}

// CHECK-LABEL: @convolutions
func.func @convolutions(%x: tensor<1x7x9x4xf32>, %w: tensor<3x2x2x6xf32>, %v: tensor<5x7x3x3xf32>, %c: tensor<1x4x3x2xf32>) {
  // CHECK: ingot.conv nhwc %arg0, %arg1 strides [2, 1] dilations [1, 2] low [1, 0] high [1, 1] groups 2 : (tensor<1x7x9x4xf32>, tensor<3x2x2x6xf32>) -> tensor<1x4x8x6xf32>
  %0 = ingot.conv nhwc %x, %w strides [2, 1] dilations [1, 2] low [1, 0] high [1, 1] groups 2 : (tensor<1x7x9x4xf32>, tensor<3x2x2x6xf32>) -> tensor<1x4x8x6xf32>
  // CHECK: ingot.conv nchw {{.*}} -> tensor<1x5x7x2xf32>
  %1 = ingot.conv nchw %x, %v strides [1, 1] dilations [1, 1] low [0, 0] high [0, 0] groups 1 : (tensor<1x7x9x4xf32>, tensor<5x7x3x3xf32>) -> tensor<1x5x7x2xf32>
  // CHECK: ingot.im2col %arg0 window [3, 2] strides [2, 1] dilations [1, 2] low [1, 0] high [1, 1] : (tensor<1x7x9x4xf32>) -> tensor<1x4x8x24xf32>
  %2 = ingot.im2col %x window [3, 2] strides [2, 1] dilations [1, 2] low [1, 0] high [1, 1] : (tensor<1x7x9x4xf32>) -> tensor<1x4x8x24xf32>
  // CHECK: ingot.col2im %arg3 strides [2] dilations [1] low [1] high [-2] : (tensor<1x4x3x2xf32>) -> tensor<1x10x2xf32>
  %3 = ingot.col2im %c strides [2] dilations [1] low [1] high [-2] : (tensor<1x4x3x2xf32>) -> tensor<1x10x2xf32>
  // CHECK: %[[TILES:.*]] = ingot.winograd_input %arg0 tile 4 low [1, 1] high [1, 1] : (tensor<1x7x9x4xf32>) -> tensor<6x6x1x2x3x4xf32>
  %4 = ingot.winograd_input %x tile 4 low [1, 1] high [1, 1] : (tensor<1x7x9x4xf32>) -> tensor<6x6x1x2x3x4xf32>
  // CHECK: ingot.winograd_output %[[TILES]] : (tensor<6x6x1x2x3x4xf32>) -> tensor<1x7x9x4xf32>
  %5 = ingot.winograd_output %4 : (tensor<6x6x1x2x3x4xf32>) -> tensor<1x7x9x4xf32>
  // CHECK: ingot.winograd_output %[[TILES]] rescale : (tensor<6x6x1x2x3x4xf32>) -> tensor<1x7x9x4xf32>
  %6 = ingot.winograd_output %4 rescale : (tensor<6x6x1x2x3x4xf32>) -> tensor<1x7x9x4xf32>
  return
}

}

// CHECK: w: "0x040000000000803F00000040"
{-# dialect_resources: { builtin: { w: "0x040000000000803F00000040" } } #-}
