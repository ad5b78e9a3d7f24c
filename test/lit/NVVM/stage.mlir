// What a schedule leaves in a launch reaches PTX, also through text.
// RUN: ingot-opt %s --ingot-memory | ingot-opt --ingot-llvm -o %t.mlir
// RUN: ingot compile %t.mlir --emit ptx -o %t.ptx
// RUN: FileCheck %s < %t.ptx --implicit-check-not=.local --implicit-check-not=.func
// RUN: %if ptxas %{ %ptxas -arch=sm_80 %t.ptx -o %t.cubin %}

// CHECK: .version 7.0
// CHECK: .target sm_80
// CHECK: .extern .shared .align 16
#shared = #gpu.address_space<workgroup>
module attributes {ingot.target = "cuda:sm_80", ingot.stage = "loops",
                   ingot.manifest = {inputs = [], outputs = [], kernels = []}} {
func.func @main(%x: memref<256xf32>, %y: memref<128xf32> {ingot.output}) {
  call @reduce(%x, %y) : (memref<256xf32>, memref<128xf32>) -> ()
  return
}

// CHECK-LABEL: .entry reduce(
// CHECK:       .reqntid 32, 1, 1
// CHECK:       ld.global.nc.v4.b32
// CHECK:       shfl.sync.bfly.b32
// CHECK:       st.shared.b32
// CHECK:       bar.sync
// CHECK:       ld.shared.b32
// CHECK:       fma.rn.f32
// CHECK:       st.global.b32
func.func private @reduce(%x: memref<256xf32>, %y: memref<128xf32> {ingot.output}) {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %bytes = arith.constant 128 : i32
  gpu.launch blocks(%b, %by, %bz) in (%g = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%s = %c32, %sy = %c1, %sz = %c1) dynamic_shared_memory_size %bytes {
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %mask = arith.constant 16 : i32
    %width = arith.constant 32 : i32
    %total = memref.alloca() : memref<1xf32>
    %zero = arith.constant 0.0 : f32
    memref.store %zero, %total[%c0] : memref<1xf32>
    scf.for %k = %c0 to %c2 step %c1 {
      %i = affine.apply affine_map<(k, t) -> (k * 128 + t * 4)>(%k, %t)
      %lanes = vector.load %x[%i] {alignment = 16} : memref<256xf32>, vector<4xf32>
      %old = memref.load %total[%c0] : memref<1xf32>
      %new = vector.reduction <add>, %lanes, %old : vector<4xf32> into f32
      memref.store %new, %total[%c0] : memref<1xf32>
    }
    %mine = memref.load %total[%c0] : memref<1xf32>
    %other, %valid = gpu.shuffle xor %mine, %mask, %width : f32
    %all = gpu.dynamic_shared_memory : memref<?xi8, #shared>
    %slots = memref.view %all[%c0][] : memref<?xi8, #shared> to memref<32xf32, #shared>
    memref.store %other, %slots[%t] : memref<32xf32, #shared>
    gpu.barrier
    %first = memref.load %slots[%c0] : memref<32xf32, #shared>
    %product = arith.mulf %first, %other : f32
    %sum = arith.addf %product, %mine : f32
    memref.store %sum, %y[%t] : memref<128xf32>
    gpu.terminator
  }
  return
}

// CHECK-LABEL: .entry half(
// CHECK:       cp.async.cg.shared.global [%{{.*}}], [%{{.*}}], 16;
// CHECK:       cp.async.commit_group
// CHECK:       cp.async.wait_group 0
// CHECK:       ldmatrix.sync.aligned.m8n8.x4.shared.b16
// CHECK:       ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16
// CHECK:       mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
// CHECK:       st.global.v4.b32
func.func private @half(%x: memref<256xf16>, %y: memref<128xf32>) {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %bytes = arith.constant 512 : i32
  gpu.launch blocks(%b, %by, %bz) in (%g = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%s = %c32, %sy = %c1, %sz = %c1) dynamic_shared_memory_size %bytes {
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %step = arith.constant 8 : index
    %i = arith.muli %t, %step : index
    %all = gpu.dynamic_shared_memory : memref<?xi8, #shared>
    %tile = memref.view %all[%c0][] : memref<?xi8, #shared> to memref<256xf16, #shared>
    %copy = nvgpu.device_async_copy %x[%i], %tile[%i], 8 {bypassL1}
        : memref<256xf16> to memref<256xf16, #shared>
    %group = nvgpu.device_async_create_group %copy
    nvgpu.device_async_wait %group
    gpu.barrier
    %lhs = nvgpu.ldmatrix %tile[%i] {numTiles = 4 : i32, transpose = false}
        : memref<256xf16, #shared> -> vector<4x2xf16>
    %rhs = nvgpu.ldmatrix %tile[%i] {numTiles = 2 : i32, transpose = true}
        : memref<256xf16, #shared> -> vector<2x2xf16>
    %zero = arith.constant dense<0.0> : vector<2x2xf32>
    %sum = nvgpu.mma.sync(%lhs, %rhs, %zero) {mmaShape = [16, 8, 16]}
        : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf32>) -> vector<2x2xf32>
    %flat = vector.shape_cast %sum : vector<2x2xf32> to vector<4xf32>
    %j = arith.muli %t, %c4 : index
    vector.store %flat, %y[%j] {alignment = 16} : memref<128xf32>, vector<4xf32>
    gpu.terminator
  }
  return
}

// CHECK-LABEL: .entry brain(
// CHECK:       cp.async.cg.shared.global [%{{.*}}], [%{{.*}}], 16, %r
// CHECK:       mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32
func.func private @brain(%x: memref<256xbf16>, %y: memref<128xf32>) {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %bytes = arith.constant 512 : i32
  gpu.launch blocks(%b, %by, %bz) in (%g = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%s = %c32, %sy = %c1, %sz = %c1) dynamic_shared_memory_size %bytes {
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %step = arith.constant 8 : index
    %i = arith.muli %t, %step : index
    %all = gpu.dynamic_shared_memory : memref<?xi8, #shared>
    %tile = memref.view %all[%c0][] : memref<?xi8, #shared> to memref<256xbf16, #shared>
    %left = arith.remui %t, %step : index
    %copy = nvgpu.device_async_copy %x[%i], %tile[%i], 8, %left {bypassL1}
        : memref<256xbf16> to memref<256xbf16, #shared>
    %group = nvgpu.device_async_create_group %copy
    nvgpu.device_async_wait %group
    gpu.barrier
    %lhs = nvgpu.ldmatrix %tile[%i] {numTiles = 4 : i32, transpose = false}
        : memref<256xbf16, #shared> -> vector<4x2xbf16>
    %rhs = nvgpu.ldmatrix %tile[%i] {numTiles = 2 : i32, transpose = true}
        : memref<256xbf16, #shared> -> vector<2x2xbf16>
    // Upstream's nvgpu.mma.sync does not take bf16.
    %lhs_lanes = vector.shape_cast %lhs : vector<4x2xbf16> to vector<8xbf16>
    %lhs_words = vector.bitcast %lhs_lanes : vector<8xbf16> to vector<4xi32>
    %l:4 = vector.to_elements %lhs_words : vector<4xi32>
    %rhs_lanes = vector.shape_cast %rhs : vector<2x2xbf16> to vector<4xbf16>
    %rhs_words = vector.bitcast %rhs_lanes : vector<4xbf16> to vector<2xi32>
    %r:2 = vector.to_elements %rhs_words : vector<2xi32>
    %zero = arith.constant 0.0 : f32
    %sum = nvvm.mma.sync A[%l#0, %l#1, %l#2, %l#3] B[%r#0, %r#1] C[%zero, %zero, %zero, %zero]
        {layoutA = #nvvm.mma_layout<row>, layoutB = #nvvm.mma_layout<col>,
         multiplicandAPtxType = #nvvm.mma_type<bf16>, multiplicandBPtxType = #nvvm.mma_type<bf16>,
         shape = #nvvm.shape<m = 16, n = 8, k = 16>}
        : (i32, i32, f32) -> !llvm.struct<(f32, f32, f32, f32)>
    %first = llvm.extractvalue %sum[0] : !llvm.struct<(f32, f32, f32, f32)>
    %flat = vector.broadcast %first : f32 to vector<4xf32>
    %j = arith.muli %t, %c4 : index
    vector.store %flat, %y[%j] {alignment = 16} : memref<128xf32>, vector<4xf32>
    gpu.terminator
  }
  return
}

// CHECK-LABEL: .entry tensor_float(
// CHECK:       mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32
func.func private @tensor_float(%x: memref<256xf32>, %y: memref<128xf32>) {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %bytes = arith.constant 512 : i32
  gpu.launch blocks(%b, %by, %bz) in (%g = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%s = %c32, %sy = %c1, %sz = %c1) dynamic_shared_memory_size %bytes {
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %step = arith.constant 4 : index
    %i = arith.muli %t, %step : index
    %all = gpu.dynamic_shared_memory : memref<?xi8, #shared>
    %tile = memref.view %all[%c0][] : memref<?xi8, #shared> to memref<128xf32, #shared>
    %copy = nvgpu.device_async_copy %x[%i], %tile[%i], 4 {bypassL1}
        : memref<256xf32> to memref<128xf32, #shared>
    %group = nvgpu.device_async_create_group %copy
    nvgpu.device_async_wait %group
    gpu.barrier
    %lhs = nvgpu.ldmatrix %tile[%i] {numTiles = 4 : i32, transpose = false}
        : memref<128xf32, #shared> -> vector<4x1xf32>
    %rhs = nvgpu.ldmatrix %tile[%i] {numTiles = 2 : i32, transpose = false}
        : memref<128xf32, #shared> -> vector<2x1xf32>
    %zero = arith.constant dense<0.0> : vector<2x2xf32>
    %sum = nvgpu.mma.sync(%lhs, %rhs, %zero) {mmaShape = [16, 8, 8], tf32Enabled}
        : (vector<4x1xf32>, vector<2x1xf32>, vector<2x2xf32>) -> vector<2x2xf32>
    %flat = vector.shape_cast %sum : vector<2x2xf32> to vector<4xf32>
    %j = arith.muli %t, %c4 : index
    vector.store %flat, %y[%j] {alignment = 16} : memref<128xf32>, vector<4xf32>
    gpu.terminator
  }
  return
}
}
