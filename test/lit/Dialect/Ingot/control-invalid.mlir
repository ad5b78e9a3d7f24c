// RUN: ingot-opt %s --split-input-file --verify-diagnostics

func.func @main(%x: tensor<3xf32>) -> tensor<?xf32, #ingot.dims<$n~3>> {
  // expected-error @+1 {{expected @same to return ('tensor<5xf32>'), but got ('tensor<3xf32>')}}
  %y = ingot.if #ingot.dims<$c~1> sets #ingot.dims<$n~3> to [3] or [5] then @same else @same(%x)
    : (tensor<3xf32>) -> tensor<?xf32, #ingot.dims<$n~3>>
  return %y : tensor<?xf32, #ingot.dims<$n~3>>
}
func.func private @same(%x: tensor<3xf32>) -> tensor<3xf32> {
  return %x : tensor<3xf32>
}

// -----

func.func @main(%x: tensor<3xf32>) {
  // expected-error @+1 {{expected 8 slices of a shape that does not change, but got 'tensor<3xf32>'}}
  ingot.loop #ingot.dims<$i~4> below [8]
    states 0 scanned [false] stacked [] sets [] to [] then [] @body(%x) : (tensor<3xf32>) -> ()
  return
}

// -----

func.func @main() {
  // expected-error @+1 {{expected @missing to be a private function of tensors, with one block}}
  ingot.loop #ingot.dims<$i~4> below [8]
    states 0 scanned [] stacked [] sets [] to [] then [] @missing() : () -> ()
  return
}
