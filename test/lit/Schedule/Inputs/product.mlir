// [64, TERMS] x [TERMS, 64] in TYPE, with these, the GPU and the schedule left for a test to fill in.
module attributes {ingot.target = "cuda:ARCH"} {
  func.func @main(%a: memref<64xTERMSxTYPE>, %b: memref<TERMSx64xTYPE>,
                  %c: memref<64x64xf32> {ingot.output}) {
    call @kernel(%a, %b, %c) : (memref<64xTERMSxTYPE>, memref<TERMSx64xTYPE>, memref<64x64xf32>) -> ()
    return
  }

  func.func private @kernel(%a: memref<64xTERMSxTYPE>, %b: memref<TERMSx64xTYPE>,
                            %c: memref<64x64xf32> {ingot.output})
      attributes {ingot.schedule = #ingot.schedule<[
          "out: split(m, mb, mt, 32) split(n, nv, nl, 4) bind(block, mb) threads(64)",
          "out: bind(thread, mt, nv) vectorize(nl)",
          "matmul: compute_at(out.mb) SCHEDULE"]>} {
    %lhs = bufferization.to_tensor %a restrict : memref<64xTERMSxTYPE> to tensor<64xTERMSxTYPE>
    %rhs = bufferization.to_tensor %b restrict : memref<TERMSx64xTYPE> to tensor<TERMSx64xTYPE>
    %zero = arith.constant 0.0 : f32
    %empty = tensor.empty() : tensor<64x64xf32>
    %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<64x64xf32>) -> tensor<64x64xf32>
    %product = linalg.generic {
        indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>,
                         affine_map<(m, n, k) -> (m, n)>],
        iterator_types = ["parallel", "parallel", "reduction"]}
        ins(%lhs, %rhs : tensor<64xTERMSxTYPE>, tensor<TERMSx64xTYPE>) outs(%zeros : tensor<64x64xf32>)
        attrs = {ingot.name = "matmul", ingot.loops = ["m", "n", "k"]} {
    ^bb0(%x: TYPE, %y: TYPE, %sum: f32):
      %wide_x = arith.extf %x : TYPE to f32
      %wide_y = arith.extf %y : TYPE to f32
      %term = arith.mulf %wide_x, %wide_y : f32
      %next = arith.addf %sum, %term : f32
      linalg.yield %next : f32
    } -> tensor<64x64xf32>
    %out = linalg.generic {
        indexing_maps = [affine_map<(m, n) -> (m, n)>, affine_map<(m, n) -> (m, n)>],
        iterator_types = ["parallel", "parallel"]}
        ins(%product : tensor<64x64xf32>) outs(%empty : tensor<64x64xf32>)
        attrs = {ingot.name = "out", ingot.loops = ["m", "n"]} {
    ^bb0(%x: f32, %unused: f32):
      %y = arith.negf %x : f32
      linalg.yield %y : f32
    } -> tensor<64x64xf32>
    bufferization.materialize_in_destination %out in restrict writable %c
        : (tensor<64x64xf32>, memref<64x64xf32>) -> ()
    return
  }
}
