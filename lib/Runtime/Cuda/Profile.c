// Times kernels by the GPU's own clock. The events are read when the run has
// ended, so that the host does not hold up the kernels that it measures.

#include "../Machine.h"
#include "../Timeline.h"
#include "Gpu.h"

static bool toHostClock(Device *device, CUevent event, int64_t *time) {
  float milliseconds = 0;
  bool isKnown = CALL(&device->outcome, cuEventElapsedTime, &milliseconds,
                      device->origin, event);
  *time = device->originNanoseconds + (int64_t)(milliseconds * 1e6);
  return isKnown;
}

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
  int64_t begin, end;
  if (instance->recorder &&
      toHostClock(instance->device, watch->start, &begin) &&
      toHostClock(instance->device, watch->stop, &end))
    ingot_rt_record_call(instance->recorder, (int64_t)kernel, begin, end);
}

static bool record(Device *device, CUevent *event) {
  if (!*event)
    CALL(&device->outcome, cuEventCreate, event, CU_EVENT_DEFAULT);
  return CALL(&device->outcome, cuEventRecord, *event, device->stream);
}

void ingot_rt_profile_begin(IngotContext *context, int64_t kernel) {
  Device *device = context->device;
  device->isWatched = true;
  if (context->recorder && device->originNanoseconds == 0) {
    // On an idle stream, an event happens when it is recorded.
    ingot_rt_await_kernels(context);
    device->originNanoseconds = nanoseconds();
    record(device, &device->origin);
  }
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
  instance->device->originNanoseconds = 0;
}

void ingot_rt_free_stopwatches(Device *device) {
  if (device->origin)
    FINALLY(&device->outcome, cuEventDestroy_v2, device->origin);
  for (size_t i = 0; i < ingot_rt_model.kernel_count; ++i) {
    Stopwatch *watch = &device->stopwatches[i];
    if (watch->start)
      FINALLY(&device->outcome, cuEventDestroy_v2, watch->start);
    if (watch->stop)
      FINALLY(&device->outcome, cuEventDestroy_v2, watch->stop);
  }
}
