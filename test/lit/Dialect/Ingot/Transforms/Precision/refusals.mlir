// RUN: ingot-opt %s --split-input-file --ingot-precision=precision=f16 --verify-diagnostics | FileCheck %s
// RUN: not ingot-opt %s --split-input-file --ingot-precision=precision=bf16 2>&1 | FileCheck %s --check-prefix=OLD -DTYPE=bf16 --implicit-check-not=warning:
// RUN: not ingot-opt %s --split-input-file --ingot-precision=precision=tf32 2>&1 | FileCheck %s --check-prefix=OLD -DTYPE=tf32

!t = tensor<2x2xf32>

// CHECK-LABEL: @range
// CHECK-COUNT-2: ingot.matmul %{{.}}, %{{.}} :
// CHECK: ingot.matmul {{.*}} {accumulator = f32}
func.func @range(%x: !t) -> !t {
  %large = ingot.constant dense<[[1.0, -65520.0], [0.0, 0.0]]> : !t
  %small = ingot.constant dense<1.0e-6> : !t
  %fits = ingot.constant dense<[[65504.0, 1.0e-9], [0xFF800000, 0.0]]> : !t
  %0 = ingot.transpose %x [1, 0] : (!t) -> !t
  // expected-warning @+1 {{stays in f32: its largest weight, 6.55e+04, is outside the range of 'f16'}}
  %1 = ingot.matmul %0, %large : (!t, !t) -> !t
  // expected-warning @+1 {{its largest weight, 1.00e-06, is outside}}
  %2 = ingot.matmul %1, %small : (!t, !t) -> !t
  %3 = ingot.matmul %2, %fits : (!t, !t) -> !t
  return %3 : !t
}

// -----

// OLD: error: the tensor cores of cuda:sm_75 have no [[TYPE]]: use --precision f16
module attributes {ingot.target = "cuda:sm_75"} {}
