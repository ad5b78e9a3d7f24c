// A stage records itself, and `ingot` carries on from there.
// RUN: ingot compile %s --target x86-64-v3 --stop-after fuse -o %t.mlir
// RUN: FileCheck %s --check-prefix=FUSE < %t.mlir
// RUN: ingot-opt %t.mlir --ingot-linalg --ingot-bufferize --mlir-print-debuginfo -o %t.2.mlir
// RUN: ingot compile %t.2.mlir --stop-after loops -o - --time-stages 2> %t.times | FileCheck %s --check-prefix=LOOPS
// RUN: FileCheck %s --check-prefix=TIMES < %t.times
// FUSE: module attributes {ingot.stage = "fuse", ingot.target = "x86-64-v3"}
// FUSE: ingot.kernel
// LOOPS: ingot.manifest = {constraints = [], host_steps = [], inputs = [{name = "a", shape = [8, 32], type = "float32"}, {name = "input1",
// LOOPS-SAME: flops = 16384
// LOOPS-SAME: nodes = ["product"]
// LOOPS-SAME: outputs = [{name = "c", shape = [8, 32], type = "float32"}]
// LOOPS-SAME: ingot.stage = "loops"
// TIMES: import
// TIMES-NEXT: dispatch
// TIMES-NEXT: schedule
// TIMES-NEXT: pack
// TIMES-NEXT: loops
// TIMES-EMPTY:

// RUN: not ingot compile %t.mlir --stop-after layout -o - 2>&1 | FileCheck %s --check-prefix=PAST
// PAST: error: {{.*}}.mlir{{.*}}: cannot stop after 'layout': it has been through 'fuse' already
// RUN: not ingot compile %t.mlir --target aarch64 -o %t.so 2>&1 | FileCheck %s --check-prefix=TARGET
// TARGET: for the target 'x86-64-v3', so it cannot go on for 'aarch64'

// RUN: ingot inspect %t.mlir | FileCheck %s --check-prefix=INSPECT
// INSPECT: MLIR after the stage fuse, for the target x86-64-v3
// INSPECT-NEXT: inputs:
// INSPECT-NEXT: a float32[8, 32]
// INSPECT: 1 ingot.matmul

// RUN: ingot inspect %t.mlir --dispatch --exclude-key cpu,avx2 | FileCheck %s --check-prefix=DISPATCH
// DISPATCH: table:
// DISPATCH: * reference affine
// DISPATCH: kernels:
// DISPATCH: matmul contiguous, f32, reference affine fallback of reference

// Each target gets its whole vectors, whatever the host is.
// RUN: ingot compile %s --target skylake-avx512 --emit asm -o - | FileCheck %s --check-prefix=AVX512
// RUN: ingot compile %s --target aarch64 --emit asm -o - | FileCheck %s --check-prefix=NEON
// RUN: ingot compile %s --target x86-64-v3 -O0 --emit llvm -o - | FileCheck %s --check-prefix=SCALAR
// AVX512: vfmadd{{.*}}%zmm
// NEON: fmla v{{[0-9]+}}.4s
// SCALAR: target triple = "x86_64-unknown-linux-gnu"
// SCALAR-NOT: x float>
// SCALAR: "ingot-fallback"{{.*}}"target-cpu"="x86-64-v3"

func.func @main(%a: tensor<8x32xf32> {ingot.name = "a"}, %b: tensor<32x32xf32>)
    -> (tensor<8x32xf32> {ingot.name = "c"}) {
  %c = ingot.matmul %a, %b : (tensor<8x32xf32>, tensor<32x32xf32>) -> tensor<8x32xf32> loc("product")
  return %c : tensor<8x32xf32>
}
