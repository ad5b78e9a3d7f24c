// RUN: ingot-opt %s --ingot-affine-loops | FileCheck %s --implicit-check-not=ingot.independent

#all = affine_map<(i, j, k) -> (i, j, k)>
#rows = affine_map<(i, j, k) -> (i, j)>
module attributes {ingot.target = "cuda:sm_80"} {

// The last parallel loop is the fastest, and each thread sums for itself.
// CHECK-LABEL: func @sums
// CHECK:         gpu.launch blocks(%[[B:[^,]*]], {{.*}}) in (%{{[^ ]*}} = %c2{{[_0-9]*}}, {{.*}}) threads(%[[T:[^,]*]], {{.*}}) in (%{{[^ ]*}} = %c256,
// CHECK-NEXT:      %[[START:.*]] = arith.muli %[[B]], %c256
// CHECK-NEXT:      %[[N:.*]] = arith.addi %[[START]], %[[T]]
// CHECK-NEXT:      %[[INSIDE:.*]] = arith.cmpi ult, %[[N]], %c300
// CHECK-NEXT:      %[[J:.*]] = arith.remui %[[N]], %c3
// CHECK-NEXT:      %[[I:.*]] = arith.divui %[[N]], %c3
// CHECK-NEXT:      scf.if %[[INSIDE]]
// CHECK-NEXT:        affine.for %[[K:.*]] = 0 to 5
// CHECK-NEXT:          affine.load %arg0[%[[I]], %[[J]], %[[K]]]
func.func @sums(%x: memref<100x3x5xf32>, %y: memref<100x3xf32>) {
  linalg.generic {indexing_maps = [#all, #rows], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x : memref<100x3x5xf32>) outs(%y : memref<100x3xf32>) {
  ^bb0(%a: f32, %sum: f32):
    %0 = arith.addf %sum, %a : f32
    linalg.yield %0 : f32
  }
  return
}

// CHECK-LABEL: func @dynamic
// CHECK:         %[[N:.*]] = ingot.dim
// CHECK:         %[[BLOCKS:.*]] = arith.ceildivsi %[[N]], %c256
// CHECK:         gpu.launch blocks({{.*}}) in (%{{[^ ]*}} = %[[BLOCKS]],
// CHECK:           arith.cmpi ult, %{{.*}}, %[[N]]
func.func @dynamic(%y: memref<?xf32> {ingot.shape = #ingot.dims<n~8>, ingot.strides = #ingot.dims<1>}) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%y : memref<?xf32>)
  return
}

// One thread does what has no loop. The nest after it has its own threads,
// CHECK-LABEL: func @scalars
// CHECK:         gpu.launch {{.*}} threads({{.*}}) in (%{{[^ ]*}} = %c1
// CHECK-NEXT:      affine.load %arg0[]
// CHECK-NEXT:      affine.store %{{.*}}, %arg1[]
// CHECK-NEXT:      gpu.terminator
// CHECK:         gpu.launch {{.*}} threads({{.*}}) in (%{{[^ ]*}} = %c64
func.func @scalars(%x: memref<f32>, %t: memref<f32>, %y: memref<40xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.copy ins(%x : memref<f32>) outs(%t : memref<f32>)
  linalg.fill ins(%zero : f32) outs(%y : memref<40xf32>)
  return
}

// unless it needs a value that only that thread has.
// CHECK-LABEL: func @carried
// CHECK:         gpu.launch
// CHECK-NEXT:      %[[X:.*]] = memref.load %arg0[]
// CHECK-NEXT:      affine.for
// CHECK-NEXT:        affine.store %[[X]]
func.func @carried(%x: memref<f32>, %y: memref<40xf32>) {
  %a = memref.load %x[] : memref<f32>
  linalg.fill ins(%a : f32) outs(%y : memref<40xf32>)
  return
}
}
