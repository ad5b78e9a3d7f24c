// The device of a CUDA model: one stream, and one allocation on the GPU.
//
//   status word | arena | copies of the arguments that kernels cannot use
//
// All functions here expect the context to be current, and report to the
// device's `outcome`.

#ifndef INGOT_RUNTIME_CUDA_GPU_H
#define INGOT_RUNTIME_CUDA_GPU_H

#include "../Instance.h"
#include "Resident.h"

/// Every part of the allocation starts at a multiple of this.
enum { kPartAlignment = 256, kArenaOffset = kPartAlignment };

/// Enough for a caller that rotates a few sets of buffers.
enum { kRecordingCount = 8 };

/// The launches of a static model's run, for one set of addresses.
typedef struct Recording {
  void **buffers;
  /// Null until these addresses have come twice.
  CUgraphExec graph;
  /// The number of the run that last had them, or 0 if this is unused.
  uint64_t lastRun;
} Recording;

/// The events around one kernel of a profiled model.
typedef struct Stopwatch {
  CUevent start, stop;
  /// Both are enqueued, and the time between them is not yet in the profile.
  bool isPending;
} Stopwatch;

struct Device {
  Resident *resident;
  CUstream stream;
  /// Carries the order of the caller's streams over to this one.
  CUevent handover;
  CUdeviceptr memory;
  size_t memoryBytes;

  /// Of the call that is under way.
  Outcome outcome;

  uint64_t runs;
  /// The entry profiles or traces, which a graph would leave out.
  bool isWatched;
  /// The entry acts on data between its launches, which a graph cannot.
  bool needsHost;
  Recording recordings[kRecordingCount];
  /// One for each kernel.
  Stopwatch *stopwatches;
  /// For a timeline: an event early in the run, and the host's clock then or 0.
  CUevent origin;
  int64_t originNanoseconds;
};

#pragma GCC visibility push(hidden)

// Gpu.c
/// Waits for what is enqueued, and fails the run if a kernel has.
void ingot_rt_finish_kernels(IngotInstance *instance);

// Memory.c
/// Allocates `bytes`, or more if there were `present`. Returns how many, or 0.
size_t ingot_rt_allocate_with_headroom(Outcome *outcome, CUdeviceptr *address,
                                       size_t bytes, size_t present);
/// Allocates what any run of a static model can need.
void ingot_rt_reserve_for_all_runs(IngotInstance *instance);
/// Checks the arguments that are on a GPU, makes room, and puts addresses that
/// kernels can use into the instance's `buffers`. Returns whether any argument
/// is on the GPU.
bool ingot_rt_place_arguments(IngotInstance *instance,
                              const IngotTensor *inputs,
                              const IngotTensor *outputs);
/// These enqueue the copies between the caller's memory and those addresses.
void ingot_rt_copy_inputs(IngotInstance *instance, const IngotTensor *inputs);
void ingot_rt_copy_outputs(IngotInstance *instance, const IngotTensor *outputs);

// Late.c
/// Enqueues the copies of the data-dependent outputs that the host wants.
void ingot_rt_copy_results(IngotInstance *instance, const IngotTensor *outputs);
void ingot_rt_free_slot(Device *device, Slot *slot);

// Launch.c
bool ingot_rt_has_failed(const IngotInstance *instance);
void ingot_rt_enqueue_kernels(IngotInstance *instance);
void ingot_rt_free_recordings(Device *device);

// Profile.c
/// Adds the run's times to the profile, unless it has failed.
void ingot_rt_read_stopwatches(IngotInstance *instance);
void ingot_rt_free_stopwatches(Device *device);

#pragma GCC visibility pop

#endif // INGOT_RUNTIME_CUDA_GPU_H
