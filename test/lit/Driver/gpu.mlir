// Stage by stage gives the same PTX as at once.
// RUN: ingot compile %s -O0 --target cuda:sm_75 --emit ptx -o %t.ptx --report %t.json
// RUN: ingot compile %s -O0 --target cuda:sm_75 --stop-after pack -o - | ingot-opt --ingot-loops \
// RUN:   | ingot-opt --ingot-memory | ingot-opt --ingot-llvm -o %t.mlir
// RUN: ingot compile %t.mlir --emit ptx -o - | diff - %t.ptx
// RUN: FileCheck %s --check-prefix=PTX < %t.ptx
// RUN: %if ptxas %{ %ptxas -arch=sm_75 %t.ptx -o %t.cubin %}
// PTX: .version 6.5
// PTX: .target sm_75
// PTX: .entry matmul_0_launch0(
// PTX: .entry matmul_0_launch1(

// RUN: FileCheck %s --check-prefix=REPORT < %t.json
// REPORT: "kernels"
// REPORT: "launches": 2,
// REPORT: "tensor_core_flops": 0,

// RUN: ingot compile %t.mlir --emit llvm -o - | FileCheck %s --check-prefix=LLVM
// LLVM: define ptx_kernel void @matmul_0_launch0(ptr noalias
// RUN: ingot compile %t.mlir --emit asm -o - | FileCheck %s --check-prefix=ASM
// ASM: ingot_rt_launch

// RUN: ingot compile %s -O0 --target cuda:sm_90 --emit ptx -o - | FileCheck %s --check-prefix=NEWER
// NEWER: .version 7.8

// RUN: not ingot compile m.onnx --emit ptx 2>&1 | FileCheck %s --check-prefix=CPU
// RUN: not ingot compile %s --emit ptx -o - 2>&1 | FileCheck %s --check-prefix=CPU
// CPU: --emit ptx needs a GPU, but {{the|its}} target is 'host'
// RUN: not ingot compile %s --target x86-64-v3,cuda:sm_80 2>&1 | FileCheck %s --check-prefix=MIXED
// MIXED: the targets 'x86-64-v3' and 'cuda:sm_80' are a CPU and a GPU
// RUN: not ingot compile %s --target cuda:sm_80,cuda:sm_90 2>&1 | FileCheck %s --check-prefix=TWO
// TWO: are both GPUs: keep the older

func.func @main(%a: tensor<8x32xf32>, %b: tensor<32x16xf32>) -> tensor<8x16xf32> {
  %c = ingot.matmul %a, %b : (tensor<8x32xf32>, tensor<32x16xf32>) -> tensor<8x16xf32>
  return %c : tensor<8x16xf32>
}
