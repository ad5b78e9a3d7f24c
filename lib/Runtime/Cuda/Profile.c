// Times kernels by the GPU's own clock. The events are read when the run has
// ended, so that the host does not hold up the kernels that it measures.

#include "Gpu.h"

static void readStopwatch(IngotInstance *instance, size_t kernel) {
  Outcome *outcome = &instance->device->outcome;
  Stopwatch *watch = &instance->device->stopwatches[kernel];
  if (!watch->isPending)
    return;
  watch->isPending = false;
  float milliseconds = 0;
  CALL(outcome, cuEventSynchronize, watch->stop);
  if (!CALL(outcome, cuEventElapsedTime, &milliseconds, watch->start,
            watch->stop))
    return;
  instance->kernelNanoseconds[kernel] += (int64_t)(milliseconds * 1e6);
  ++instance->kernelCalls[kernel];
}

static bool record(Device *device, CUevent *event) {
  if (!*event)
    CALL(&device->outcome, cuEventCreate, event, CU_EVENT_DEFAULT);
  return CALL(&device->outcome, cuEventRecord, *event, device->stream);
}

void ingot_rt_profile_begin(IngotContext *context, int64_t kernel) {
  Device *device = context->device;
  device->isWatched = true;
  // The kernel may have been called before in this run.
  readStopwatch(context, kernel);
  record(device, &device->stopwatches[kernel].start);
}

void ingot_rt_profile_end(IngotContext *context, int64_t kernel) {
  Stopwatch *watch = &context->device->stopwatches[kernel];
  watch->isPending = record(context->device, &watch->stop);
}

void ingot_rt_await_kernels(IngotInstance *instance) {
  Device *device = instance->device;
  device->isWatched = true;
  CALL(&device->outcome, cuStreamSynchronize, device->stream);
}

void ingot_rt_read_stopwatches(IngotInstance *instance) {
  if (instance->device->isWatched)
    for (size_t i = 0; i < ingot_rt_model.kernel_count; ++i)
      readStopwatch(instance, i);
}

void ingot_rt_free_stopwatches(Device *device) {
  for (size_t i = 0; i < ingot_rt_model.kernel_count; ++i) {
    Stopwatch *watch = &device->stopwatches[i];
    if (watch->start)
      FINALLY(&device->outcome, cuEventDestroy_v2, watch->start);
    if (watch->stop)
      FINALLY(&device->outcome, cuEventDestroy_v2, watch->stop);
  }
}
