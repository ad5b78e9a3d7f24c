// [7, 5] x [5, 20] in bytes, with the target and the schedule left for a test.
module attributes {ingot.target = "TARGET"} {
func.func @main(%a: memref<7x5xi8>, %c: memref<7x20xi32> {ingot.output}) {
  %b = ingot.weight dense<1> : tensor<5x20xi8> as memref<5x20xi8>
  call @kernel(%a, %b, %c) : (memref<7x5xi8>, memref<5x20xi8>, memref<7x20xi32>) -> ()
  return
}

func.func private @kernel(%a: memref<7x5xi8>, %b: memref<5x20xi8> {ingot.constant},
                          %c: memref<7x20xi32> {ingot.output})
    attributes {ingot.schedule = #ingot.schedule<[SCHEDULE]>} {
  %lhs = bufferization.to_tensor %a restrict : memref<7x5xi8> to tensor<7x5xi8>
  %rhs = bufferization.to_tensor %b restrict : memref<5x20xi8> to tensor<5x20xi8>
  %zero = arith.constant 0 : i32
  %empty = tensor.empty() : tensor<7x20xi32>
  %zeros = linalg.fill ins(%zero : i32) outs(%empty : tensor<7x20xi32>) -> tensor<7x20xi32>
  %product = linalg.generic {
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>,
                       affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%lhs, %rhs : tensor<7x5xi8>, tensor<5x20xi8>) outs(%zeros : tensor<7x20xi32>)
      attrs = {ingot.name = "matmul", ingot.loops = ["m", "n", "k"]} {
  ^bb0(%x: i8, %y: i8, %sum: i32):
    %wideX = arith.extsi %x : i8 to i32
    %wideY = arith.extsi %y : i8 to i32
    %term = arith.muli %wideX, %wideY : i32
    %next = arith.addi %sum, %term : i32
    linalg.yield %next : i32
  } -> tensor<7x20xi32>
  %out = linalg.generic {
      indexing_maps = [affine_map<(m, n) -> (m, n)>, affine_map<(m, n) -> (m, n)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%product : tensor<7x20xi32>) outs(%empty : tensor<7x20xi32>)
      attrs = {ingot.name = "out", ingot.loops = ["m", "n"]} {
  ^bb0(%x: i32, %unused: i32):
    %y = arith.addi %x, %x : i32
    linalg.yield %y : i32
  } -> tensor<7x20xi32>
  bufferization.materialize_in_destination %out in restrict writable %c
      : (tensor<7x20xi32>, memref<7x20xi32>) -> ()
  return
}
}
