// RUN: ingot-opt %s --ingot-fold-scales --canonicalize | FileCheck %s

// CHECK-LABEL: @batch_norm(
// CHECK-DAG: %[[W:.*]] = ingot.constant dense<{{\[\[\[}}2.000000e+00, 4.000000e+00]], {{\[\[}}9.000000e+00, 1.200000e+01]]]>
// CHECK-DAG: %[[B:.*]] = ingot.constant dense<{{\[\[\[}}2.100000e+01], [6.200000e+01]]]>
// CHECK: %[[C:.*]] = ingot.conv nchw %arg0, %[[W]]
// CHECK-NEXT: ingot.map %[[C]], %[[B]]
// CHECK-NOT: ingot.map
func.func @batch_norm(%x: tensor<1x1x3xf32>) -> tensor<1x2x2xf32> {
  %w = ingot.constant dense<[[[1.0, 2.0]], [[3.0, 4.0]]]> : tensor<2x1x2xf32>
  %c = ingot.conv nchw %x, %w strides [1] dilations [1] low [0] high [0] groups 1 : (tensor<1x1x3xf32>, tensor<2x1x2xf32>) -> tensor<1x2x2xf32>
  %b = ingot.constant dense<[[[10.0], [20.0]]]> : tensor<1x2x1xf32>
  %0 = ingot.map %c, %b : (tensor<1x2x2xf32>, tensor<1x2x1xf32>) -> tensor<1x2x2xf32> {
  ^bb0(%p: f32, %q: f32):
    %r = arith.addf %p, %q : f32
    ingot.yield %r : f32
  }
  %s = ingot.constant dense<[[[2.0], [3.0]]]> : tensor<1x2x1xf32>
  %1 = ingot.map %0, %s : (tensor<1x2x2xf32>, tensor<1x2x1xf32>) -> tensor<1x2x2xf32> {
  ^bb0(%p: f32, %q: f32):
    %r = arith.mulf %p, %q : f32
    ingot.yield %r : f32
  }
  %t = ingot.constant dense<[[[1.0], [2.0]]]> : tensor<1x2x1xf32>
  %y = ingot.map %1, %t : (tensor<1x2x2xf32>, tensor<1x2x1xf32>) -> tensor<1x2x2xf32> {
  ^bb0(%p: f32, %q: f32):
    %r = arith.addf %p, %q : f32
    ingot.yield %r : f32
  }
  return %y : tensor<1x2x2xf32>
}

// CHECK-LABEL: @subtract_and_divide(
// CHECK-DAG: %[[W:.*]] = ingot.constant dense<{{\[\[}}2.500000e-01, 5.000000e-01]]>
// CHECK-DAG: %[[B:.*]] = ingot.constant dense<{{\[\[}}-1.000000e+00, -2.000000e+00]]>
// CHECK: %[[C:.*]] = ingot.matmul %arg0, %[[W]]
// CHECK-NEXT: ingot.map %[[C]], %[[B]]
// CHECK: arith.addf
// CHECK-NOT: ingot.map
func.func @subtract_and_divide(%x: tensor<3x1xf32>) -> tensor<3x2xf32> {
  %w = ingot.constant dense<[[1.0, 2.0]]> : tensor<1x2xf32>
  %c = ingot.matmul %x, %w : (tensor<3x1xf32>, tensor<1x2xf32>) -> tensor<3x2xf32>
  %b = ingot.constant dense<[[4.0, 8.0]]> : tensor<1x2xf32>
  %0 = ingot.map %c, %b : (tensor<3x2xf32>, tensor<1x2xf32>) -> tensor<3x2xf32> {
  ^bb0(%p: f32, %q: f32):
    %r = arith.subf %p, %q : f32
    ingot.yield %r : f32
  }
  %y = ingot.map %0 : (tensor<3x2xf32>) -> tensor<3x2xf32> {
  ^bb0(%p: f32):
    %q = arith.constant 4.0 : f32
    %r = arith.divf %p, %q : f32
    ingot.yield %r : f32
  }
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @transposed_convolution(
// CHECK: %[[W:.*]] = ingot.constant dense<{{\[\[}}2.000000e+00, 3.000000e+00, 2.000000e+00, 3.000000e+00]]>
// CHECK-NEXT: ingot.matmul %arg0, %[[W]]
// CHECK-NOT: ingot.map
func.func @transposed_convolution(%x: tensor<1x3x1xf32>) -> tensor<1x2x6xf32> {
  %w = ingot.constant dense<1.0> : tensor<1x4xf32>
  %0 = ingot.matmul %x, %w : (tensor<1x3x1xf32>, tensor<1x4xf32>) -> tensor<1x3x4xf32>
  %1 = ingot.reshape %0 : (tensor<1x3x4xf32>) -> tensor<1x3x2x2xf32>
  %2 = ingot.col2im %1 strides [2] dilations [1] low [0] high [0] : (tensor<1x3x2x2xf32>) -> tensor<1x6x2xf32>
  %3 = ingot.transpose %2 [0, 2, 1] : (tensor<1x6x2xf32>) -> tensor<1x2x6xf32>
  %s = ingot.constant dense<[[[2.0], [3.0]]]> : tensor<1x2x1xf32>
  %y = ingot.map %3, %s : (tensor<1x2x6xf32>, tensor<1x2x1xf32>) -> tensor<1x2x6xf32> {
  ^bb0(%p: f32, %q: f32):
    %r = arith.mulf %p, %q : f32
    ingot.yield %r : f32
  }
  return %y : tensor<1x2x6xf32>
}

// CHECK-LABEL: @not_per_channel(
// CHECK: ingot.conv
// CHECK: arith.mulf
func.func @not_per_channel(%x: tensor<1x1x3xf32>) -> tensor<1x2x2xf32> {
  %w = ingot.constant dense<[[[1.0, 2.0]], [[3.0, 4.0]]]> : tensor<2x1x2xf32>
  %c = ingot.conv nchw %x, %w strides [1] dilations [1] low [0] high [0] groups 1 : (tensor<1x1x3xf32>, tensor<2x1x2xf32>) -> tensor<1x2x2xf32>
  %s = ingot.constant dense<[[[2.0, 3.0]]]> : tensor<1x1x2xf32>
  %y = ingot.map %c, %s : (tensor<1x2x2xf32>, tensor<1x1x2xf32>) -> tensor<1x2x2xf32> {
  ^bb0(%p: f32, %q: f32):
    %r = arith.mulf %p, %q : f32
    ingot.yield %r : f32
  }
  return %y : tensor<1x2x2xf32>
}

// CHECK-LABEL: @second_user(
// CHECK: ingot.conv
// CHECK: arith.mulf
func.func @second_user(%x: tensor<1x1x3xf32>) -> (tensor<1x2x2xf32>, tensor<1x2x2xf32>) {
  %w = ingot.constant dense<[[[1.0, 2.0]], [[3.0, 4.0]]]> : tensor<2x1x2xf32>
  %c = ingot.conv nchw %x, %w strides [1] dilations [1] low [0] high [0] groups 1 : (tensor<1x1x3xf32>, tensor<2x1x2xf32>) -> tensor<1x2x2xf32>
  %s = ingot.constant dense<[[[2.0], [3.0]]]> : tensor<1x2x1xf32>
  %y = ingot.map %c, %s : (tensor<1x2x2xf32>, tensor<1x2x1xf32>) -> tensor<1x2x2xf32> {
  ^bb0(%p: f32, %q: f32):
    %r = arith.mulf %p, %q : f32
    ingot.yield %r : f32
  }
  return %y, %c : tensor<1x2x2xf32>, tensor<1x2x2xf32>
}

// CHECK-LABEL: @after_relu(
// CHECK: ingot.conv
// CHECK: arith.mulf
func.func @after_relu(%x: tensor<1x1x3xf32>) -> tensor<1x2x2xf32> {
  %w = ingot.constant dense<[[[1.0, 2.0]], [[3.0, 4.0]]]> : tensor<2x1x2xf32>
  %c = ingot.conv nchw %x, %w strides [1] dilations [1] low [0] high [0] groups 1 : (tensor<1x1x3xf32>, tensor<2x1x2xf32>) -> tensor<1x2x2xf32>
  %0 = ingot.map %c : (tensor<1x2x2xf32>) -> tensor<1x2x2xf32> {
  ^bb0(%p: f32):
    %q = arith.constant 0.0 : f32
    %r = arith.maximumf %p, %q : f32
    ingot.yield %r : f32
  }
  %s = ingot.constant dense<[[[2.0], [3.0]]]> : tensor<1x2x1xf32>
  %y = ingot.map %0, %s : (tensor<1x2x2xf32>, tensor<1x2x1xf32>) -> tensor<1x2x2xf32> {
  ^bb0(%p: f32, %q: f32):
    %r = arith.mulf %p, %q : f32
    ingot.yield %r : f32
  }
  return %y : tensor<1x2x2xf32>
}

// CHECK-LABEL: @weights_not_constant(
// CHECK: ingot.conv
// CHECK: arith.mulf
func.func @weights_not_constant(%x: tensor<1x1x3xf32>, %w: tensor<2x1x2xf32>) -> tensor<1x2x2xf32> {
  %c = ingot.conv nchw %x, %w strides [1] dilations [1] low [0] high [0] groups 1 : (tensor<1x1x3xf32>, tensor<2x1x2xf32>) -> tensor<1x2x2xf32>
  %s = ingot.constant dense<[[[2.0], [3.0]]]> : tensor<1x2x1xf32>
  %y = ingot.map %c, %s : (tensor<1x2x2xf32>, tensor<1x2x1xf32>) -> tensor<1x2x2xf32> {
  ^bb0(%p: f32, %q: f32):
    %r = arith.mulf %p, %q : f32
    ingot.yield %r : f32
  }
  return %y : tensor<1x2x2xf32>
}

// CHECK-LABEL: @infinite_scale(
// CHECK: ingot.conv
// CHECK: arith.mulf
func.func @infinite_scale(%x: tensor<1x1x3xf32>) -> tensor<1x2x2xf32> {
  %w = ingot.constant dense<[[[1.0, 2.0]], [[3.0, 4.0]]]> : tensor<2x1x2xf32>
  %c = ingot.conv nchw %x, %w strides [1] dilations [1] low [0] high [0] groups 1 : (tensor<1x1x3xf32>, tensor<2x1x2xf32>) -> tensor<1x2x2xf32>
  %s = ingot.constant dense<[[[2.0], [0x7F800000]]]> : tensor<1x2x1xf32>
  %y = ingot.map %c, %s : (tensor<1x2x2xf32>, tensor<1x2x1xf32>) -> tensor<1x2x2xf32> {
  ^bb0(%p: f32, %q: f32):
    %r = arith.mulf %p, %q : f32
    ingot.yield %r : f32
  }
  return %y : tensor<1x2x2xf32>
}

// CHECK-LABEL: @constant_over_result(
// CHECK: ingot.conv
// CHECK: arith.divf
func.func @constant_over_result(%x: tensor<1x1x3xf32>) -> tensor<1x2x2xf32> {
  %w = ingot.constant dense<[[[1.0, 2.0]], [[3.0, 4.0]]]> : tensor<2x1x2xf32>
  %c = ingot.conv nchw %x, %w strides [1] dilations [1] low [0] high [0] groups 1 : (tensor<1x1x3xf32>, tensor<2x1x2xf32>) -> tensor<1x2x2xf32>
  %s = ingot.constant dense<[[[2.0], [3.0]]]> : tensor<1x2x1xf32>
  %y = ingot.map %c, %s : (tensor<1x2x2xf32>, tensor<1x2x1xf32>) -> tensor<1x2x2xf32> {
  ^bb0(%p: f32, %q: f32):
    %r = arith.divf %q, %p : f32
    ingot.yield %r : f32
  }
  return %y : tensor<1x2x2xf32>
}

// CHECK-LABEL: @batches_share_the_weights(
// CHECK: ingot.matmul
// CHECK: arith.mulf
func.func @batches_share_the_weights(%x: tensor<2x3x1xf32>) -> tensor<2x3x2xf32> {
  %w = ingot.constant dense<[[1.0, 2.0]]> : tensor<1x2xf32>
  %c = ingot.matmul %x, %w : (tensor<2x3x1xf32>, tensor<1x2xf32>) -> tensor<2x3x2xf32>
  %s = ingot.constant dense<[[[2.0]], [[3.0]]]> : tensor<2x1x1xf32>
  %y = ingot.map %c, %s : (tensor<2x3x2xf32>, tensor<2x1x1xf32>) -> tensor<2x3x2xf32> {
  ^bb0(%p: f32, %q: f32):
    %r = arith.mulf %p, %q : f32
    ingot.yield %r : f32
  }
  return %y : tensor<2x3x2xf32>
}

// CHECK-LABEL: @rounding_idiom(
// CHECK-COUNT-2: ingot.map
func.func @rounding_idiom(%x: tensor<1x2x2xf32>) -> tensor<1x2x2xf32> {
  %0 = ingot.map %x : (tensor<1x2x2xf32>) -> tensor<1x2x2xf32> {
  ^bb0(%p: f32):
    %q = arith.constant 12582912.0 : f32
    %r = arith.addf %p, %q : f32
    ingot.yield %r : f32
  }
  %y = ingot.map %0 : (tensor<1x2x2xf32>) -> tensor<1x2x2xf32> {
  ^bb0(%p: f32):
    %q = arith.constant 12582912.0 : f32
    %r = arith.subf %p, %q : f32
    ingot.yield %r : f32
  }
  return %y : tensor<1x2x2xf32>
}

// CHECK-LABEL: @sum_would_grow(
// CHECK-COUNT-2: ingot.map
func.func @sum_would_grow(%x: tensor<1x2x2xf32>) -> tensor<1x2x2xf32> {
  %a = ingot.constant dense<[[[1.0], [2.0]]]> : tensor<1x2x1xf32>
  %b = ingot.constant dense<[[[2.0, 3.0]]]> : tensor<1x1x2xf32>
  %0 = ingot.map %x, %a : (tensor<1x2x2xf32>, tensor<1x2x1xf32>) -> tensor<1x2x2xf32> {
  ^bb0(%p: f32, %q: f32):
    %r = arith.addf %p, %q : f32
    ingot.yield %r : f32
  }
  %y = ingot.map %0, %b : (tensor<1x2x2xf32>, tensor<1x1x2xf32>) -> tensor<1x2x2xf32> {
  ^bb0(%p: f32, %q: f32):
    %r = arith.addf %p, %q : f32
    ingot.yield %r : f32
  }
  return %y : tensor<1x2x2xf32>
}
