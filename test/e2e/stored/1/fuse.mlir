#loc = loc(unknown)
#loc1 = loc("Conv#0")
#loc2 = loc("TopK#16")
#loc3 = loc("ConvTranspose#4")
#loc4 = loc("Relu#1")
#loc5 = loc("Conv#2")
#loc6 = loc("MaxPool#3")
#loc7 = loc("GlobalAveragePool#5")
#loc9 = loc("MatMul#7")
#loc10 = loc("Slice#8")
#loc13 = loc("Softmax#11")
#loc14 = loc("Gather#12")
#loc15 = loc("Loop#13")
#loc16 = loc("Greater#14")
#loc17 = loc("NonZero#15")
#loc18 = loc("MatMulInteger#17")
#loc19 = loc("ReduceMax#1")
#loc20 = loc("Greater#2")
#loc21 = loc("If#3")
#loc22 = loc("Mul#0")
#loc23 = loc("Exp#0")
#loc24 = loc(fused<{id = 0 : i64, ingot.note = "transpose", permutation = [0, 2, 3, 1], reasons = [{cause = "input", hint = "With --io-layout nhwc, the caller passes and receives images with their channels last.", text = "The caller passes input 'image' in a fixed order."}, {cause = "convolution", node = "Conv#0", text = "The conv of 'Conv#0' runs with its channels last, as all the fast algorithms do."}], type = tensor<?x4x8x8xf32, #ingot.dims<batch~1, 4, 8, 8>>}>[#loc1])
#loc25 = loc(fused<{id = 1 : i64, ingot.note = "transpose", permutation = [2, 3, 1, 0], reasons = [{cause = "input", text = "The caller passes input 'filter' in a fixed order."}, {cause = "convolution", node = "Conv#0", text = "The conv of 'Conv#0' runs with its channels last, as all the fast algorithms do."}], type = tensor<4x4x3x3xf32>}>[#loc1])
#loc26 = loc(fused<{ingot.note = "reordered", order = [0, 2, 3, 1]}>[#loc1])
#loc28 = loc(fused<{ingot.note = "reordered", order = [0, 2, 3, 1]}>[#loc5])
#loc29 = loc(fused<{ingot.note = "reordered", order = [0, 2, 3, 1]}>[#loc6])
#loc31 = loc(fused<{ingot.note = "reordered", order = [0, 2, 3, 1]}>[#loc7])
#loc34 = loc(fused<{ingot.note = "reordered", order = [0, 2, 3, 1]}>[#loc24])
#loc35 = loc(fused<{ingot.note = "reordered", order = [2, 3, 1, 0]}>[#loc25])
#loc36 = loc(fused<{algorithm = "winograd4lean", alternatives = [{algorithm = "direct", excluded = "--conv names another"}, {algorithm = "pointwise", excluded = "it needs a window of one element"}, {algorithm = "im2col", excluded = "--conv names another"}, {algorithm = "implicit", excluded = "--conv names another"}, {algorithm = "winograd2", cycles = 5043.2000000000007 : f64}, {algorithm = "winograd4", cycles = 6100.992000000002 : f64}, {algorithm = "winograd4lean", cycles = 4595.1359999999995 : f64}], ingot.note = "conv", problem = "conv nhwc [batch]x8x8x4xf32 3x3x4x4 s1x1 d1x1 p1,1,1,1 g1"}>[#loc26])
#loc37 = loc(fused<{algorithm = "pointwise", alternatives = [{algorithm = "direct", cycles = 767.11360000000013 : f64}, {algorithm = "pointwise", cycles = 672.06759999999997 : f64}, {algorithm = "im2col", cycles = 1995.2743599999999 : f64}, {algorithm = "implicit", cycles = 704.34976000000006 : f64}, {algorithm = "winograd2", excluded = "it needs a 3x3 window"}, {algorithm = "winograd4", excluded = "it needs a 3x3 window"}, {algorithm = "winograd4lean", excluded = "it needs a 3x3 window"}], ingot.note = "conv", problem = "conv nhwc [batch]x8x8x4xf32 1x1x4x4 s1x1 d1x1 p0,0,0,0 g1"}>[#loc28])
module attributes {ingot.constraints = [], ingot.stage = "fuse", ingot.symbols = #ingot.dims<batch~1, $turns~16, $turn~8, $condition~1, $nonzeros~9>, ingot.target = "x86-64-v2", ingot.version = 1 : i64} {
  func.func @main(%arg0: tensor<?x4x8x8xf32, #ingot.dims<batch~1, 4, 8, 8>> {ingot.name = "image"} loc(unknown), %arg1: tensor<4x4x3x3xf32> {ingot.name = "filter"} loc(unknown), %arg2: tensor<4x6xf32> {ingot.name = "matrix"} loc(unknown), %arg3: tensor<3xi64> {ingot.name = "rows"} loc(unknown), %arg4: tensor<2x8xi8> {ingot.name = "bytes", ingot.unsigned} loc(unknown), %arg5: tensor<8x4xi8> {ingot.name = "small"} loc(unknown), %arg6: tensor<i64> {ingot.name = "turns"} loc(unknown)) -> (tensor<?x4x4x4xf32, #ingot.dims<batch~1, 4, 4, 4>> {ingot.name = "features"}, tensor<?x11xf32, #ingot.dims<batch~1, 11>> {ingot.name = "scores"}, tensor<3x6xf32> {ingot.name = "grown"}, tensor<2x?xi64, #ingot.dims<2, $nonzeros~9>> {ingot.name = "positive"}, tensor<4x2xf32> {ingot.name = "best"}, tensor<2x4xi32> {ingot.name = "product"}) {
    %0 = ingot.constant dense<[[[[5.000000e-01, -2.500000e-01, 1.250000e-01, 1.000000e+00]]]]> : tensor<1x1x1x4xf32> loc(#loc1)
    %1 = ingot.constant dense<[[0], [1], [2], [3]]> : tensor<4x1xi64> loc(#loc2)
    %2 = ingot.constant dense<[[1.000000e+00, -2.000000e+00, 5.000000e-01, 3.000000e+00], [0.000000e+00, 1.000000e+00, -1.000000e+00, 2.000000e+00], [4.000000e+00, 2.500000e-01, -3.000000e+00, 1.000000e+00], [-5.000000e-01, 2.000000e+00, 1.000000e+00, -1.000000e+00]]> : tensor<4x4xf32> loc(#loc3)
    %3 = ingot.kernel "elementwise"(%arg0) {algorithm = "elementwise", problem = "[batch]x8x8x4xf32"} : (tensor<?x4x8x8xf32, #ingot.dims<batch~1, 4, 8, 8>>) -> tensor<?x8x8x4xf32, #ingot.dims<batch~1, 8, 8, 4>> {
    ^bb0(%arg7: tensor<?x4x8x8xf32, #ingot.dims<batch~1, 4, 8, 8>> loc(fused<{ingot.note = "reordered", order = [0, 2, 3, 1]}>[#loc24])):
      %39 = ingot.transpose %arg7 [0, 2, 3, 1] : (tensor<?x4x8x8xf32, #ingot.dims<batch~1, 4, 8, 8>>) -> tensor<?x8x8x4xf32, #ingot.dims<batch~1, 8, 8, 4>> loc(#loc34)
      ingot.yield %39 : tensor<?x8x8x4xf32, #ingot.dims<batch~1, 8, 8, 4>> loc(#loc39)
    } loc(#loc39)
    %4 = ingot.kernel "elementwise"(%arg1) {algorithm = "elementwise", problem = "3x3x4x4xf32"} : (tensor<4x4x3x3xf32>) -> tensor<3x3x4x4xf32> {
    ^bb0(%arg7: tensor<4x4x3x3xf32> loc(fused<{ingot.note = "reordered", order = [2, 3, 1, 0]}>[#loc25])):
      %39 = ingot.transpose %arg7 [2, 3, 1, 0] : (tensor<4x4x3x3xf32>) -> tensor<3x3x4x4xf32> loc(#loc35)
      ingot.yield %39 : tensor<3x3x4x4xf32> loc(#loc40)
    } loc(#loc40)
    %5 = ingot.reshape %4 : (tensor<3x3x4x4xf32>) -> tensor<3x3x4x4xf32> loc(#loc36)
    %6 = ingot.kernel "winograd"(%3, %5, %0) {algorithm = "winograd4lean", problem = "conv nhwc [batch]x8x8x4xf32 3x3x4x4 s1x1 d1x1 p1,1,1,1 g1"} : (tensor<?x8x8x4xf32, #ingot.dims<batch~1, 8, 8, 4>>, tensor<3x3x4x4xf32>, tensor<1x1x1x4xf32>) -> tensor<?x8x8x4xf32, #ingot.dims<batch~1, 8, 8, 4>> {
    ^bb0(%arg7: tensor<?x8x8x4xf32, #ingot.dims<batch~1, 8, 8, 4>> loc(fused<{algorithm = "winograd4lean", alternatives = [{algorithm = "direct", excluded = "--conv names another"}, {algorithm = "pointwise", excluded = "it needs a window of one element"}, {algorithm = "im2col", excluded = "--conv names another"}, {algorithm = "implicit", excluded = "--conv names another"}, {algorithm = "winograd2", cycles = 5043.2000000000007 : f64}, {algorithm = "winograd4", cycles = 6100.992000000002 : f64}, {algorithm = "winograd4lean", cycles = 4595.1359999999995 : f64}], ingot.note = "conv", problem = "conv nhwc [batch]x8x8x4xf32 3x3x4x4 s1x1 d1x1 p1,1,1,1 g1"}>[#loc26]), %arg8: tensor<3x3x4x4xf32> loc(fused<{algorithm = "winograd4lean", alternatives = [{algorithm = "direct", excluded = "--conv names another"}, {algorithm = "pointwise", excluded = "it needs a window of one element"}, {algorithm = "im2col", excluded = "--conv names another"}, {algorithm = "implicit", excluded = "--conv names another"}, {algorithm = "winograd2", cycles = 5043.2000000000007 : f64}, {algorithm = "winograd4", cycles = 6100.992000000002 : f64}, {algorithm = "winograd4lean", cycles = 4595.1359999999995 : f64}], ingot.note = "conv", problem = "conv nhwc [batch]x8x8x4xf32 3x3x4x4 s1x1 d1x1 p1,1,1,1 g1"}>[#loc26]), %arg9: tensor<1x1x1x4xf32> loc(fused<{ingot.note = "reordered", order = [0, 2, 3, 1]}>[#loc1])):
      %39 = ingot.transpose %arg8 [2, 0, 1, 3] : (tensor<3x3x4x4xf32>) -> tensor<4x3x3x4xf32> loc(#loc36)
      %40 = ingot.winograd_input %arg7 tile 4 low [1, 1] high [1, 1] {ingot.nominal_flops = 0.000000e+00 : f64} : (tensor<?x8x8x4xf32, #ingot.dims<batch~1, 8, 8, 4>>) -> tensor<6x6x?x2x2x4xf32, #ingot.dims<6, 6, batch~1, 2, 2, 4>> loc(#loc36)
      %41 = ingot.winograd_filter %39 tile 4 {ingot.nominal_flops = 0.000000e+00 : f64} : (tensor<4x3x3x4xf32>) -> tensor<6x6x1x1x4x4xf32> loc(#loc36)
      %42 = ingot.matmul %40, %41 {ingot.nominal_flops = 1.843200e+04 : f64} : (tensor<6x6x?x2x2x4xf32, #ingot.dims<6, 6, batch~1, 2, 2, 4>>, tensor<6x6x1x1x4x4xf32>) -> tensor<6x6x?x2x2x4xf32, #ingot.dims<6, 6, batch~1, 2, 2, 4>> loc(#loc36)
      %43 = ingot.winograd_output %42 rescale {ingot.nominal_flops = 0.000000e+00 : f64} : (tensor<6x6x?x2x2x4xf32, #ingot.dims<6, 6, batch~1, 2, 2, 4>>) -> tensor<?x8x8x4xf32, #ingot.dims<batch~1, 8, 8, 4>> loc(#loc36)
      %44 = ingot.map %43, %arg9 : (tensor<?x8x8x4xf32, #ingot.dims<batch~1, 8, 8, 4>>, tensor<1x1x1x4xf32>) -> tensor<?x8x8x4xf32, #ingot.dims<batch~1, 8, 8, 4>> {
      ^bb0(%arg10: f32 loc("Conv#0"), %arg11: f32 loc("Conv#0")):
        %46 = arith.addf %arg10, %arg11 : f32 loc(#loc1)
        ingot.yield %46 : f32 loc(#loc1)
      } loc(#loc26)
      %45 = ingot.map %44 : (tensor<?x8x8x4xf32, #ingot.dims<batch~1, 8, 8, 4>>) -> tensor<?x8x8x4xf32, #ingot.dims<batch~1, 8, 8, 4>> {
      ^bb0(%arg10: f32 loc("Relu#1")):
        %cst = arith.constant 0.000000e+00 : f32 loc(#loc4)
        %46 = arith.cmpf olt, %arg10, %cst : f32 loc(#loc4)
        %47 = arith.select %46, %cst, %arg10 : f32 loc(#loc4)
        ingot.yield %47 : f32 loc(#loc4)
      } loc(#loc27)
      ingot.yield %45 : tensor<?x8x8x4xf32, #ingot.dims<batch~1, 8, 8, 4>> loc(#loc41)
    } loc(#loc41)
    %7 = ingot.constant dense<[[1.000000e+00, 0.000000e+00, 4.000000e+00, -5.000000e-01], [-2.000000e+00, 1.000000e+00, 2.500000e-01, 2.000000e+00], [5.000000e-01, -1.000000e+00, -3.000000e+00, 1.000000e+00], [3.000000e+00, 2.000000e+00, 1.000000e+00, -1.000000e+00]]> : tensor<4x4xf32> loc(#loc37)
    %8 = ingot.kernel "matmul"(%6, %7) {algorithm = "pointwise", problem = "conv nhwc [batch]x8x8x4xf32 1x1x4x4 s1x1 d1x1 p0,0,0,0 g1"} : (tensor<?x8x8x4xf32, #ingot.dims<batch~1, 8, 8, 4>>, tensor<4x4xf32>) -> tensor<?x8x8x4xf32, #ingot.dims<batch~1, 8, 8, 4>> {
    ^bb0(%arg7: tensor<?x8x8x4xf32, #ingot.dims<batch~1, 8, 8, 4>> loc(fused<{algorithm = "pointwise", alternatives = [{algorithm = "direct", cycles = 767.11360000000013 : f64}, {algorithm = "pointwise", cycles = 672.06759999999997 : f64}, {algorithm = "im2col", cycles = 1995.2743599999999 : f64}, {algorithm = "implicit", cycles = 704.34976000000006 : f64}, {algorithm = "winograd2", excluded = "it needs a 3x3 window"}, {algorithm = "winograd4", excluded = "it needs a 3x3 window"}, {algorithm = "winograd4lean", excluded = "it needs a 3x3 window"}], ingot.note = "conv", problem = "conv nhwc [batch]x8x8x4xf32 1x1x4x4 s1x1 d1x1 p0,0,0,0 g1"}>[#loc28]), %arg8: tensor<4x4xf32> loc(fused<{algorithm = "pointwise", alternatives = [{algorithm = "direct", cycles = 767.11360000000013 : f64}, {algorithm = "pointwise", cycles = 672.06759999999997 : f64}, {algorithm = "im2col", cycles = 1995.2743599999999 : f64}, {algorithm = "implicit", cycles = 704.34976000000006 : f64}, {algorithm = "winograd2", excluded = "it needs a 3x3 window"}, {algorithm = "winograd4", excluded = "it needs a 3x3 window"}, {algorithm = "winograd4lean", excluded = "it needs a 3x3 window"}], ingot.note = "conv", problem = "conv nhwc [batch]x8x8x4xf32 1x1x4x4 s1x1 d1x1 p0,0,0,0 g1"}>[#loc28])):
      %39 = ingot.matmul %arg7, %arg8 : (tensor<?x8x8x4xf32, #ingot.dims<batch~1, 8, 8, 4>>, tensor<4x4xf32>) -> tensor<?x8x8x4xf32, #ingot.dims<batch~1, 8, 8, 4>> loc(#loc37)
      ingot.yield %39 : tensor<?x8x8x4xf32, #ingot.dims<batch~1, 8, 8, 4>> loc(#loc37)
    } loc(#loc37)
    %9 = ingot.kernel "pool"(%8) {algorithm = "pool", problem = "max [batch]x8x8x4xf32 window 1,2,2,1 strides 1,2,2,1"} : (tensor<?x8x8x4xf32, #ingot.dims<batch~1, 8, 8, 4>>) -> tensor<?x4x4x4xf32, #ingot.dims<batch~1, 4, 4, 4>> {
    ^bb0(%arg7: tensor<?x8x8x4xf32, #ingot.dims<batch~1, 8, 8, 4>> loc(fused<{ingot.note = "reordered", order = [0, 2, 3, 1]}>[#loc6])):
      %39 = ingot.pool max %arg7 window [1, 2, 2, 1] strides [1, 2, 2, 1] dilations [1, 1, 1, 1] low [0, 0, 0, 0] high [0, 0, 0, 0] : (tensor<?x8x8x4xf32, #ingot.dims<batch~1, 8, 8, 4>>) -> tensor<?x4x4x4xf32, #ingot.dims<batch~1, 4, 4, 4>> loc(#loc29)
      ingot.yield %39 : tensor<?x4x4x4xf32, #ingot.dims<batch~1, 4, 4, 4>> loc(#loc29)
    } loc(#loc29)
    %10 = ingot.kernel "matmul"(%9, %2) {algorithm = "matmul", problem = "[batch]x4x4x4xf32 * 4x4xf32"} : (tensor<?x4x4x4xf32, #ingot.dims<batch~1, 4, 4, 4>>, tensor<4x4xf32>) -> tensor<?x4x4x4xf32, #ingot.dims<batch~1, 4, 4, 4>> {
    ^bb0(%arg7: tensor<?x4x4x4xf32, #ingot.dims<batch~1, 4, 4, 4>> loc("ConvTranspose#4"), %arg8: tensor<4x4xf32> loc("ConvTranspose#4")):
      %39 = ingot.matmul %arg7, %arg8 : (tensor<?x4x4x4xf32, #ingot.dims<batch~1, 4, 4, 4>>, tensor<4x4xf32>) -> tensor<?x4x4x4xf32, #ingot.dims<batch~1, 4, 4, 4>> loc(#loc3)
      ingot.yield %39 : tensor<?x4x4x4xf32, #ingot.dims<batch~1, 4, 4, 4>> loc(#loc3)
    } loc(#loc3)
    %11 = ingot.reshape %10 : (tensor<?x4x4x4xf32, #ingot.dims<batch~1, 4, 4, 4>>) -> tensor<?x4x4x1x1x4xf32, #ingot.dims<batch~1, 4, 4, 1, 1, 4>> loc(#loc3)
    %12 = ingot.kernel "col2im"(%11) {algorithm = "col2im", problem = "[batch]x4x4x1x1x4xf32"} : (tensor<?x4x4x1x1x4xf32, #ingot.dims<batch~1, 4, 4, 1, 1, 4>>) -> tensor<?x4x4x4xf32, #ingot.dims<batch~1, 4, 4, 4>> {
    ^bb0(%arg7: tensor<?x4x4x1x1x4xf32, #ingot.dims<batch~1, 4, 4, 1, 1, 4>> loc("ConvTranspose#4")):
      %39 = ingot.col2im %arg7 strides [1, 1] dilations [1, 1] low [0, 0] high [0, 0] : (tensor<?x4x4x1x1x4xf32, #ingot.dims<batch~1, 4, 4, 1, 1, 4>>) -> tensor<?x4x4x4xf32, #ingot.dims<batch~1, 4, 4, 4>> loc(#loc3)
      %40 = ingot.transpose %39 [0, 3, 1, 2] : (tensor<?x4x4x4xf32, #ingot.dims<batch~1, 4, 4, 4>>) -> tensor<?x4x4x4xf32, #ingot.dims<batch~1, 4, 4, 4>> loc(#loc30)
      ingot.yield %40 : tensor<?x4x4x4xf32, #ingot.dims<batch~1, 4, 4, 4>> loc(#loc38)
    } loc(#loc38)
    %13 = ingot.kernel "reduce"(%6) {algorithm = "reduce", problem = "sum [batch]x8x8x4xf32 axes 1,2"} : (tensor<?x8x8x4xf32, #ingot.dims<batch~1, 8, 8, 4>>) -> tensor<?x1x1x4xf32, #ingot.dims<batch~1, 1, 1, 4>> {
    ^bb0(%arg7: tensor<?x8x8x4xf32, #ingot.dims<batch~1, 8, 8, 4>> loc(fused<{ingot.note = "reordered", order = [0, 2, 3, 1]}>[#loc7])):
      %39 = ingot.reduce sum %arg7 axes [1, 2] : (tensor<?x8x8x4xf32, #ingot.dims<batch~1, 8, 8, 4>>) -> tensor<?x1x1x4xf32, #ingot.dims<batch~1, 1, 1, 4>> loc(#loc31)
      %40 = ingot.map %39 : (tensor<?x1x1x4xf32, #ingot.dims<batch~1, 1, 1, 4>>) -> tensor<?x1x1x4xf32, #ingot.dims<batch~1, 1, 1, 4>> {
      ^bb0(%arg8: f32 loc("GlobalAveragePool#5")):
        %cst = arith.constant 6.400000e+01 : f32 loc(#loc7)
        %41 = arith.divf %arg8, %cst : f32 loc(#loc7)
        ingot.yield %41 : f32 loc(#loc7)
      } loc(#loc31)
      ingot.yield %40 : tensor<?x1x1x4xf32, #ingot.dims<batch~1, 1, 1, 4>> loc(#loc31)
    } loc(#loc31)
    %14 = ingot.reshape %13 : (tensor<?x1x1x4xf32, #ingot.dims<batch~1, 1, 1, 4>>) -> tensor<?x4xf32, #ingot.dims<batch~1, 4>> loc(#loc8)
    %15 = ingot.kernel "matmul"(%14, %arg2) {algorithm = "matmul", problem = "[batch]x4xf32 * 4x6xf32"} : (tensor<?x4xf32, #ingot.dims<batch~1, 4>>, tensor<4x6xf32>) -> tensor<?x6xf32, #ingot.dims<batch~1, 6>> {
    ^bb0(%arg7: tensor<?x4xf32, #ingot.dims<batch~1, 4>> loc("MatMul#7"), %arg8: tensor<4x6xf32> loc("MatMul#7")):
      %39 = ingot.matmul %arg7, %arg8 : (tensor<?x4xf32, #ingot.dims<batch~1, 4>>, tensor<4x6xf32>) -> tensor<?x6xf32, #ingot.dims<batch~1, 6>> loc(#loc9)
      ingot.yield %39 : tensor<?x6xf32, #ingot.dims<batch~1, 6>> loc(#loc9)
    } loc(#loc9)
    %16 = ingot.kernel "elementwise"(%15) {algorithm = "elementwise", problem = "[batch]x7xf32"} : (tensor<?x6xf32, #ingot.dims<batch~1, 6>>) -> tensor<?x7xf32, #ingot.dims<batch~1, 7>> {
    ^bb0(%arg7: tensor<?x6xf32, #ingot.dims<batch~1, 6>> loc("Slice#8")):
      %39 = ingot.slice %arg7 starts [0, 1] sizes #ingot.dims<batch~1, 4> steps [1, 1] : (tensor<?x6xf32, #ingot.dims<batch~1, 6>>) -> tensor<?x4xf32, #ingot.dims<batch~1, 4>> loc(#loc10)
      %40 = ingot.pad constant %39 low [0, 1] high [0, 2] {value = 0.000000e+00 : f32} : (tensor<?x4xf32, #ingot.dims<batch~1, 4>>) -> tensor<?x7xf32, #ingot.dims<batch~1, 7>> loc(#loc11)
      ingot.yield %40 : tensor<?x7xf32, #ingot.dims<batch~1, 7>> loc(#loc32)
    } loc(#loc32)
    %17 = ingot.concat %16, %14 axis 1 : (tensor<?x7xf32, #ingot.dims<batch~1, 7>>, tensor<?x4xf32, #ingot.dims<batch~1, 4>>) -> tensor<?x11xf32, #ingot.dims<batch~1, 11>> loc(#loc12)
    %18 = ingot.kernel "reduce"(%17) {algorithm = "reduce", problem = "max [batch]x11xf32 axes 1"} : (tensor<?x11xf32, #ingot.dims<batch~1, 11>>) -> tensor<?x11xf32, #ingot.dims<batch~1, 11>> {
    ^bb0(%arg7: tensor<?x11xf32, #ingot.dims<batch~1, 11>> loc("Softmax#11")):
      %39 = ingot.reduce max %arg7 axes [1] : (tensor<?x11xf32, #ingot.dims<batch~1, 11>>) -> tensor<?x1xf32, #ingot.dims<batch~1, 1>> loc(#loc13)
      %40 = ingot.map %arg7, %39 : (tensor<?x11xf32, #ingot.dims<batch~1, 11>>, tensor<?x1xf32, #ingot.dims<batch~1, 1>>) -> tensor<?x11xf32, #ingot.dims<batch~1, 11>> {
      ^bb0(%arg8: f32 loc("Softmax#11"), %arg9: f32 loc("Softmax#11")):
        %44 = arith.subf %arg8, %arg9 : f32 loc(#loc13)
        ingot.yield %44 : f32 loc(#loc13)
      } loc(#loc13)
      %41 = ingot.map %40 : (tensor<?x11xf32, #ingot.dims<batch~1, 11>>) -> tensor<?x11xf32, #ingot.dims<batch~1, 11>> {
      ^bb0(%arg8: f32 loc("Softmax#11")):
        %44 = math.exp %arg8 : f32 loc(#loc13)
        ingot.yield %44 : f32 loc(#loc13)
      } loc(#loc13)
      %42 = ingot.reduce sum %41 axes [1] : (tensor<?x11xf32, #ingot.dims<batch~1, 11>>) -> tensor<?x1xf32, #ingot.dims<batch~1, 1>> loc(#loc13)
      %43 = ingot.map %41, %42 : (tensor<?x11xf32, #ingot.dims<batch~1, 11>>, tensor<?x1xf32, #ingot.dims<batch~1, 1>>) -> tensor<?x11xf32, #ingot.dims<batch~1, 11>> {
      ^bb0(%arg8: f32 loc("Softmax#11"), %arg9: f32 loc("Softmax#11")):
        %44 = arith.divf %arg8, %arg9 : f32 loc(#loc13)
        ingot.yield %44 : f32 loc(#loc13)
      } loc(#loc13)
      ingot.yield %43 : tensor<?x11xf32, #ingot.dims<batch~1, 11>> loc(#loc13)
    } loc(#loc13)
    %19 = ingot.kernel "elementwise"(%arg2, %arg3) {algorithm = "elementwise", problem = "3x6xf32"} : (tensor<4x6xf32>, tensor<3xi64>) -> tensor<3x6xf32> {
    ^bb0(%arg7: tensor<4x6xf32> loc("Gather#12"), %arg8: tensor<3xi64> loc("Gather#12")):
      %39 = ingot.gather %arg7, %arg8 axis 0 : (tensor<4x6xf32>, tensor<3xi64>) -> tensor<3x6xf32> loc(#loc14)
      ingot.yield %39 : tensor<3x6xf32> loc(#loc14)
    } loc(#loc14)
    %20 = ingot.kernel "elementwise"(%arg6) {algorithm = "elementwise", problem = "i64"} : (tensor<i64>) -> tensor<i64> {
    ^bb0(%arg7: tensor<i64> loc("Loop#13")):
      %39 = ingot.map %arg7 : (tensor<i64>) -> tensor<i64> {
      ^bb0(%arg8: i64 loc("Loop#13")):
        %c2147483647_i64 = arith.constant 2147483647 : i64 loc(#loc15)
        %c0_i64 = arith.constant 0 : i64 loc(#loc15)
        %40 = arith.cmpi slt, %arg8, %c0_i64 : i64 loc(#loc15)
        %41 = arith.select %40, %c0_i64, %arg8 : i64 loc(#loc15)
        %42 = arith.cmpi sgt, %41, %c2147483647_i64 : i64 loc(#loc15)
        %43 = arith.select %42, %c2147483647_i64, %41 : i64 loc(#loc15)
        ingot.yield %43 : i64 loc(#loc15)
      } loc(#loc15)
      ingot.yield %39 : tensor<i64> loc(#loc15)
    } loc(#loc15)
    %21 = ingot.reshape %20 : (tensor<i64>) -> tensor<1xi64> loc(#loc15)
    ingot.bind #ingot.dims<$turns~16> from %21 : tensor<1xi64> loc(#loc15)
    %22 = ingot.loop #ingot.dims<$turn~8> below #ingot.dims<$turns~16> states 1 scanned [] stacked [] sets [] to [] then [] @turn_2(%19) : (tensor<3x6xf32>) -> tensor<3x6xf32> loc(#loc15)
    %23 = ingot.kernel "elementwise"(%19) {algorithm = "elementwise", problem = "3x6xi1"} : (tensor<3x6xf32>) -> tensor<3x6xi1> {
    ^bb0(%arg7: tensor<3x6xf32> loc("Greater#14")):
      %39 = ingot.map %arg7 : (tensor<3x6xf32>) -> tensor<3x6xi1> {
      ^bb0(%arg8: f32 loc("Greater#14")):
        %cst = arith.constant 5.000000e-01 : f32 loc(#loc16)
        %40 = arith.cmpf ogt, %arg8, %cst : f32 loc(#loc16)
        ingot.yield %40 : i1 loc(#loc16)
      } loc(#loc16)
      ingot.yield %39 : tensor<3x6xi1> loc(#loc16)
    } loc(#loc16)
    %24 = ingot.reshape %23 : (tensor<3x6xi1>) -> tensor<18xi1> loc(#loc17)
    %25:2 = ingot.kernel "routine"(%24) {algorithm = "count", problem = "count 18xi1"} : (tensor<18xi1>) -> (tensor<1xi64>, tensor<1xi64>) {
    ^bb0(%arg7: tensor<18xi1> loc("NonZero#15")):
      %39:2 = ingot.routine "count"(%arg7) : (tensor<18xi1>) -> (tensor<1xi64>, tensor<1xi64>) {
      ^bb0(%arg8: memref<18xi1> loc("NonZero#15"), %arg9: memref<1xi64> loc("NonZero#15"), %arg10: memref<1xi64> loc("NonZero#15")):
        %c1_i64 = arith.constant 1 : i64 loc(#loc)
        %c18_i64 = arith.constant 18 : i64 loc(#loc)
        %c0_i64 = arith.constant 0 : i64 loc(#loc)
        %c0 = arith.constant 0 : index loc(#loc)
        %alloca = memref.alloca() : memref<i64> loc(#loc17)
        memref.store %c0_i64, %alloca[] : memref<i64> loc(#loc17)
        scf.for %arg11 = %c0_i64 to %c18_i64 step %c1_i64  : i64 {
          %46 = memref.load %alloca[] : memref<i64> loc(#loc17)
          %47 = arith.index_cast %arg11 : i64 to index loc(#loc17)
          %48 = memref.load %arg8[%47] : memref<18xi1> loc(#loc17)
          %49 = arith.extui %48 : i1 to i64 loc(#loc17)
          %50 = arith.addi %46, %49 : i64 loc(#loc17)
          memref.store %50, %alloca[] : memref<i64> loc(#loc17)
        } loc(#loc17)
        %40 = memref.load %alloca[] : memref<i64> loc(#loc17)
        memref.store %40, %arg9[%c0] : memref<1xi64> loc(#loc17)
        %alloca_0 = memref.alloca() : memref<i64> loc(#loc17)
        memref.store %c0_i64, %alloca_0[] : memref<i64> loc(#loc17)
        %41 = memref.load %arg9[%c0] : memref<1xi64> loc(#loc17)
        %42 = memref.load %alloca_0[] : memref<i64> loc(#loc17)
        memref.store %42, %arg9[%c0] : memref<1xi64> loc(#loc17)
        %43 = memref.load %alloca_0[] : memref<i64> loc(#loc17)
        %44 = arith.addi %43, %41 : i64 loc(#loc17)
        memref.store %44, %alloca_0[] : memref<i64> loc(#loc17)
        %45 = memref.load %alloca_0[] : memref<i64> loc(#loc17)
        memref.store %45, %arg10[%c0] : memref<1xi64> loc(#loc17)
      } loc(#loc17)
      ingot.yield %39#0, %39#1 : tensor<1xi64>, tensor<1xi64> loc(#loc17)
    } loc(#loc17)
    ingot.bind #ingot.dims<$nonzeros~9> from %25#1 : tensor<1xi64> loc(#loc17)
    %26 = ingot.kernel "routine"(%24, %25#0) {algorithm = "compact", problem = "compact 18xi1 1xi64"} : (tensor<18xi1>, tensor<1xi64>) -> tensor<?xi64, #ingot.dims<$nonzeros~9>> {
    ^bb0(%arg7: tensor<18xi1> loc("NonZero#15"), %arg8: tensor<1xi64> loc("NonZero#15")):
      %39 = ingot.routine "compact"(%arg7, %arg8) : (tensor<18xi1>, tensor<1xi64>) -> tensor<?xi64, #ingot.dims<$nonzeros~9>> {
      ^bb0(%arg9: memref<18xi1> loc("NonZero#15"), %arg10: memref<1xi64> loc("NonZero#15"), %arg11: memref<?xi64> loc("NonZero#15")):
        %c0_i64 = arith.constant 0 : i64 loc(#loc17)
        %c1_i64 = arith.constant 1 : i64 loc(#loc)
        %c18_i64 = arith.constant 18 : i64 loc(#loc)
        %c0 = arith.constant 0 : index loc(#loc17)
        %40 = memref.load %arg10[%c0] : memref<1xi64> loc(#loc17)
        %alloca = memref.alloca() : memref<i64> loc(#loc17)
        memref.store %40, %alloca[] : memref<i64> loc(#loc17)
        scf.for %arg12 = %c0_i64 to %c18_i64 step %c1_i64  : i64 {
          %41 = arith.index_cast %arg12 : i64 to index loc(#loc17)
          %42 = memref.load %arg9[%41] : memref<18xi1> loc(#loc17)
          scf.if %42 {
            %43 = memref.load %alloca[] : memref<i64> loc(#loc17)
            %44 = arith.index_cast %43 : i64 to index loc(#loc17)
            memref.store %arg12, %arg11[%44] : memref<?xi64> loc(#loc17)
            %45 = memref.load %alloca[] : memref<i64> loc(#loc17)
            %46 = arith.addi %45, %c1_i64 : i64 loc(#loc17)
            memref.store %46, %alloca[] : memref<i64> loc(#loc17)
          } loc(#loc17)
        } loc(#loc17)
      } loc(#loc17)
      ingot.yield %39 : tensor<?xi64, #ingot.dims<$nonzeros~9>> loc(#loc17)
    } loc(#loc17)
    %27 = ingot.reshape %26 : (tensor<?xi64, #ingot.dims<$nonzeros~9>>) -> tensor<1x?xi64, #ingot.dims<1, $nonzeros~9>> loc(#loc17)
    %28 = ingot.kernel "elementwise"(%27) {algorithm = "elementwise", problem = "1x[$nonzeros]xi64"} : (tensor<1x?xi64, #ingot.dims<1, $nonzeros~9>>) -> tensor<1x?xi64, #ingot.dims<1, $nonzeros~9>> {
    ^bb0(%arg7: tensor<1x?xi64, #ingot.dims<1, $nonzeros~9>> loc("NonZero#15")):
      %39 = ingot.map %arg7 : (tensor<1x?xi64, #ingot.dims<1, $nonzeros~9>>) -> tensor<1x?xi64, #ingot.dims<1, $nonzeros~9>> {
      ^bb0(%arg8: i64 loc("NonZero#15")):
        %c6_i64 = arith.constant 6 : i64 loc(#loc17)
        %40 = arith.divsi %arg8, %c6_i64 : i64 loc(#loc17)
        ingot.yield %40 : i64 loc(#loc17)
      } loc(#loc17)
      ingot.yield %39 : tensor<1x?xi64, #ingot.dims<1, $nonzeros~9>> loc(#loc17)
    } loc(#loc17)
    %29 = ingot.kernel "elementwise"(%27) {algorithm = "elementwise", problem = "1x[$nonzeros]xi64"} : (tensor<1x?xi64, #ingot.dims<1, $nonzeros~9>>) -> tensor<1x?xi64, #ingot.dims<1, $nonzeros~9>> {
    ^bb0(%arg7: tensor<1x?xi64, #ingot.dims<1, $nonzeros~9>> loc("NonZero#15")):
      %39 = ingot.map %arg7 : (tensor<1x?xi64, #ingot.dims<1, $nonzeros~9>>) -> tensor<1x?xi64, #ingot.dims<1, $nonzeros~9>> {
      ^bb0(%arg8: i64 loc("NonZero#15")):
        %c6_i64 = arith.constant 6 : i64 loc(#loc17)
        %40 = arith.remsi %arg8, %c6_i64 : i64 loc(#loc17)
        ingot.yield %40 : i64 loc(#loc17)
      } loc(#loc17)
      ingot.yield %39 : tensor<1x?xi64, #ingot.dims<1, $nonzeros~9>> loc(#loc17)
    } loc(#loc17)
    %30 = ingot.concat %28, %29 axis 0 : (tensor<1x?xi64, #ingot.dims<1, $nonzeros~9>>, tensor<1x?xi64, #ingot.dims<1, $nonzeros~9>>) -> tensor<2x?xi64, #ingot.dims<2, $nonzeros~9>> loc(#loc17)
    %31 = ingot.kernel "elementwise"(%arg2) {algorithm = "elementwise", problem = "4x6xi32"} : (tensor<4x6xf32>) -> tensor<4x6xi32> {
    ^bb0(%arg7: tensor<4x6xf32> loc("TopK#16")):
      %39 = ingot.map %arg7 : (tensor<4x6xf32>) -> tensor<4x6xi32> {
      ^bb0(%arg8: f32 loc("TopK#16")):
        %c2147483647_i32 = arith.constant 2147483647 : i32 loc(#loc2)
        %c0_i32 = arith.constant 0 : i32 loc(#loc2)
        %c-1_i32 = arith.constant -1 : i32 loc(#loc2)
        %c-2147483648_i32 = arith.constant -2147483648 : i32 loc(#loc2)
        %40 = arith.bitcast %arg8 : f32 to i32 loc(#loc2)
        %41 = arith.cmpf une, %arg8, %arg8 : f32 loc(#loc2)
        %42 = arith.cmpi slt, %40, %c0_i32 : i32 loc(#loc2)
        %43 = arith.subi %c-2147483648_i32, %40 : i32 loc(#loc2)
        %44 = arith.select %42, %43, %40 : i32 loc(#loc2)
        %45 = arith.select %41, %c2147483647_i32, %44 : i32 loc(#loc2)
        %46 = arith.xori %45, %c-1_i32 : i32 loc(#loc2)
        ingot.yield %46 : i32 loc(#loc2)
      } loc(#loc2)
      ingot.yield %39 : tensor<4x6xi32> loc(#loc2)
    } loc(#loc2)
    %32 = ingot.kernel "routine"(%31) {algorithm = "sort", problem = "sort 4x6xi32"} : (tensor<4x6xi32>) -> tensor<4x2xi64> {
    ^bb0(%arg7: tensor<4x6xi32> loc("TopK#16")):
      %39 = ingot.routine "sort"(%arg7) : (tensor<4x6xi32>) -> tensor<4x2xi64> {
      ^bb0(%arg8: memref<4x6xi32> loc("TopK#16"), %arg9: memref<4x2xi64> loc("TopK#16")):
        %false = arith.constant false loc(#loc)
        %c2_i64 = arith.constant 2 : i64 loc(#loc)
        %c0_i64 = arith.constant 0 : i64 loc(#loc)
        %c4294967295_i64 = arith.constant 4294967295 : i64 loc(#loc)
        %c2 = arith.constant 2 : index loc(#loc2)
        %c4294967296_i64 = arith.constant 4294967296 : i64 loc(#loc)
        %c1_i64 = arith.constant 1 : i64 loc(#loc)
        %c6_i64 = arith.constant 6 : i64 loc(#loc)
        %c4 = arith.constant 4 : index loc(#loc2)
        %c1 = arith.constant 1 : index loc(#loc2)
        %c0 = arith.constant 0 : index loc(#loc)
        %alloc = memref.alloc() : memref<2x4x6xi64> loc(#loc2)
        scf.parallel (%arg10) = (%c0) to (%c4) step (%c1) {
          scf.for %arg11 = %c0_i64 to %c6_i64 step %c1_i64  : i64 {
            %alloca = memref.alloca() : memref<i64> loc(#loc2)
            memref.store %arg11, %alloca[] : memref<i64> loc(#loc2)
            %40 = memref.load %alloca[] : memref<i64> loc(#loc2)
            %41 = arith.index_cast %40 : i64 to index loc(#loc2)
            %42 = memref.load %arg8[%arg10, %41] : memref<4x6xi32> loc(#loc2)
            %43 = arith.extsi %42 : i32 to i64 loc(#loc2)
            %44 = arith.muli %43, %c4294967296_i64 : i64 loc(#loc2)
            %45 = arith.addi %44, %40 : i64 loc(#loc2)
            %46 = arith.cmpi sgt, %arg11, %c2_i64 : i64 loc(#loc2)
            %47 = arith.select %46, %c2_i64, %arg11 : i64 loc(#loc2)
            %alloca_0 = memref.alloca() : memref<i64> loc(#loc2)
            memref.store %47, %alloca_0[] : memref<i64> loc(#loc2)
            scf.while : () -> () {
              %50 = memref.load %alloca_0[] : memref<i64> loc(#loc2)
              %51 = arith.cmpi sgt, %50, %c0_i64 : i64 loc(#loc2)
              %52 = scf.if %51 -> (i1) {
                %53 = memref.load %alloca_0[] : memref<i64> loc(#loc2)
                %54 = arith.subi %53, %c1_i64 : i64 loc(#loc2)
                %55 = arith.index_cast %54 : i64 to index loc(#loc2)
                %56 = memref.load %alloc[%c0, %arg10, %55] : memref<2x4x6xi64> loc(#loc2)
                %57 = arith.cmpi slt, %45, %56 : i64 loc(#loc2)
                scf.yield %57 : i1 loc(#loc2)
              } else {
                scf.yield %false : i1 loc(#loc2)
              } loc(#loc2)
              scf.condition(%52) loc(#loc2)
            } do {
              %50 = memref.load %alloca_0[] : memref<i64> loc(#loc2)
              %51 = arith.subi %50, %c1_i64 : i64 loc(#loc2)
              %52 = arith.index_cast %51 : i64 to index loc(#loc2)
              %53 = memref.load %alloc[%c0, %arg10, %52] : memref<2x4x6xi64> loc(#loc2)
              %54 = arith.index_cast %50 : i64 to index loc(#loc2)
              memref.store %53, %alloc[%c0, %arg10, %54] : memref<2x4x6xi64> loc(#loc2)
              %55 = memref.load %alloca_0[] : memref<i64> loc(#loc2)
              %56 = arith.subi %55, %c1_i64 : i64 loc(#loc2)
              memref.store %56, %alloca_0[] : memref<i64> loc(#loc2)
              scf.yield loc(#loc2)
            } loc(#loc2)
            %48 = memref.load %alloca_0[] : memref<i64> loc(#loc2)
            %49 = arith.index_cast %48 : i64 to index loc(#loc2)
            memref.store %45, %alloc[%c0, %arg10, %49] : memref<2x4x6xi64> loc(#loc2)
          } loc(#loc2)
          scf.reduce  loc(#loc2)
        } loc(#loc2)
        scf.parallel (%arg10, %arg11) = (%c0, %c0) to (%c4, %c2) step (%c1, %c1) {
          %40 = memref.load %alloc[%c0, %arg10, %arg11] : memref<2x4x6xi64> loc(#loc2)
          %41 = arith.andi %40, %c4294967295_i64 : i64 loc(#loc2)
          memref.store %41, %arg9[%arg10, %arg11] : memref<4x2xi64> loc(#loc2)
          scf.reduce  loc(#loc2)
        } loc(#loc2)
      } loc(#loc2)
      ingot.yield %39 : tensor<4x2xi64> loc(#loc2)
    } loc(#loc2)
    %33 = ingot.kernel "elementwise"(%32, %1) {algorithm = "elementwise", problem = "4x2xi64"} : (tensor<4x2xi64>, tensor<4x1xi64>) -> tensor<4x2xi64> {
    ^bb0(%arg7: tensor<4x2xi64> loc("TopK#16"), %arg8: tensor<4x1xi64> loc("TopK#16")):
      %39 = ingot.map %arg7, %arg8 : (tensor<4x2xi64>, tensor<4x1xi64>) -> tensor<4x2xi64> {
      ^bb0(%arg9: i64 loc("TopK#16"), %arg10: i64 loc("TopK#16")):
        %c6_i64 = arith.constant 6 : i64 loc(#loc2)
        %40 = arith.muli %arg10, %c6_i64 : i64 loc(#loc2)
        %41 = arith.addi %40, %arg9 : i64 loc(#loc2)
        ingot.yield %41 : i64 loc(#loc2)
      } loc(#loc2)
      ingot.yield %39 : tensor<4x2xi64> loc(#loc2)
    } loc(#loc2)
    %34 = ingot.reshape %arg2 : (tensor<4x6xf32>) -> tensor<24xf32> loc(#loc2)
    %35 = ingot.kernel "elementwise"(%34, %33) {algorithm = "elementwise", problem = "4x2xf32"} : (tensor<24xf32>, tensor<4x2xi64>) -> tensor<4x2xf32> {
    ^bb0(%arg7: tensor<24xf32> loc("TopK#16"), %arg8: tensor<4x2xi64> loc("TopK#16")):
      %39 = ingot.gather %arg7, %arg8 axis 0 : (tensor<24xf32>, tensor<4x2xi64>) -> tensor<4x2xf32> loc(#loc2)
      ingot.yield %39 : tensor<4x2xf32> loc(#loc2)
    } loc(#loc2)
    %36 = ingot.kernel "elementwise"(%arg4) {algorithm = "elementwise", problem = "2x8xi8"} : (tensor<2x8xi8>) -> tensor<2x8xi8> {
    ^bb0(%arg7: tensor<2x8xi8> loc("MatMulInteger#17")):
      %39 = ingot.map %arg7 {ingot.conversion = "flip_sign"} : (tensor<2x8xi8>) -> tensor<2x8xi8> {
      ^bb0(%arg8: i8 loc("MatMulInteger#17")):
        %c-128_i8 = arith.constant -128 : i8 loc(#loc18)
        %40 = arith.xori %arg8, %c-128_i8 : i8 loc(#loc18)
        ingot.yield %40 : i8 loc(#loc18)
      } loc(#loc18)
      ingot.yield %39 : tensor<2x8xi8> loc(#loc18)
    } loc(#loc18)
    %37 = ingot.kernel "reduce"(%arg5) {algorithm = "reduce", problem = "sum 8x4xi32 axes 0"} : (tensor<8x4xi8>) -> tensor<1x4xi32> {
    ^bb0(%arg7: tensor<8x4xi8> loc("MatMulInteger#17")):
      %39 = ingot.map %arg7 : (tensor<8x4xi8>) -> tensor<8x4xi32> {
      ^bb0(%arg8: i8 loc("MatMulInteger#17")):
        %42 = arith.extsi %arg8 : i8 to i32 loc(#loc18)
        ingot.yield %42 : i32 loc(#loc18)
      } loc(#loc18)
      %40 = ingot.reduce sum %39 axes [0] : (tensor<8x4xi32>) -> tensor<1x4xi32> loc(#loc18)
      %41 = ingot.map %40 : (tensor<1x4xi32>) -> tensor<1x4xi32> {
      ^bb0(%arg8: i32 loc("MatMulInteger#17")):
        %c-128_i32 = arith.constant -128 : i32 loc(#loc18)
        %42 = arith.muli %arg8, %c-128_i32 : i32 loc(#loc18)
        ingot.yield %42 : i32 loc(#loc18)
      } loc(#loc18)
      ingot.yield %41 : tensor<1x4xi32> loc(#loc18)
    } loc(#loc18)
    %38 = ingot.kernel "matmul"(%36, %arg5, %37) {algorithm = "matmul", problem = "2x8xi8 * 8x4xi8 to i32"} : (tensor<2x8xi8>, tensor<8x4xi8>, tensor<1x4xi32>) -> tensor<2x4xi32> {
    ^bb0(%arg7: tensor<2x8xi8> loc("MatMulInteger#17"), %arg8: tensor<8x4xi8> loc("MatMulInteger#17"), %arg9: tensor<1x4xi32> loc("MatMulInteger#17")):
      %39 = ingot.matmul %arg7, %arg8 {accumulator = i32} : (tensor<2x8xi8>, tensor<8x4xi8>) -> tensor<2x4xi32> loc(#loc18)
      %40 = ingot.map %39, %arg9 : (tensor<2x4xi32>, tensor<1x4xi32>) -> tensor<2x4xi32> {
      ^bb0(%arg10: i32 loc("MatMulInteger#17"), %arg11: i32 loc("MatMulInteger#17")):
        %41 = arith.subi %arg10, %arg11 : i32 loc(#loc18)
        ingot.yield %41 : i32 loc(#loc18)
      } loc(#loc18)
      ingot.yield %40 : tensor<2x4xi32> loc(#loc18)
    } loc(#loc18)
    return %12, %18, %22, %30, %35, %38 : tensor<?x4x4x4xf32, #ingot.dims<batch~1, 4, 4, 4>>, tensor<?x11xf32, #ingot.dims<batch~1, 11>>, tensor<3x6xf32>, tensor<2x?xi64, #ingot.dims<2, $nonzeros~9>>, tensor<4x2xf32>, tensor<2x4xi32> loc(#loc)
  } loc(#loc)
  func.func private @turn_2(%arg0: tensor<3x6xf32> loc("Loop#13")) -> tensor<3x6xf32> {
    %0 = ingot.kernel "reduce"(%arg0) {algorithm = "reduce", problem = "max 3x6xf32 axes 0,1"} : (tensor<3x6xf32>) -> tensor<1x1xi64> {
    ^bb0(%arg1: tensor<3x6xf32> loc("ReduceMax#1")):
      %4 = ingot.reduce max %arg1 axes [0, 1] : (tensor<3x6xf32>) -> tensor<1x1xf32> loc(#loc19)
      %5 = ingot.map %4 : (tensor<1x1xf32>) -> tensor<1x1xi1> {
      ^bb0(%arg2: f32 loc("Greater#2")):
        %cst = arith.constant 5.000000e-01 : f32 loc(#loc20)
        %7 = arith.cmpf ogt, %arg2, %cst : f32 loc(#loc20)
        ingot.yield %7 : i1 loc(#loc20)
      } loc(#loc20)
      %6 = ingot.map %5 : (tensor<1x1xi1>) -> tensor<1x1xi64> {
      ^bb0(%arg2: i1 loc("If#3")):
        %7 = arith.extui %arg2 : i1 to i64 loc(#loc21)
        ingot.yield %7 : i64 loc(#loc21)
      } loc(#loc21)
      ingot.yield %6 : tensor<1x1xi64> loc(#loc33)
    } loc(#loc33)
    %1 = ingot.reshape %0 : (tensor<1x1xi64>) -> tensor<i64> loc(#loc19)
    %2 = ingot.reshape %1 : (tensor<i64>) -> tensor<1xi64> loc(#loc21)
    ingot.bind #ingot.dims<$condition~1> from %2 : tensor<1xi64> loc(#loc21)
    %3 = ingot.if #ingot.dims<$condition~1> sets [] to [] or [] then @then_3 else @else_4(%arg0) : (tensor<3x6xf32>) -> tensor<3x6xf32> loc(#loc21)
    return %3 : tensor<3x6xf32> loc(#loc15)
  } loc(#loc15)
  func.func private @then_3(%arg0: tensor<3x6xf32> loc("Loop#13")) -> tensor<3x6xf32> {
    %0 = ingot.kernel "elementwise"(%arg0) {algorithm = "elementwise", problem = "3x6xf32"} : (tensor<3x6xf32>) -> tensor<3x6xf32> {
    ^bb0(%arg1: tensor<3x6xf32> loc("Mul#0")):
      %1 = ingot.map %arg1 : (tensor<3x6xf32>) -> tensor<3x6xf32> {
      ^bb0(%arg2: f32 loc("Mul#0")):
        %cst = arith.constant 5.000000e-01 : f32 loc(#loc22)
        %2 = arith.mulf %arg2, %cst : f32 loc(#loc22)
        ingot.yield %2 : f32 loc(#loc22)
      } loc(#loc22)
      ingot.yield %1 : tensor<3x6xf32> loc(#loc22)
    } loc(#loc22)
    return %0 : tensor<3x6xf32> loc(#loc21)
  } loc(#loc21)
  func.func private @else_4(%arg0: tensor<3x6xf32> loc("Loop#13")) -> tensor<3x6xf32> {
    %0 = ingot.kernel "elementwise"(%arg0) {algorithm = "elementwise", problem = "3x6xf32"} : (tensor<3x6xf32>) -> tensor<3x6xf32> {
    ^bb0(%arg1: tensor<3x6xf32> loc("Exp#0")):
      %1 = ingot.map %arg1 : (tensor<3x6xf32>) -> tensor<3x6xf32> {
      ^bb0(%arg2: f32 loc("Exp#0")):
        %2 = math.exp %arg2 : f32 loc(#loc23)
        ingot.yield %2 : f32 loc(#loc23)
      } loc(#loc23)
      ingot.yield %1 : tensor<3x6xf32> loc(#loc23)
    } loc(#loc23)
    return %0 : tensor<3x6xf32> loc(#loc21)
  } loc(#loc21)
} loc(#loc)
#loc8 = loc("Flatten#6")
#loc11 = loc("Pad#9")
#loc12 = loc("Concat#10")
#loc27 = loc(fused<{ingot.note = "reordered", order = [0, 2, 3, 1]}>[#loc4])
#loc30 = loc(fused<{id = 14 : i64, ingot.note = "transpose", permutation = [0, 3, 1, 2], reasons = [{cause = "model", node = "ConvTranspose#4", text = "The model has a transpose here."}, {cause = "fixed", node = "ConvTranspose#4", text = "The col2im of 'ConvTranspose#4' fixes the order of its axes."}, {cause = "output", hint = "With --io-layout nhwc, the caller passes and receives images with their channels last.", text = "The caller expects output 'features' in a fixed order."}], type = tensor<?x4x4x4xf32, #ingot.dims<batch~1, 4, 4, 4>>}>[#loc3])
#loc32 = loc(fused[#loc10, #loc11])
#loc33 = loc(fused[#loc19, #loc20, #loc21])
#loc38 = loc(fused[#loc3, #loc30])
#loc39 = loc(fused<{ingot.note = "unfused", reasons = [{cause = "producer", text = "No kernel comes before it that could store in another order."}, {cause = "reader", text = "What reads it cannot load in another order."}]}>[#loc34])
#loc40 = loc(fused<{ingot.note = "unfused", reasons = [{cause = "producer", text = "No kernel comes before it that could store in another order."}, {cause = "reader", text = "What reads it cannot load in another order."}]}>[#loc35])
#loc41 = loc(fused[#loc36, #loc26, #loc27])
