// Checks the arguments of a run, and hands it to the device.

#include "Instance.h"
#include "Machine.h"
#include "Message.h"
#include "Tensor.h"

static IngotStatus checkList(const char *role, const IngotTensor *tensors,
                             size_t count, const IngotTensorInfo *const *infos,
                             size_t expected, IngotError *error) {
  if (count == expected && (tensors || count == 0))
    return INGOT_OK;
  REFUSE(error, "model '%s' has %zu %s%s, but got %zu", ingot_rt_model.name,
         expected, role, expected == 1 ? "" : "s", tensors ? count : 0);
  for (size_t i = 0; i < expected; ++i) {
    ingot_rt_append(error, "\n  ");
    ingot_rt_append_info(error, infos[i]);
  }
  return INGOT_INVALID_ARGUMENT;
}

static IngotStatus checkInstance(const IngotInstance *instance,
                                 IngotError *error) {
  if (!instance)
    return REFUSE(error, "the instance is null");
  if (instance->model != &ingot_rt_model)
    return REFUSE(error, "the instance was not created by model '%s'",
                  ingot_rt_model.name);
  return INGOT_OK;
}

/// Checks what needs nothing of the instance's state.
static IngotStatus checkCall(const IngotInstance *instance,
                             const IngotTensor *inputs, size_t inputCount,
                             const IngotTensor *outputs, size_t outputCount,
                             IngotError *error) {
  const IngotModelInfo *model = &ingot_rt_model;
  IngotStatus status = checkInstance(instance, error);
  if (status == INGOT_OK)
    status = checkList("input", inputs, inputCount, model->inputs,
                       model->input_count, error);
  if (status == INGOT_OK)
    status = checkList("output", outputs, outputCount, model->outputs,
                       model->output_count, error);
  for (size_t i = 0; status == INGOT_OK && i < inputCount; ++i)
    status = ingot_rt_check_form("input", model->inputs[i], &inputs[i], error);
  return status;
}

/// Keeps other threads out of the instance until `leave`.
static IngotStatus enter(IngotInstance *instance, IngotError *error) {
  int process = getpid();
  if (atomic_exchange(&instance->runningIn, process) != process)
    return INGOT_OK;
  return ingot_rt_error(error, INGOT_BUSY,
                        "another thread is running this instance; create one "
                        "for each thread");
}

static void leave(IngotInstance *instance) {
  atomic_store_explicit(&instance->runningIn, 0, memory_order_release);
}

static IngotStatus planOutputs(IngotInstance *instance,
                               const IngotTensor *inputs, IngotTensor *outputs,
                               IngotError *error) {
  IngotStatus status = enter(instance, error);
  if (status != INGOT_OK)
    return status;
  status = ingot_rt_bind_symbols(instance, inputs, error);
  if (status == INGOT_OK)
    ingot_rt_describe_outputs(instance, outputs);
  leave(instance);
  return status;
}

IngotStatus ingot_rt_output_shapes(IngotInstance *instance,
                                   const IngotTensor *inputs, size_t inputCount,
                                   IngotTensor *outputs, size_t outputCount,
                                   IngotError *error) {
  IngotStatus status =
      checkCall(instance, inputs, inputCount, outputs, outputCount, error);
  if (status == INGOT_OK && instance->plan)
    return planOutputs(instance, inputs, outputs, error);
  for (size_t i = 0; status == INGOT_OK && i < outputCount; ++i) {
    const IngotTensorInfo *info = ingot_rt_model.outputs[i];
    int64_t bytes = isDataDependent(info)
                        ? 0
                        : ingot_rt_bytes(info->type, info->shape, info->rank);
    outputs[i] = ingot_tensor(info, NULL, (size_t)bytes);
  }
  return status;
}

/// Shell sort, because qsort may allocate.
static void sortExtents(Extent *extents, size_t count) {
  for (size_t gap = count; gap > 1;) {
    gap = (gap + 2) / 3;
    for (size_t i = gap; i < count; ++i) {
      Extent moving = extents[i];
      size_t at = i;
      for (; at >= gap && extents[at - gap].begin > moving.begin; at -= gap)
        extents[at] = extents[at - gap];
      extents[at] = moving;
    }
  }
}

/// Kernels assume that nothing overlaps an output. Inputs may overlap.
static IngotStatus checkOverlap(Extent *extents, size_t count,
                                IngotError *error) {
  sortExtents(extents, count);
  const Extent *furthest = extents;
  for (const Extent *next = extents + 1; next < extents + count; ++next) {
    size_t a = furthest->argument, b = next->argument;
    if (next->begin < furthest->end && (isOutput(a) || isOutput(b)))
      return REFUSE(error,
                    "%s '%s' overlaps %s '%s'; give each output its own memory",
                    roleOf(a), infoOf(a)->name, roleOf(b), infoOf(b)->name);
    if (next->end > furthest->end)
      furthest = next;
  }
  return INGOT_OK;
}

static IngotStatus checkMemory(size_t argument, const IngotTensor *tensor,
                               IngotError *error) {
  const char *role = roleOf(argument), *name = infoOf(argument)->name;
  if (tensor->memory == INGOT_DEVICE_MEMORY && !ingot_rt_device_has_memory)
    return REFUSE(error,
                  "%s '%s' is in device memory, but model '%s' runs on the "
                  "CPU; pass it in INGOT_HOST_MEMORY, or compile for a GPU",
                  role, name, ingot_rt_model.name);
  if (tensor->memory != INGOT_HOST_MEMORY &&
      tensor->memory != INGOT_DEVICE_MEMORY)
    return REFUSE(error,
                  "%s '%s' must be in INGOT_HOST_MEMORY or "
                  "INGOT_DEVICE_MEMORY, but has memory %d",
                  role, name, tensor->memory);
  return INGOT_OK;
}

static IngotStatus bindBuffers(IngotInstance *instance,
                               const IngotTensor *inputs,
                               const IngotTensor *outputs, IngotError *error) {
  size_t extents = 0;
  for (size_t i = 0; i < argumentCount(); ++i) {
    const IngotTensor *tensor = argumentAt(i, inputs, outputs);
    IngotStatus status = checkMemory(i, tensor, error);
    if (status == INGOT_OK && isDataDependent(infoOf(i)))
      continue;
    if (status == INGOT_OK && isOutput(i))
      status = ingot_rt_check_form(roleOf(i), infoOf(i), tensor, error);
    if (status != INGOT_OK)
      return status;
    int64_t bytes = ingot_rt_bytes(tensor->type, tensor->shape, tensor->rank);
    status = ingot_rt_check_data(roleOf(i), infoOf(i), tensor, bytes, error);
    if (status == INGOT_OK && bytes > 0)
      status = ingot_rt_check_not_pooled(instance, i, tensor->data, error);
    if (status != INGOT_OK)
      return status;
    instance->buffers[i] = tensor->data;
    uintptr_t begin = (uintptr_t)tensor->data;
    if (bytes > 0)
      instance->extents[extents++] = (Extent){begin, begin + bytes, i};
  }
  return checkOverlap(instance->extents, extents, error);
}

static IngotStatus execute(IngotInstance *instance, const IngotTensor *inputs,
                           IngotTensor *outputs, IngotError *error) {
  atomic_store_explicit(&instance->failed, false, memory_order_relaxed);
  IngotStatus status = ingot_rt_execute(instance, inputs, outputs, error);
  if (status == INGOT_OK &&
      atomic_load_explicit(&instance->failed, memory_order_relaxed))
    status = ingot_rt_error(error, instance->failureStatus, "%s",
                            instance->failure.message);
  ingot_rt_hand_over(instance, outputs, status == INGOT_OK);
  return status;
}

static IngotStatus bindDynamic(IngotInstance *instance,
                               const IngotTensor *inputs,
                               const IngotTensor *outputs, IngotError *error) {
  IngotStatus status = ingot_rt_bind_symbols(instance, inputs, error);
  if (status == INGOT_OK)
    status = ingot_rt_check_outputs(instance, outputs, error);
  if (status == INGOT_OK)
    status = bindBuffers(instance, inputs, outputs, error);
  return status;
}

IngotStatus ingot_rt_run(IngotInstance *instance, const IngotTensor *inputs,
                         size_t inputCount, IngotTensor *outputs,
                         size_t outputCount, IngotError *error) {
  IngotStatus status =
      checkCall(instance, inputs, inputCount, outputs, outputCount, error);
  if (status == INGOT_OK)
    status = enter(instance, error);
  if (status != INGOT_OK)
    return status;
  status = instance->plan ? bindDynamic(instance, inputs, outputs, error)
                          : bindBuffers(instance, inputs, outputs, error);
  if (status == INGOT_OK)
    status = execute(instance, inputs, outputs, error);
  leave(instance);
  return status;
}

IngotStatus ingot_rt_wait_for_stream(IngotInstance *instance, void *stream,
                                     IngotError *error) {
  IngotStatus status = checkInstance(instance, error);
  if (status == INGOT_OK)
    status = enter(instance, error);
  if (status != INGOT_OK)
    return status;
  status = ingot_rt_follow_stream(instance, stream, error);
  leave(instance);
  return status;
}
