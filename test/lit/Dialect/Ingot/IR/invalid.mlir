// RUN: ingot-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{unknown target 'z80': expected host}}
module attributes {ingot.target = "z80"} {}

// -----

// expected-error @+1 {{'ingot.target' must be a string, but is 3}}
module attributes {ingot.target = 3} {}

// -----

// expected-error @+1 {{the module is written in version 2 of the dialect, but this Ingot reads version 1}}
module attributes {ingot.version = 2} {}

// -----

// expected-error @+1 {{'ingot.version' must be a positive integer, but is "1"}}
module attributes {ingot.version = "1"} {}

// -----

// expected-error @+1 {{'ingot.schedule' must be an #ingot.schedule}}
func.func private @f() attributes {ingot.schedule = "split m 6"}

// -----

// expected-error @+1 {{expected 8 bytes in resource 'short', but got 4}}
%0 = ingot.constant dense_resource<short> : tensor<2xf32>
{-# dialect_resources: { builtin: { short: "0x040000000000803F" } } #-}

// -----

// expected-error @+1 {{expected 8 bytes in resource '__elided__', but got 0}}
%0 = ingot.constant dense_resource<__elided__> : tensor<2xf32>

// -----

// expected-error @+1 {{expected a dense or dense_resource constant}}
%0 = ingot.constant sparse<[[0]], [1.0]> : tensor<2xf32>

// -----

// expected-error @+1 {{expected a buffer of 8 bytes, but got 'memref<3xf32>'}}
%0 = ingot.weight dense<1.0> : tensor<2xf32> as memref<3xf32>

// -----

func.func @f(%x: tensor<3xf32>) {
  // expected-error @+1 {{expected an input of rank 2, but got 'tensor<3xf32>'}}
  %0 = ingot.map %x : (tensor<3xf32>) -> tensor<2x3xf32> {
  ^bb0(%a: f32):
    ingot.yield %a : f32
  }
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{expected extent 1 or 4 on axis 1, but got 3}}
  %0 = ingot.map %x : (tensor<2x3xf32>) -> tensor<2x4xf32> {
  ^bb0(%a: f32):
    ingot.yield %a : f32
  }
  return
}

// -----

func.func @f(%x: tensor<3xi32>) {
  // expected-error @+1 {{expected body arguments ('i32'), but got ('f32')}}
  %0 = ingot.map %x : (tensor<3xi32>) -> tensor<3xf32> {
  ^bb0(%a: f32):
    ingot.yield %a : f32
  }
  return
}

// -----

func.func @f(%x: tensor<3xf32>) {
  // expected-error @+1 {{expected the body to yield 'i32', but got ('f32')}}
  %0 = ingot.map %x : (tensor<3xf32>) -> tensor<3xi32> {
  ^bb0(%a: f32):
    ingot.yield %a : f32
  }
  return
}

// -----

func.func @f(%x: tensor<3xf32>) {
  // expected-error @+1 {{expected body arguments ('tensor<3xf32>'), but got ('tensor<6xf32>')}}
  %0 = ingot.kernel "k"(%x) {algorithm = "a", problem = "p"} : (tensor<3xf32>) -> tensor<6xf32> {
  ^bb0(%a: tensor<6xf32>):
    ingot.yield %a : tensor<6xf32>
  }
  return
}

// -----

func.func @f(%x: tensor<6xf32>) {
  // expected-error @+1 {{expected the body to yield ('tensor<3xf32>'), but got ('tensor<6xf32>')}}
  %0 = ingot.kernel "k"(%x) {algorithm = "a", problem = "p"} : (tensor<6xf32>) -> tensor<3xf32> {
  ^bb0(%a: tensor<6xf32>):
    ingot.yield %a : tensor<6xf32>
  }
  return
}

// -----

func.func @f(%x: tensor<6xf32>) {
  // expected-error @+1 {{expected results of one shape}}
  %0:2 = ingot.kernel "k"(%x) {algorithm = "a", problem = "p"} : (tensor<6xf32>) -> (tensor<6xf32>, tensor<2x3xf32>) {
  ^bb0(%a: tensor<6xf32>):
    %r = ingot.reshape %a : (tensor<6xf32>) -> tensor<2x3xf32>
    ingot.yield %a, %r : tensor<6xf32>, tensor<2x3xf32>
  }
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error @+2 {{expected an axis in [0, 2), but got 2}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.reduce sum %x axes [2] : (tensor<2x3xf32>) -> tensor<2x1xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error @+2 {{expected ascending axes, but got [1, 0]}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.reduce sum %x axes [1, 0] : (tensor<2x3xf32>) -> tensor<1x1xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @+2 {{expected integers for 'umax', but got 'f32'}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.reduce umax %x axes [0] : (tensor<2xf32>) -> tensor<1xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error @+2 {{expected 2 entries in 'window', but got 1}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.pool max %x window [2] strides [1] dilations [1] low [0] high [0] : (tensor<2x3xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @f(%x: tensor<3xf32>) {
  // expected-error @+2 {{the window spans 5 elements, but the padded input has only 4}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.pool max %x window [3] strides [1] dilations [2] low [1] high [0] : (tensor<3xf32>) -> tensor<0xf32>
  return
}

// -----

func.func @f(%x: tensor<3xf32>) {
  // expected-error @+2 {{expected each entry of 'strides' to be at least 1, but got 0}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.pool max %x window [1] strides [0] dilations [1] low [0] high [0] : (tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>, %y: tensor<4x5xf32>) {
  // expected-error @+2 {{the lhs has 3 columns, but the rhs has 4 rows}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.matmul %x, %y : (tensor<2x3xf32>, tensor<4x5xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @f(%x: tensor<3xf32>, %y: tensor<3x5xf32>) {
  // expected-error @+2 {{expected an lhs of rank 2 or more}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.matmul %x, %y : (tensor<3xf32>, tensor<3x5xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @f(%x: tensor<1x1x2x3xf32>, %y: tensor<1x3x5xf32>) {
  // expected-error @+2 {{expected an rhs of rank 2, or of rank 4 like the lhs}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.matmul %x, %y : (tensor<1x1x2x3xf32>, tensor<1x3x5xf32>) -> tensor<1x1x2x5xf32>
  return
}

// -----

func.func @f(%x: tensor<2x2x3xf32>, %y: tensor<4x3x5xf32>) {
  // expected-error @+2 {{batch extents 2 and 4 on axis 0 do not broadcast}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.matmul %x, %y : (tensor<2x2x3xf32>, tensor<4x3x5xf32>) -> tensor<4x2x5xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>, %y: tensor<3x5xf16>) {
  // expected-error @+2 {{expected one element type, but got 'f32' and 'f16'}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.matmul %x, %y : (tensor<2x3xf32>, tensor<3x5xf16>) -> tensor<2x5xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{the input has 6 elements, but the result has 8}}
  %0 = ingot.reshape %x : (tensor<2x3xf32>) -> tensor<8xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @+1 {{expected extent 1 or 4 on axis 0, but got 2}}
  %0 = ingot.broadcast %x : (tensor<2xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error @+2 {{expected a permutation of 2 axes, but got [0, 0]}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.transpose %x [0, 0] : (tensor<2x3xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @f(%x: tensor<5xf32>) {
  // expected-error @+2 {{3 elements from 1, 2 apart, leave axis 0 of 'tensor<5xf32>'}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.slice %x starts [1] sizes [3] steps [2] : (tensor<5xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%x: tensor<5xf32>) {
  // expected-error @+2 {{3 elements from 1, -1 apart, leave axis 0}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.slice %x starts [1] sizes [3] steps [-1] : (tensor<5xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%x: tensor<5xf32>) {
  // expected-error @+2 {{leave axis 0}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.slice %x starts [2] sizes [3] steps [9223372036854775807] : (tensor<5xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%x: tensor<5xf32>) {
  // expected-error @+2 {{expected a step other than 0 on axis 0}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.slice %x starts [1] sizes [3] steps [0] : (tensor<5xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>, %y: tensor<2x4xf32>) {
  // expected-error @+2 {{expected extent 3 on axis 1, but got 4}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.concat %x, %y axis 0 : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @+2 {{expected an axis in [0, 1), but got -1}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.concat %x axis -1 : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<3xf32>) {
  // expected-error @+2 {{expected each entry of 'low' to be at least 0, but got -1}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.pad edge %x low [-1] high [0] : (tensor<3xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<3xf32>) {
  // expected-error @+2 {{expected a value in 'constant' mode}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.pad constant %x low [1] high [0] : (tensor<3xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<3xf32>) {
  // expected-error @+2 {{expected a value of type 'f32', but got 0 : i32}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.pad constant %x low [1] high [0] {value = 0 : i32} : (tensor<3xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<0xf32>) {
  // expected-error @+2 {{'wrap' padding needs elements on axis 0, but it is empty}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.pad wrap %x low [1] high [0] : (tensor<0xf32>) -> tensor<1xf32>
  return
}

// -----

func.func @f(%x: tensor<3xf32>, %y: tensor<2xf32>) {
  // expected-error @+2 {{expected integer indices, but got 'f32'}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.gather %x, %y axis 0 : (tensor<3xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<1x6x5xf32>, %y: tensor<4x2x3xf32>) {
  // expected-error @+2 {{the input has 6 channels, but the weights read 4 (2 in each of 2 groups)}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.conv nchw %x, %y strides [1] dilations [1] low [0] high [0] groups 2 : (tensor<1x6x5xf32>, tensor<4x2x3xf32>) -> tensor<1x4x3xf32>
  return
}

// -----

func.func @f(%x: tensor<1x5x4xf32>, %y: tensor<3x2x5xf32>) {
  // expected-error @+2 {{5 output channels do not divide into 2 groups}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.conv nhwc %x, %y strides [1] dilations [1] low [0] high [0] groups 2 : (tensor<1x5x4xf32>, tensor<3x2x5xf32>) -> tensor<1x3x5xf32>
  return
}

// -----

func.func @f(%x: tensor<1x5x4xf32>, %y: tensor<4x5xf32>) {
  // expected-error @+2 {{expected weights of rank 3}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.conv nhwc %x, %y strides [1] dilations [1] low [0] high [0] groups 1 : (tensor<1x5x4xf32>, tensor<4x5xf32>) -> tensor<1x5x5xf32>
  return
}

// -----

func.func @f(%x: tensor<1x5x5x4xf32>) {
  // expected-error @+2 {{expected 2 entries in 'strides', but got 1}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.im2col %x window [1, 1] strides [1] dilations [1] low [0] high [0] : (tensor<1x5x5x4xf32>) -> tensor<1x5x5x4xf32>
  return
}

// -----

func.func @f(%x: tensor<1x5x4xf32>) {
  // expected-error @+2 {{expected an input of even rank, 4 or more}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.col2im %x strides [1] dilations [1] low [0] high [0] : (tensor<1x5x4xf32>) -> tensor<1x5x4xf32>
  return
}

// -----

func.func @f(%x: tensor<1x5x2x4xf32>) {
  // expected-error @+2 {{cannot crop 7 elements from an axis of 6}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.col2im %x strides [1] dilations [1] low [4] high [3] : (tensor<1x5x2x4xf32>) -> tensor<1x0x4xf32>
  return
}

// -----

func.func @f(%x: tensor<1x5x5x4xf32>) {
  // expected-error @+2 {{expected a tile of 2 or 4, but got 3}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.winograd_input %x tile 3 low [0, 0] high [0, 0] : (tensor<1x5x5x4xf32>) -> tensor<5x5x1x1x1x4xf32>
  return
}

// -----

func.func @f(%x: tensor<4x4x1x2x2x4xf32>) {
  // expected-error @+1 {{expected an input of 'tensor<4x4x1x3x2x4xf32>', but got 'tensor<4x4x1x2x2x4xf32>'}}
  %0 = ingot.winograd_output %x : (tensor<4x4x1x2x2x4xf32>) -> tensor<1x5x4x4xf32>
  return
}

// -----

func.func @winograd_filter_window(%w: tensor<4x5x5x6xf32>) {
  // expected-error @+2 {{expected filters of a static shape [C, 3, 3, O], but got 'tensor<4x5x5x6xf32>'}}
  // expected-error @+1 {{failed to infer returned types}}
  %0 = ingot.winograd_filter %w tile 4 : (tensor<4x5x5x6xf32>) -> tensor<6x6x1x1x4x6xf32>
  return
}
