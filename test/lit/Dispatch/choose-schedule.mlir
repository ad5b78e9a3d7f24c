// RUN: ingot-opt %s --ingot-schedule --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @keeps_its_schedule
// CHECK-SAME: ingot.schedule = #ingot.schedule<["mine"]>
func.func private @keeps_its_schedule(memref<4xf32>) attributes {
  ingot.kind = "matmul", ingot.dispatch = {entry = "any", keys = ["cpu", "f32"]},
  ingot.schedule = #ingot.schedule<["mine"]>}

// CHECK-LABEL: @stays_on_the_reference
// CHECK-NOT: ingot.schedule
func.func private @stays_on_the_reference(memref<4xf32>) attributes {
  ingot.kind = "matmul", ingot.dispatch = {entry = "affine", keys = ["cpu", "f32"]}}

// -----

// expected-error @below {{kernel 'k' was dispatched to 'plugin', which is not an entry of matmul for its keys}}
func.func private @k(memref<4xf32>) attributes {
  ingot.kind = "matmul", ingot.dispatch = {entry = "plugin", keys = ["cpu", "f32"]}}
