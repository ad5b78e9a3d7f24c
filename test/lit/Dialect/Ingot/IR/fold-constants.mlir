// RUN: ingot-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @views
// CHECK-NEXT: ingot.constant dense<{{\[\[\[}}6, 3], [4, 1]], {{\[\[}}6, 3], [4, 1]]]>
// CHECK-NEXT: return
func.func @views() -> tensor<2x2x2xi64> {
  %c = ingot.constant dense<[1, 2, 3, 4, 5, 6]> : tensor<6xi64>
  %0 = ingot.reshape %c : (tensor<6xi64>) -> tensor<2x1x3xi64>
  %1 = ingot.transpose %0 [1, 2, 0] : (tensor<2x1x3xi64>) -> tensor<1x3x2xi64>
  %2 = ingot.slice %1 starts [0, 2, 1] sizes [1, 2, 2] steps [1, -2, -1] : (tensor<1x3x2xi64>) -> tensor<1x2x2xi64>
  %3 = ingot.broadcast %2 : (tensor<1x2x2xi64>) -> tensor<2x2x2xi64>
  return %3 : tensor<2x2x2xi64>
}

// How an exporter computes [N, C * H * W / 2].
// CHECK-LABEL: @shape_arithmetic
// CHECK-NEXT: ingot.constant dense<[2, 30]>
// CHECK-NEXT: return
func.func @shape_arithmetic() -> tensor<2xi64> {
  %shape = ingot.constant dense<[2, 3, 4, 5]> : tensor<4xi64>
  %first = ingot.constant dense<-4> : tensor<i32>
  %rest = ingot.constant dense<[1, -2, 3]> : tensor<3xi64>
  %0 = ingot.gather %shape, %first axis 0 : (tensor<4xi64>, tensor<i32>) -> tensor<i64>
  %n = ingot.reshape %0 : (tensor<i64>) -> tensor<1xi64>
  %1 = ingot.gather %shape, %rest axis 0 : (tensor<4xi64>, tensor<3xi64>) -> tensor<3xi64>
  %2 = ingot.reduce prod %1 axes [0] : (tensor<3xi64>) -> tensor<1xi64>
  %3 = ingot.map %2, %n : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi64> {
  ^bb0(%a: i64, %b: i64):
    %q = arith.divsi %a, %b : i64
    ingot.yield %q : i64
  }
  %4 = ingot.concat %n, %3 axis 0 : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
  return %4 : tensor<2xi64>
}

// CHECK-LABEL: @map_broadcasts
// CHECK-NEXT: ingot.constant dense<{{\[\[}}false, true, true], [false, false, true]]>
// CHECK-NEXT: return
func.func @map_broadcasts() -> tensor<2x3xi1> {
  %x = ingot.constant dense<[[1.0], [2.0]]> : tensor<2x1xf32>
  %y = ingot.constant dense<[[1.5, 2.5, 3.5]]> : tensor<1x3xf32>
  %0 = ingot.map %x, %y : (tensor<2x1xf32>, tensor<1x3xf32>) -> tensor<2x3xi1> {
  ^bb0(%a: f32, %b: f32):
    %floor = math.floor %b : f32
    %less = arith.cmpf olt, %a, %floor : f32
    ingot.yield %less : i1
  }
  return %0 : tensor<2x3xi1>
}

// CHECK-LABEL: @reductions
// CHECK-DAG: ingot.constant dense<{{\[\[}}0x7FC00000], [-3.000000e+00]]>
// CHECK-DAG: ingot.constant dense<1> : tensor<1xi64>
// CHECK-DAG: ingot.constant dense<true> : tensor<1xi1>
// CHECK-NOT: ingot.reduce
func.func @reductions() -> (tensor<2x1xf32>, tensor<1xi64>, tensor<1xi1>) {
  %x = ingot.constant dense<[[0x7FC00000, 1.0], [-4.0, -3.0]]> : tensor<2x2xf32>
  %0 = ingot.reduce max %x axes [1] : (tensor<2x2xf32>) -> tensor<2x1xf32>
  %empty = ingot.constant dense<> : tensor<0xi64>
  %1 = ingot.reduce prod %empty axes [0] : (tensor<0xi64>) -> tensor<1xi64>
  %flags = ingot.constant dense<[false, true, false]> : tensor<3xi1>
  %2 = ingot.reduce umax %flags axes [0] : (tensor<3xi1>) -> tensor<1xi1>
  return %0, %1, %2 : tensor<2x1xf32>, tensor<1xi64>, tensor<1xi1>
}

// CHECK-LABEL: @blobs
// CHECK-DAG: ingot.constant dense_resource<w> : tensor<1x2xf32>
// CHECK-DAG: ingot.constant dense<2.000000e+00> : tensor<1xf32>
func.func @blobs() -> (tensor<1x2xf32>, tensor<1xf32>) {
  %w = ingot.constant dense_resource<w> : tensor<2xf32>
  %0 = ingot.reshape %w : (tensor<2xf32>) -> tensor<1x2xf32>
  %1 = ingot.slice %w starts [1] sizes [1] steps [1] : (tensor<2xf32>) -> tensor<1xf32>
  return %0, %1 : tensor<1x2xf32>, tensor<1xf32>
}

// CHECK-LABEL: @large_splats
// CHECK-DAG: ingot.constant dense<1.000000e+00> : tensor<30x20xf32>
// CHECK-DAG: ingot.broadcast
func.func @large_splats() -> (tensor<30x20xf32>, tensor<65xf32>) {
  %x = ingot.constant dense<1.0> : tensor<20x30xf32>
  %0 = ingot.transpose %x [1, 0] : (tensor<20x30xf32>) -> tensor<30x20xf32>
  %y = ingot.constant dense<2.0> : tensor<1xf32>
  %1 = ingot.broadcast %y : (tensor<1xf32>) -> tensor<65xf32>
  return %0, %1 : tensor<30x20xf32>, tensor<65xf32>
}

// What must fail at run time is not folded away.
// CHECK-LABEL: @failures
// CHECK: ingot.gather
// CHECK: cf.assert
func.func @failures() -> (tensor<2xi64>, tensor<2xi64>) {
  %x = ingot.constant dense<[0, 2]> : tensor<2xi64>
  %0 = ingot.gather %x, %x axis 0 : (tensor<2xi64>, tensor<2xi64>) -> tensor<2xi64>
  %1 = ingot.map %x : (tensor<2xi64>) -> tensor<2xi64> {
  ^bb0(%a: i64):
    %zero = arith.constant 0 : i64
    %ok = arith.cmpi ne, %a, %zero : i64
    cf.assert %ok, "division by zero"
    ingot.yield %a : i64
  }
  return %0, %1 : tensor<2xi64>, tensor<2xi64>
}

{-# dialect_resources: { builtin: { w: "0x040000000000803F00000040" } } #-}
