// Every kind of op that a schedule leaves reaches LLVM IR, also through text.
// RUN: ingot-opt %s --ingot-memory | ingot-opt --ingot-llvm \
// RUN:   | mlir-translate --mlir-to-llvmir --allow-unregistered-dialect | FileCheck %s

// CHECK-LABEL: define void @ingot_entry(ptr %0, ptr %1, ptr %2, ptr %3)
// CHECK:         call void @scheduled(ptr %0, ptr %{{.*}}, ptr %3, ptr %{{.*}})
// CHECK:         call void @plain(ptr %0,
func.func @main(%x: memref<6x16xf32>, %y: memref<6x16xf32> {ingot.output},
                %z: memref<4xi1> {ingot.output}) {
  %w = ingot.weight dense<2.0> : tensor<16xf32> as memref<16xf32>
  call @scheduled(%x, %w, %y) : (memref<6x16xf32>, memref<16xf32>, memref<6x16xf32>) -> ()
  call @plain(%y, %z) : (memref<6x16xf32>, memref<4xi1>) -> ()
  return
}

// CHECK:      define internal void @scheduled_task0(ptr noalias %0, ptr %1, ptr noalias %2, ptr noalias %3, i64 %4, ptr noalias %5) #[[NOINLINE:[0-9]+]]
// CHECK-NEXT:   alloca float, i64 8
// CHECK:        call void @llvm.prefetch
// CHECK:        getelementptr inbounds float
// CHECK-NEXT:   load <8 x float>, ptr %{{.*}}, align 4
// CHECK:        call <8 x float> @llvm.fmuladd.v8f32
// CHECK:        call reassoc float @llvm.vector.reduce.fadd
// CHECK:        call void @ingot_rt_fail(ptr %1, ptr @message_0)
// CHECK-NOT:    @llvm.exp
// CHECK-NOT:    @llvm.fma.
// CHECK:      define internal void @scheduled(ptr %0, ptr noalias %1, ptr noalias %2, ptr noalias %3) #[[NOINLINE]]
// CHECK:        call void @ingot_rt_parallel_for(ptr %0, ptr @scheduled_task0_start, ptr %{{.*}}, i64 12)
func.func private @scheduled(%x: memref<6x16xf32>, %w: memref<16xf32> {ingot.constant},
                             %y: memref<6x16xf32> {ingot.output}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c6 = arith.constant 6 : index
  %c8 = arith.constant 8 : index
  %flat = ingot.view %x[%c0] : memref<6x16xf32> to memref<96xf32>
  scf.parallel (%i, %j) = (%c0, %c0) to (%c6, %c2) step (%c1, %c1) {
    %cache = memref.alloc() : memref<8xf32>
    %tile = memref.alloca() : memref<8xf32>
    %column = arith.muli %j, %c8 : index
    %at = affine.apply affine_map<(i, j) -> (i * 16 + j)>(%i, %column)
    memref.prefetch %flat[%at], read, locality<3>, data : memref<96xf32>
    %a = vector.load %flat[%at] : memref<96xf32>, vector<8xf32>
    %s = memref.load %w[%column] : memref<16xf32>
    %b = vector.broadcast %s : f32 to vector<8xf32>
    %c = vector.fma %a, %b, %a : vector<8xf32>
    %sum = vector.reduction <add>, %c : vector<8xf32> into f32
    %first = vector.extract %c[0] : f32 from vector<8xf32>
    %ok = arith.cmpf ord, %sum, %first : f32
    cf.assert %ok, "not a number"
    %pair = vector.from_elements %sum, %first : vector<2xf32>
    %d = vector.insert_strided_slice %pair, %c {offsets = [2], strides = [1]} : vector<2xf32> into vector<8xf32>
    %e = vector.insert %sum, %d[7] : f32 into vector<8xf32>
    %step = vector.step : vector<8xindex>
    %lanes = arith.index_cast %step : vector<8xindex> to vector<8xi32>
    %ramp = arith.sitofp %lanes : vector<8xi32> to vector<8xf32>
    %f = vector.shuffle %e, %ramp [0, 9, 2, 11, 4, 13, 6, 15] : vector<8xf32>, vector<8xf32>
    vector.store %f, %tile[%c0] : memref<8xf32>, vector<8xf32>
    %g = math.exp %f : vector<8xf32>
    %h = math.asinh %g : vector<8xf32>
    vector.store %h, %cache[%c0] : memref<8xf32>, vector<8xf32>
    vector.store %h, %y[%i, %column] : memref<6x16xf32>, vector<8xf32>
  }
  return
}

// CHECK: define internal void @plain({{.*}}) #[[FALLBACK:[0-9]+]]
// CHECK:   call float @erff
// CHECK:   call float @expm1f
// CHECK:   call float @llvm.exp.f32
// CHECK:   call i32 @__mlir_math_ipowi_i32
func.func private @plain(%x: memref<6x16xf32>, %y: memref<4xi1> {ingot.output})
    attributes {ingot.fallback} {
  affine.for %i = 0 to 4 {
    %a = affine.load %x[%i floordiv 2, %i mod 2] : memref<6x16xf32>
    %b = math.erf %a : f32
    %c = math.expm1 %b : f32
    %d = math.exp %c : f32
    %n = arith.fptosi %d : f32 to i32
    %p = math.ipowi %n, %n : i32
    %q = arith.floordivsi %p, %n : i32
    %e = arith.cmpi sgt, %q, %n : i32
    affine.store %e, %y[%i] : memref<4xi1>
  }
  return
}

// CHECK-DAG: attributes #[[NOINLINE]] = { noinline }
// CHECK-DAG: attributes #[[FALLBACK]] = { noinline "ingot-fallback" }
