// RUN: ingot-opt %s --split-input-file --verify-diagnostics

func.func @no_encoding(%x: tensor<?xf32>) {
  // expected-error @+1 {{must be a static tensor, or a dynamic one with its #ingot.dims}}
  %0 = ingot.reduce sum %x axes [0] : (tensor<?xf32>) -> tensor<1xf32>
  return
}

// -----

// expected-error @+1 {{must be a static tensor, or a dynamic one with its #ingot.dims}}
%0 = ingot.iota axis 0 : tensor<?x2xi64, #ingot.dims<n~8, 3>>

// -----

!n = tensor<?xf32, #ingot.dims<n~8>>
func.func @other_symbol(%x: !n) {
  // expected-error @+1 {{expected extent 1 or m on axis 0, but got n}}
  %0 = ingot.broadcast %x : (!n) -> tensor<?xf32, #ingot.dims<m~8>>
  return
}

// -----

// expected-error @+1 {{expected an axis in [0, 1), but got 1}}
%0 = ingot.iota axis 1 : tensor<2xi64>

// -----

// expected-error @+1 {{expected extents such as}}
%0 = ingot.dim #ingot.dims<n + 1> : index

// -----

// expected-error @+1 {{'ingot.symbols' must list symbols of different names}}
module attributes {ingot.symbols = #ingot.dims<n~8, n~4>} {}

// -----

// expected-error @+1 {{a constraint must have one extent 'nonnegative' and a string 'message'}}
module attributes {ingot.constraints = [{message = "m"}]} {}

// -----

// expected-error @+1 {{a constraint uses 'n', which 'ingot.symbols' does not list}}
module attributes {ingot.constraints = [{nonnegative = #ingot.dims<n~8 - 1>, message = "m"}]} {}
