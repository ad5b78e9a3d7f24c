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

  // One large lane sends the whole vector through the long reduction.
  // CHECK-LABEL: func @sine
  // CHECK-NOT:     arith.mului_extended
  // CHECK:         %[[ANY:.*]] = vector.reduction <or>, %[[LARGE:.*]] : vector<4xi1>
  // CHECK:         scf.if %[[ANY]]
  // CHECK:           arith.mului_extended
  // CHECK:           arith.select %[[LARGE]]
  // CHECK:         } else {
  // CHECK-NEXT:      scf.yield
  // CHECK-NOT:     math.sin
  func.func @sine(%x: vector<4xf64>) -> vector<4xf64> {
    %0 = math.sin %x : vector<4xf64>
    return %0 : vector<4xf64>
  }

  // CHECK-LABEL:   func @three_quarters
  // CHECK-NOT:       math.fma
  // CHECK-COUNT-2:   math.sqrt
  // CHECK-NOT:       math.
  func.func @three_quarters(%x: vector<8xf32>) -> vector<8xf32> {
    %y = arith.constant dense<0.75> : vector<8xf32>
    %0 = math.powf %x, %y : vector<8xf32>
    return %0 : vector<8xf32>
  }

  // This needs the logarithm, but no test of whether the exponent is odd.
  // CHECK-LABEL: func @gamma
  // CHECK-NOT:     math.{{sqrt|trunc|copysign|powf}}
  // CHECK:         math.fma
  // CHECK-NOT:     math.{{sqrt|trunc|copysign|powf}}
  func.func @gamma(%x: f32) -> f32 {
    %y = arith.constant 2.2 : f32
    %0 = math.powf %x, %y : f32
    return %0 : f32
  }

  // What is an instruction stays.
  // CHECK-LABEL: func @instructions
  // CHECK-NEXT:    math.sqrt %{{.*}} : f16
  // CHECK-NEXT:    math.roundeven %{{.*}} : f16
  func.func @instructions(%x: f16) -> f16 {
    %0 = math.sqrt %x : f16
    %1 = math.roundeven %0 : f16
    return %1 : f16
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

// -----

// A GPU has no C library, so even a fallback kernel is expanded.
// CHECK-LABEL: func @launch
// CHECK:         gpu.launch
// CHECK-NOT:       {{math.(log|sin|cos|clampf)|arith.remf}}
// CHECK:           scf.while
// CHECK:             arith.remui
// CHECK-NOT:       {{math.(log|sin|cos|clampf)|arith.remf}}
// CHECK:           gpu.terminator
module attributes {ingot.target = "cuda:sm_75"} {
  func.func @launch(%buffer: memref<f32>) attributes {ingot.fallback} {
    %one = arith.constant 1 : index
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one)
               threads(%tx, %ty, %tz) in (%sx = %one, %sy = %one, %sz = %one) {
      %x = memref.load %buffer[] : memref<f32>
      %log = math.log %x : f32
      %sin, %cos = math.sincos %log : f32
      %rem = arith.remf %sin, %cos : f32
      %clamped = math.clampf %rem to [%log, %x] : f32
      memref.store %clamped, %buffer[] : memref<f32>
      gpu.terminator
    }
    return
  }
}
