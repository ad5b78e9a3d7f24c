// RUN: ingot-opt %s --split-input-file --verify-diagnostics

func.func @narrower_accumulator(%x: tensor<2x2xf32>) {
  // expected-error @+2 {{cannot widen an operand of 'f32' to the accumulator's 'f16'}}
  // expected-error @+1 {{failed to infer}}
  %0 = ingot.matmul %x, %x {accumulator = f16} : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf16>
  return
}

// -----

func.func @other_kind(%x: tensor<1x2x2xi8>, %w: tensor<2x2x1xf16>) {
  // expected-error @+2 {{cannot widen an operand of 'i8' to the accumulator's 'f32'}}
  // expected-error @+1 {{failed to infer}}
  %0 = ingot.conv nchw %x, %w strides [1] dilations [1] low [0] high [0] groups 1 {accumulator = f32} : (tensor<1x2x2xi8>, tensor<2x2x1xf16>) -> tensor<1x2x2xf32>
  return
}

// -----

func.func @tf32_of_halves(%x: tensor<2x2xf16>) {
  // expected-error @+2 {{expected f32 throughout for 'tf32', but got 'f16'}}
  // expected-error @+1 {{failed to infer}}
  %0 = ingot.matmul %x, %x {accumulator = f32, tf32} : (tensor<2x2xf16>, tensor<2x2xf16>) -> tensor<2x2xf32>
  return
}
