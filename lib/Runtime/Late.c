#include "Late.h"

#include "Instance.h"
#include "Machine.h"
#include "MemorySize.h"
#include "Message.h"
#include "Tensor.h"

enum { kSlotAlignment = 64 };

static void failAsTooLarge(IngotInstance *instance, size_t bytes) {
  ingot_rt_fail_with(instance, INGOT_OUT_OF_RESOURCES,
                     "cannot allocate %zu bytes for model '%s'", bytes,
                     ingot_rt_model.name);
}

void ingot_rt_grow_on_host(IngotInstance *instance, Slot *slot, size_t bytes,
                           bool keeps) {
  if (ingot_rt_exceeds_all_memory(bytes))
    return failAsTooLarge(instance, bytes);
  size_t size = roundUp(withHeadroom(bytes, slot->bytes), kSlotAlignment);
  void *data = aligned_alloc(kSlotAlignment, size);
  if (!data) {
    size = roundUp(bytes, kSlotAlignment);
    data = aligned_alloc(kSlotAlignment, size);
  }
  if (!data)
    return failAsTooLarge(instance, bytes);
  if (keeps && slot->data)
    memcpy(data, slot->data, slot->bytes);
  free(slot->data);
  *slot = (Slot){data, size};
}

/// Returns null if it has failed the run.
static Slot *findSlot(IngotInstance *instance, size_t number) {
  if (number >= instance->slotCount) {
    size_t count = 2 * number + 1;
    Slot *slots = calloc(count, sizeof *slots);
    if (!slots) {
      failAsTooLarge(instance, count * sizeof *slots);
      return NULL;
    }
    for (size_t i = 0; i < instance->slotCount; ++i)
      slots[i] = instance->slots[i];
    free(instance->slots);
    instance->slots = slots;
    instance->slotCount = count;
  }
  return &instance->slots[number];
}

/// A size that has overflowed is negative.
static bool isPossible(IngotContext *context, int64_t bytes, const char *node) {
  if ((size_t)bytes >= kTooManyBytes)
    ingot_rt_fail_with(context, INGOT_OUT_OF_RESOURCES,
                       "%sno memory could hold a tensor of this size", node);
  return (size_t)bytes < kTooManyBytes;
}

void *ingot_rt_pooled(IngotContext *context, int64_t number, int64_t bytes,
                      int64_t keeps, const char *node) {
  Slot *slot = findSlot(context, number);
  if (!slot || !isPossible(context, bytes, node))
    return NULL;
  // Even an empty buffer has an address.
  if (!slot->data || (size_t)bytes > slot->bytes)
    ingot_rt_grow_slot(context, slot, larger(bytes, 1), keeps);
  return slot->data;
}

/// The run has asked for both slots before.
void ingot_rt_swap(IngotContext *context, int64_t first, int64_t second) {
  Slot moving = context->slots[first];
  context->slots[first] = context->slots[second];
  context->slots[second] = moving;
}

void ingot_rt_need_scratch(IngotContext *context, int64_t bytes,
                           const char *node) {
  if (isPossible(context, bytes, node))
    ingot_rt_grow_scratch(context, bytes);
}

void ingot_rt_publish(IngotContext *context, int64_t output, void *data,
                      const int64_t *shape) {
  IngotTensor *result = &context->results[output];
  memcpy((void *)result->shape, shape, result->rank * sizeof *shape);
  result->data = data;
  result->bytes = ingot_rt_bytes(result->type, shape, result->rank);
}

static bool holds(const Slot *slots, size_t count, const void *data) {
  for (size_t i = 0; i < count; ++i)
    if ((uintptr_t)data - (uintptr_t)slots[i].data < slots[i].bytes)
      return true;
  return false;
}

IngotStatus ingot_rt_check_not_pooled(const IngotInstance *instance,
                                      size_t argument, const void *data,
                                      IngotError *error) {
  if (instance->slotCount == 0 ||
      (!holds(instance->slots, instance->slotCount, data) &&
       !holds(instance->hostCopies, ingot_rt_model.output_count, data)))
    return INGOT_OK;
  return REFUSE(error,
                "%s '%s' lies in an output of this instance's last run, which "
                "the next run overwrites; copy it first",
                roleOf(argument), infoOf(argument)->name);
}

void ingot_rt_hand_over(const IngotInstance *instance, IngotTensor *outputs,
                        bool hasSucceeded) {
  for (size_t i = 0; i < ingot_rt_model.output_count; ++i) {
    const IngotTensorInfo *info = ingot_rt_model.outputs[i];
    if (!isDataDependent(info))
      continue;
    int32_t memory = outputs[i].memory;
    outputs[i] =
        hasSucceeded ? instance->results[i] : ingot_tensor(info, NULL, 0);
    outputs[i].memory = memory;
  }
}

void ingot_rt_free_late(IngotInstance *instance) {
  for (size_t i = 0; i < ingot_rt_model.output_count; ++i)
    free(instance->hostCopies[i].data);
  free(instance->slots);
}
