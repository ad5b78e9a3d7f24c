// Enqueues a run's kernels: one by one, or all at once as a CUDA graph.
//
// A graph holds the addresses that it was captured with, and costs many runs'
// worth of launches to make. So a set of addresses gets one when it comes for
// the second time, and a caller whose addresses never repeat pays for none.
//
//   addresses   A        A         B        A        B         A
//   run         launch   capture   launch   replay   capture   replay
//
// Arguments in host memory are staged at fixed addresses, and always repeat.

#include "Code.h"
#include "Gpu.h"

bool ingot_rt_has_failed(const IngotInstance *instance) {
  return !isOk(&instance->device->outcome) ||
         atomic_load_explicit(&instance->failed, memory_order_relaxed);
}

void ingot_rt_launch(IngotContext *context, int64_t function, int64_t blocks,
                     void **parameters) {
  if (blocks <= 0 || ingot_rt_has_failed(context))
    return;
  Device *device = context->device;
  const struct IngotDeviceFunction *info = ingot_rt_code.functions[function];
  if (blocks > INT32_MAX)
    FAIL(&device->outcome, INGOT_OUT_OF_RESOURCES,
         "kernel %s needs %ld blocks at these shapes, but a GPU takes at most "
         "%d",
         info->name, blocks, INT32_MAX);
  else if (!CALL(&device->outcome, cuLaunchKernel,
                 device->resident->functions[function], blocks, 1, 1,
                 info->threads, 1, 1, info->sharedBytes, device->stream,
                 parameters, NULL))
    ingot_rt_append(device->outcome.error, ", for kernel %s", info->name);
}

static void callEntry(IngotInstance *instance) {
  Device *device = instance->device;
  if (isOk(&device->outcome))
    instance->entry(instance, instance->buffers,
                    pointerTo(device->memory + kArenaOffset),
                    pointerTo(device->resident->weights));
}

static void forget(Device *device, Recording *recording) {
  if (recording->graph)
    FINALLY(&device->outcome, cuGraphExecDestroy, recording->graph);
  recording->graph = NULL;
}

/// Returns the recording for this run's addresses if they have come before.
/// Otherwise they take the place of those that have gone unused for longest.
static Recording *recall(IngotInstance *instance) {
  Device *device = instance->device;
  const void *addresses = (const void *)instance->buffers;
  size_t bytes = argumentCount() * sizeof *instance->buffers;
  Recording *oldest = device->recordings;
  for (size_t i = 0; i < kRecordingCount; ++i) {
    Recording *recording = &device->recordings[i];
    if (recording->lastRun != 0 &&
        memcmp((const void *)recording->buffers, addresses, bytes) == 0) {
      recording->lastRun = ++device->runs;
      return recording;
    }
    if (recording->lastRun < oldest->lastRun)
      oldest = recording;
  }
  forget(device, oldest);
  memcpy((void *)oldest->buffers, addresses, bytes);
  oldest->lastRun = ++device->runs;
  return NULL;
}

/// Returns null if there is no graph to be had.
static CUgraphExec capture(IngotInstance *instance) {
  Device *device = instance->device;
  Outcome *outcome = &device->outcome;
  if (!CALL(outcome, cuStreamBeginCapture_v2, device->stream,
            CU_STREAM_CAPTURE_MODE_THREAD_LOCAL))
    return NULL;
  callEntry(instance);
  CUgraph graph = NULL;
  FINALLY(outcome, cuStreamEndCapture, device->stream, &graph);
  CUgraphExec ready = NULL;
  if (!ingot_rt_has_failed(instance))
    CALL(outcome, cuGraphInstantiateWithFlags, &ready, graph, 0);
  if (graph)
    FINALLY(outcome, cuGraphDestroy, graph);
  // Another thread spoils a capture by waiting for the whole device. That is
  // no fault of this run, which does without.
  if (outcome->result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED)
    *outcome = (Outcome){.error = outcome->error};
  return ready;
}

void ingot_rt_enqueue_kernels(IngotInstance *instance) {
  Device *device = instance->device;
  if (ingot_rt_has_failed(instance))
    return;
  // The first run is never captured, so it shows what the entry needs.
  Recording *recording = instance->plan || device->isWatched ||
                                 device->needsHost || instance->hasDrawn
                             ? NULL
                             : recall(instance);
  if (recording && !recording->graph)
    recording->graph = capture(instance);
  if (recording && recording->graph)
    CALL(&device->outcome, cuGraphLaunch, recording->graph, device->stream);
  else
    callEntry(instance);
}

void ingot_rt_free_recordings(Device *device) {
  for (size_t i = 0; i < kRecordingCount; ++i)
    forget(device, &device->recordings[i]);
}
