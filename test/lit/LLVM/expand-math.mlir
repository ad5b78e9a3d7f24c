// RUN: ingot-opt %s --split-input-file --ingot-expand-math --cse | FileCheck %s

module attributes {ingot.target = "x86-64-v3"} {
  // The negation costs nothing.
  // CHECK-LABEL:   func @sigmoid_denominator
  // CHECK-NOT:       arith.negf
  // CHECK-COUNT-7:   math.fma {{.*}} : vector<8xf32>
  // CHECK-NOT:       math.
  func.func @sigmoid_denominator(%x: vector<8xf32>) -> vector<8xf32> {
    %0 = arith.negf %x : vector<8xf32>
    %1 = math.exp %0 : vector<8xf32>
    return %1 : vector<8xf32>
  }

  // CHECK-LABEL:   func @narrow
  // CHECK:           arith.extf
  // CHECK-COUNT-9:   math.fma {{.*}} : f32
  // CHECK-NOT:       math.
  // CHECK:           arith.truncf
  func.func @narrow(%x: f16) -> f16 {
    %0 = math.erf %x : f16
    return %0 : f16
  }

  // CHECK-LABEL: func @others
  // CHECK-NOT:     math.tanh
  // CHECK-NOT:     math.log
  // CHECK:         math.sin
  // CHECK:         math.exp %{{.*}} : f64
  func.func @others(%x: f32, %y: f64) -> (f32, f64) {
    %0 = math.tanh %x : f32
    %1 = math.log %0 : f32
    %2 = math.sin %1 : f32
    %3 = math.exp %y : f64
    return %2, %3 : f32, f64
  }

  // CHECK-LABEL: func @fallback
  // CHECK-NEXT:    math.exp
  func.func @fallback(%x: f32) -> f32 attributes {ingot.fallback} {
    %0 = math.exp %x : f32
    return %0 : f32
  }
}

// -----

// Without the instruction, ln 2 is subtracted in two parts.
// CHECK-LABEL:   func @unfused
// CHECK-COUNT-8:   math.fma
module attributes {ingot.target = "x86-64-v2"} {
  func.func @unfused(%x: f32) -> f32 {
    %0 = math.exp %x : f32
    return %0 : f32
  }
}
