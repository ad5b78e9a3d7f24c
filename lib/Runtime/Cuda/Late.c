// The host's part in a run whose extents or control flow depend on data. Such a
// run is never a CUDA graph.

#include "Gpu.h"

#include "../Machine.h"

void ingot_rt_read(IngotContext *context, void *to, const void *from,
                   int64_t bytes) {
  Device *device = context->device;
  device->needsHost = true;
  CALL(&device->outcome, cuMemcpyDtoHAsync_v2, to, (uintptr_t)from, bytes,
       device->stream);
  // What a kernel has rejected comes first, as it may be why the data is wrong.
  ingot_rt_finish_kernels(context);
}

int64_t ingot_rt_must_stop(IngotContext *context) {
  // A loop that neither reads the device nor uses the pool can be captured.
  context->device->needsHost |= context->slotCount > 0;
  return ingot_rt_has_failed(context);
}

void ingot_rt_grow_slot(IngotInstance *instance, Slot *slot, size_t bytes,
                        bool keeps) {
  Device *device = instance->device;
  Outcome *outcome = &device->outcome;
  Slot old = *slot;
  // The old memory goes first if it can, since the GPU may not hold both.
  if (!keeps)
    ingot_rt_free_slot(device, slot);
  CUdeviceptr address = 0;
  size_t size =
      ingot_rt_allocate_with_headroom(outcome, &address, bytes, old.bytes);
  if (size == 0)
    return;
  if (slot->data)
    CALL(outcome, cuMemcpyDtoDAsync_v2, address, (uintptr_t)old.data, old.bytes,
         device->stream);
  ingot_rt_free_slot(device, slot);
  *slot = (Slot){pointerTo(address), size};
}

void ingot_rt_free_slot(Device *device, Slot *slot) {
  if (!slot->data)
    return;
  FINALLY(&device->outcome, cuStreamSynchronize, device->stream);
  FINALLY(&device->outcome, cuMemFree_v2, (uintptr_t)slot->data);
  *slot = (Slot){0};
}

void ingot_rt_grow_scratch(IngotInstance *instance, size_t bytes) {}

void ingot_rt_copy_results(IngotInstance *instance,
                           const IngotTensor *outputs) {
  Device *device = instance->device;
  for (size_t i = 0; i < ingot_rt_model.output_count; ++i) {
    if (!isDataDependent(ingot_rt_model.outputs[i]) ||
        outputs[i].memory != INGOT_HOST_MEMORY || ingot_rt_has_failed(instance))
      continue;
    IngotTensor *result = &instance->results[i];
    Slot *copy = &instance->hostCopies[i];
    if (!copy->data || result->bytes > copy->bytes)
      ingot_rt_grow_on_host(instance, copy, larger(result->bytes, 1), false);
    if (result->bytes > 0 && !ingot_rt_has_failed(instance))
      CALL(&device->outcome, cuMemcpyDtoHAsync_v2, copy->data,
           (uintptr_t)result->data, result->bytes, device->stream);
    result->data = copy->data;
  }
}
