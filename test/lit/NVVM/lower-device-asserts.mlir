// RUN: ingot-opt %s --ingot-lower-device-asserts | FileCheck %s

// Equal messages share a number. The host's own assertion is left to its pass.
// CHECK:       module attributes {ingot.failures = ["first", "second"]}
// CHECK-LABEL: func @checks
// CHECK:         %[[STATUS:.*]] = llvm.call @ingot_rt_device_status(%arg0)
// CHECK-NEXT:    gpu.launch
// CHECK-NEXT:      scf.if %arg1 {
// CHECK-NEXT:      } else {
// CHECK-NEXT:        %[[ONE:.*]] = llvm.mlir.constant(1 : i32)
// CHECK-NEXT:        llvm.store %[[ONE]], %[[STATUS]]
// CHECK:             llvm.mlir.constant(2 : i32)
// CHECK:             llvm.mlir.constant(1 : i32)
// CHECK-NOT:     llvm.call
// CHECK:         gpu.launch
// CHECK:         cf.assert %arg1, "host"
func.func @checks(%context: !llvm.ptr {ingot.context}, %ok: i1, %c1: index) {
  gpu.launch blocks(%b, %by, %bz) in (%g = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%s = %c1, %sy = %c1, %sz = %c1) {
    cf.assert %ok, "first"
    cf.assert %ok, "second"
    cf.assert %ok, "first"
    gpu.terminator
  }
  gpu.launch blocks(%b, %by, %bz) in (%g = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%s = %c1, %sy = %c1, %sz = %c1) {
    gpu.terminator
  }
  cf.assert %ok, "host"
  return
}
