// The life of a CUDA instance, and the order of a run.

#include "Gpu.h"

#include "Code.h"

const bool ingot_rt_device_has_memory = true;

/// Allocates a device together with its tables.
static Device *allocate(void) {
  size_t kernels = ingot_rt_model.kernel_count, arguments = argumentCount();
  Device *device = calloc(1, sizeof *device + kernels * sizeof(Stopwatch) +
                                 kRecordingCount * arguments * sizeof(void *));
  if (!device)
    return NULL;
  device->stopwatches = (Stopwatch *)(device + 1);
  void **buffers = (void **)(device->stopwatches + kernels);
  for (size_t i = 0; i < kRecordingCount; ++i)
    device->recordings[i].buffers = buffers + i * arguments;
  return device;
}

/// Starts a call of the interface, which `leaveContext` ends.
static bool begin(Device *device, IngotError *error) {
  device->outcome = (Outcome){.error = error};
  return enterContext(&device->outcome, device->resident);
}

IngotStatus ingot_rt_open_device(IngotInstance *instance,
                                 const IngotOptions *options,
                                 IngotError *error) {
  Device *device = instance->device = allocate();
  if (!device)
    return ingot_rt_out_of_memory(error);
  Outcome *outcome = &device->outcome;
  outcome->error = error;
  device->resident = ingot_rt_acquire_resident(outcome, options->device);
  if (!device->resident || !begin(device, error))
    return outcome->status;
  instance->info.threads = 1;
  instance->info.device_name = device->resident->name;
  // While a blocking stream is captured, no thread may use the default one.
  CALL(outcome, cuStreamCreate, &device->stream, CU_STREAM_NON_BLOCKING);
  CALL(outcome, cuEventCreate, &device->handover, CU_EVENT_DISABLE_TIMING);
  if (!instance->plan)
    ingot_rt_reserve_for_all_runs(instance);
  return leaveContext(outcome);
}

/// There is nobody to tell of a failure here, and the rest is still freed.
static void release(IngotInstance *instance) {
  Device *device = instance->device;
  Outcome *outcome = &device->outcome;
  bool entered = begin(device, NULL);
  ingot_rt_free_recordings(device);
  ingot_rt_free_stopwatches(device);
  for (size_t i = 0; i < instance->slotCount; ++i)
    ingot_rt_free_slot(device, &instance->slots[i]);
  if (device->memory)
    FINALLY(outcome, cuMemFree_v2, device->memory);
  if (device->handover)
    FINALLY(outcome, cuEventDestroy_v2, device->handover);
  if (device->stream)
    FINALLY(outcome, cuStreamDestroy_v2, device->stream);
  if (entered)
    leaveContext(outcome);
  ingot_rt_release_resident(device->resident);
}

void ingot_rt_close_device(IngotInstance *instance) {
  Device *device = instance->device;
  // What a forked child has inherited on the GPU is still its parent's.
  if (device && device->resident && ingot_rt_check_process(&(Outcome){0}))
    release(instance);
  free(device);
}

static void follow(Device *device, CUstream stream) {
  CALL(&device->outcome, cuEventRecord, device->handover, stream);
  CALL(&device->outcome, cuStreamWaitEvent, device->stream, device->handover,
       0);
}

IngotStatus ingot_rt_follow_stream(IngotInstance *instance, void *stream,
                                   IngotError *error) {
  Device *device = instance->device;
  if (!begin(device, error))
    return device->outcome.status;
  follow(device, stream);
  return leaveContext(&device->outcome);
}

void *ingot_rt_device_status(IngotContext *context) {
  return pointerTo(context->device->memory);
}

void ingot_rt_finish_kernels(IngotInstance *instance) {
  Device *device = instance->device;
  size_t failures = ingot_rt_code.failureCount;
  uint32_t status = 0;
  if (failures > 0)
    CALL(&device->outcome, cuMemcpyDtoHAsync_v2, &status, device->memory,
         sizeof status, device->stream);
  // Even after a failure, nothing may touch the host's memory later.
  FINALLY(&device->outcome, cuStreamSynchronize, device->stream);
  if (status != 0)
    ingot_rt_fail(instance, status <= failures
                                ? ingot_rt_code.failures[status - 1]
                                : "a kernel overwrote the status word");
}

static void run(IngotInstance *instance, const IngotTensor *inputs,
                const IngotTensor *outputs) {
  Device *device = instance->device;
  Outcome *outcome = &device->outcome;
  // Unless it has said otherwise, the caller works on the default stream.
  if (ingot_rt_place_arguments(instance, inputs, outputs))
    follow(device, NULL);
  if (!isOk(outcome))
    return;

  if (ingot_rt_code.failureCount > 0)
    CALL(outcome, cuMemsetD32Async, device->memory, 0, 1, device->stream);
  ingot_rt_copy_inputs(instance, inputs);
  ingot_rt_enqueue_kernels(instance);
  ingot_rt_copy_outputs(instance, outputs);
  ingot_rt_copy_results(instance, outputs);
  ingot_rt_finish_kernels(instance);
  ingot_rt_read_stopwatches(instance);
}

IngotStatus ingot_rt_execute(IngotInstance *instance, const IngotTensor *inputs,
                             const IngotTensor *outputs, IngotError *error) {
  Device *device = instance->device;
  if (!begin(device, error))
    return device->outcome.status;
  run(instance, inputs, outputs);
  return leaveContext(&device->outcome);
}
