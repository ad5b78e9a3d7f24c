// RUN: ingot-opt %s --ingot-dispatch | FileCheck %s
// RUN: ingot-opt %s --ingot-dispatch=exclude-key=cuda | FileCheck %s --check-prefix=WITHOUT
// RUN: not ingot-opt %s --ingot-dispatch=include-key=cpu 2>&1 | FileCheck %s --check-prefix=CPU

// CPU: error: dispatch key 'cpu' cannot be included: the target 'cuda:sm_80' runs only the schedules of 'cuda'

module attributes {ingot.target = "cuda:sm_80"} {

// CHECK-LABEL: @gather
// CHECK-SAME: keys = ["sm_80", "cuda", "contiguous", "f32", "reference"]
// WITHOUT-LABEL: @gather
// WITHOUT-SAME: {entry = "affine", keys = ["sm_80", "contiguous", "f32", "reference"], reason = "fallback of reference"}
func.func private @gather(memref<4x4xf32>) attributes {ingot.kind = "gather"}

}
