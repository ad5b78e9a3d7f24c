// RUN: ingot-opt %s --ingot-dispatch | FileCheck %s --check-prefixes=CHECK,BARE
// RUN: ingot-opt %s --ingot-dispatch='include-key=profile,trace exclude-key=cpu,avx2' \
// RUN:   | FileCheck %s --check-prefix=KEYS
// RUN: ingot-opt %s --ingot-dispatch='opt-level=0 include-key=profile' | FileCheck %s --check-prefix=O0
// RUN: not ingot-opt %s --ingot-select-entries=exclude-key=gpu 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// UNKNOWN: error: unknown dispatch key 'gpu': expected one of trace, profile, sm_90

module attributes {ingot.target = "x86-64-v3"} {

// CHECK-LABEL: @dense
// CHECK-SAME: keys = ["avx2", "cpu", "contiguous", "f32", "reference"]
// KEYS-LABEL: @dense
// KEYS-SAME: {entry = "affine", keys = ["trace", "profile", "contiguous", "f32", "reference"], reason = "fallback of reference"}
// O0-LABEL: @dense
// O0-SAME: entry = "affine"
// O0-SAME: reason = "-O0 uses the reference for every kernel"
func.func private @dense(memref<4x4xf32>) attributes {ingot.kind = "matmul"}

// CHECK-LABEL: @gaps_and_two_types
// CHECK-SAME: keys = ["avx2", "cpu", "strided", "f32", "i64", "reference"]
func.func private @gaps_and_two_types(memref<4x4xf32, strided<[8, 1]>>, memref<4xi64>)
    attributes {ingot.kind = "gather"}

// Strides that leave no gap are not the strided layout.
// CHECK-LABEL: @spelt_out
// CHECK-SAME: "contiguous"
func.func private @spelt_out(memref<4x4xf32, strided<[4, 1]>>) attributes {ingot.kind = "copy"}

// The types of these two are equal, and only their attributes differ.
// CHECK-LABEL: @dynamic_dense
// CHECK-SAME: "contiguous"
func.func private @dynamic_dense(%x: memref<?x?xf32, strided<[?, 1]>>
    {ingot.shape = #ingot.dims<n~1, m~8>, ingot.strides = #ingot.dims<m~8, 1>})
    attributes {ingot.kind = "copy"} {
  return
}

// CHECK-LABEL: @dynamic_gaps
// CHECK-SAME: "strided"
func.func private @dynamic_gaps(%x: memref<?x?xf32, strided<[?, 1]>>
    {ingot.shape = #ingot.dims<n~1, m~8>, ingot.strides = #ingot.dims<2 * m~8, 1>})
    attributes {ingot.kind = "copy"} {
  return
}

// CHECK-LABEL: @not_a_kernel
// CHECK-NOT: ingot.dispatch =
func.func private @not_a_kernel()

// BARE-NOT: ingot.wrappers
// KEYS: call @dense(%arg0) {ingot.wrappers = ["trace", "profile"]}
// KEYS-NEXT: call @not_a_kernel() : () -> ()
// O0: call @dense(%arg0) {ingot.wrappers = ["profile"]}
func.func @main(%x: memref<4x4xf32>) {
  call @dense(%x) : (memref<4x4xf32>) -> ()
  call @not_a_kernel() : () -> ()
  return
}

}
