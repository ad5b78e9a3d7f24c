// The model as it lies on one GPU: its compiled kernels and its weights. All of
// the instances on that GPU share it, and the last one frees it.

#ifndef INGOT_RUNTIME_CUDA_RESIDENT_H
#define INGOT_RUNTIME_CUDA_RESIDENT_H

#include "Calls.h"

typedef struct Resident {
  struct Resident *next;
  size_t users;

  int ordinal;
  CUdevice gpu;
  char name[256];
  /// The primary one, which other libraries' memory and streams are in too.
  CUcontext context;
  CUmodule module;
  CUdeviceptr weights;
  /// Indexed like IngotDeviceCode::functions.
  CUfunction functions[];
} Resident;

#pragma GCC visibility push(hidden)

/// Returns null if it fails.
Resident *ingot_rt_acquire_resident(Outcome *outcome, int ordinal);
void ingot_rt_release_resident(Resident *resident);

/// Fails in the child of a process that has used the driver, where no call of
/// it works.
bool ingot_rt_check_process(Outcome *outcome);

#pragma GCC visibility pop

/// Makes the context current, whichever thread this is. If that succeeds,
/// `leaveContext` must give the caller its own back.
static inline bool enterContext(Outcome *outcome, const Resident *resident) {
  return ingot_rt_check_process(outcome) &&
         CALL(outcome, cuCtxPushCurrent_v2, resident->context);
}

static inline IngotStatus leaveContext(Outcome *outcome) {
  CUcontext left;
  FINALLY(outcome, cuCtxPopCurrent_v2, &left);
  return outcome->status;
}

#endif // INGOT_RUNTIME_CUDA_RESIDENT_H
