// [7, 5] x [5, 20], with the schedule left for a test to fill in.
func.func @main(%a: memref<7x5xf32>, %c: memref<7x20xf32> {ingot.output}) {
  %b = ingot.weight dense<1.0> : tensor<5x20xf32> as memref<5x20xf32>
  call @kernel(%a, %b, %c) : (memref<7x5xf32>, memref<5x20xf32>, memref<7x20xf32>) -> ()
  return
}

func.func private @kernel(%a: memref<7x5xf32>, %b: memref<5x20xf32> {ingot.constant},
                          %c: memref<7x20xf32> {ingot.output})
    attributes {ingot.schedule = #ingot.schedule<[SCHEDULE]>} {
  %lhs = bufferization.to_tensor %a restrict : memref<7x5xf32> to tensor<7x5xf32>
  %rhs = bufferization.to_tensor %b restrict : memref<5x20xf32> to tensor<5x20xf32>
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<7x20xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<7x20xf32>) -> tensor<7x20xf32>
  %product = linalg.generic {
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>,
                       affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%lhs, %rhs : tensor<7x5xf32>, tensor<5x20xf32>) outs(%zeros : tensor<7x20xf32>)
      attrs = {ingot.name = "matmul", ingot.loops = ["m", "n", "k"]} {
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %term = arith.mulf %x, %y : f32
    %next = arith.addf %sum, %term : f32
    linalg.yield %next : f32
  } -> tensor<7x20xf32>
  %out = linalg.generic {
      indexing_maps = [affine_map<(m, n) -> (m, n)>, affine_map<(m, n) -> (m, n)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%product : tensor<7x20xf32>) outs(%empty : tensor<7x20xf32>)
      attrs = {ingot.name = "out", ingot.loops = ["m", "n"]} {
  ^bb0(%x: f32, %unused: f32):
    %y = arith.negf %x : f32
    linalg.yield %y : f32
  } -> tensor<7x20xf32>
  bufferization.materialize_in_destination %out in restrict writable %c
      : (tensor<7x20xf32>, memref<7x20xf32>) -> ()
  return
}
