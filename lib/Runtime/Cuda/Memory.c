// Where a run's tensors lie on the GPU. Kernels use an argument in place if it
// is there already and is aligned for them. Any other is staged: it has a copy
// after the arena.

#include "Gpu.h"

#include "../Machine.h"
#include "../Tensor.h"

/// What kernels assume of every argument's address.
enum { kKernelAlignment = 16 };

static size_t bytesOf(const IngotTensor *tensor) {
  return ingot_rt_bytes(tensor->type, tensor->shape, tensor->rank);
}

static CUdeviceptr addressOf(const void *pointer) { return (uintptr_t)pointer; }

static bool isOnGpu(const IngotTensor *tensor) {
  return tensor->memory == INGOT_DEVICE_MEMORY && bytesOf(tensor) > 0;
}

static bool isStaged(const IngotTensor *tensor) {
  return !isOnGpu(tensor) || addressOf(tensor->data) % kKernelAlignment != 0;
}

/// Where the next part starts. Sizes that no GPU has do not wrap around.
static size_t after(size_t offset, size_t bytes) {
  if (offset >= kTooManyBytes || bytes >= kTooManyBytes)
    return kTooManyBytes;
  return offset + roundUp(bytes, kPartAlignment);
}

size_t ingot_rt_allocate_with_headroom(Outcome *outcome, CUdeviceptr *address,
                                       size_t bytes, size_t present) {
  size_t roomy = withHeadroom(bytes, present);
  if (roomy > bytes && isOk(outcome)) {
    if (CALL(outcome, cuMemAlloc_v2, address, roomy))
      return roomy;
    *address = 0;
    if (outcome->result == CUDA_ERROR_OUT_OF_MEMORY)
      *outcome = (Outcome){.error = outcome->error};
  }
  return ingot_rt_allocate_on_device(outcome, address, bytes, "tensors") ? bytes
                                                                         : 0;
}

/// Loses the contents if there was too little. The old memory goes first, since
/// the GPU may not hold both.
static void reserve(Device *device, size_t bytes) {
  Outcome *outcome = &device->outcome;
  size_t present = device->memoryBytes;
  if (bytes <= present || !isOk(outcome))
    return;
  if (device->memory && !CALL(outcome, cuMemFree_v2, device->memory))
    return;
  device->memory = 0;
  device->memoryBytes =
      ingot_rt_allocate_with_headroom(outcome, &device->memory, bytes, present);
}

void ingot_rt_reserve_for_all_runs(IngotInstance *instance) {
  size_t end = after(kArenaOffset, instance->info.target->arena_bytes);
  for (size_t i = 0; i < argumentCount(); ++i) {
    const IngotTensorInfo *info = infoOf(i);
    if (!isDataDependent(info))
      end = after(end, ingot_rt_bytes(info->type, info->shape, info->rank));
  }
  reserve(instance->device, end);
}

/// Whether the driver's answer was that it knows no such address.
static bool isUnknownAddress(const Outcome *outcome) {
  return outcome->result == CUDA_ERROR_INVALID_VALUE ||
         outcome->result == CUDA_ERROR_NOT_FOUND;
}

/// An allocator that maps memory itself may lay a tensor over several ranges.
static void checkSize(Outcome *outcome, size_t argument,
                      const IngotTensor *tensor) {
  CUdeviceptr begin = addressOf(tensor->data), base = 0;
  size_t bytes = bytesOf(tensor), found = 0, size = 0;
  while (found < bytes &&
         CALL(outcome, cuMemGetAddressRange_v2, &base, &size, begin + found))
    found = base + size - begin;
  if (isUnknownAddress(outcome))
    FAIL(outcome, INGOT_INVALID_ARGUMENT,
         "%s '%s' needs %zu bytes, but its allocation on the GPU ends after "
         "%zu",
         roleOf(argument), infoOf(argument)->name, bytes, found);
}

/// A kernel that follows a bad address breaks the whole process's context.
static void checkPointer(Device *device, size_t argument,
                         const IngotTensor *tensor) {
  Outcome *outcome = &device->outcome;
  unsigned type = 0;
  int ordinal = 0;
  bool isKnown =
      CALL(outcome, cuPointerGetAttribute, &type,
           CU_POINTER_ATTRIBUTE_MEMORY_TYPE, addressOf(tensor->data));
  if (isKnown ? type != CU_MEMORYTYPE_DEVICE : isUnknownAddress(outcome))
    FAIL(outcome, INGOT_INVALID_ARGUMENT,
         "%s '%s' is said to be in device memory, but %p is not on a GPU",
         roleOf(argument), infoOf(argument)->name, tensor->data);
  if (!CALL(outcome, cuPointerGetAttribute, &ordinal,
            CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, addressOf(tensor->data)))
    return;
  if (ordinal == device->resident->ordinal)
    checkSize(outcome, argument, tensor);
  else
    FAIL(outcome, INGOT_INVALID_ARGUMENT,
         "%s '%s' is on device %d, but the instance runs on device %d",
         roleOf(argument), infoOf(argument)->name, ordinal,
         device->resident->ordinal);
}

bool ingot_rt_place_arguments(IngotInstance *instance,
                              const IngotTensor *inputs,
                              const IngotTensor *outputs) {
  Device *device = instance->device;
  size_t arenaEnd =
      after(kArenaOffset, instance->plan ? instance->sizes[kArenaSize]
                                         : instance->info.target->arena_bytes);
  size_t end = arenaEnd;
  bool isAnyOnGpu = false;
  for (size_t i = 0; isOk(&device->outcome) && i < argumentCount(); ++i) {
    const IngotTensor *tensor = argumentAt(i, inputs, outputs);
    if (isDataDependent(infoOf(i)))
      continue;
    if (isOnGpu(tensor)) {
      isAnyOnGpu = true;
      checkPointer(device, i, tensor);
    }
    if (isStaged(tensor))
      end = after(end, bytesOf(tensor));
  }
  reserve(device, end);

  for (size_t i = 0, offset = arenaEnd; i < argumentCount(); ++i) {
    const IngotTensor *tensor = argumentAt(i, inputs, outputs);
    if (isDataDependent(infoOf(i)) || !isStaged(tensor))
      continue;
    instance->buffers[i] = pointerTo(device->memory + offset);
    offset = after(offset, bytesOf(tensor));
  }
  return isAnyOnGpu;
}

void ingot_rt_copy_inputs(IngotInstance *instance, const IngotTensor *inputs) {
  Device *device = instance->device;
  for (size_t i = 0; i < ingot_rt_model.input_count; ++i) {
    const IngotTensor *input = &inputs[i];
    CUdeviceptr copy = addressOf(instance->buffers[i]);
    size_t bytes = bytesOf(input);
    if (bytes == 0 || !isStaged(input))
      continue;
    if (isOnGpu(input))
      CALL(&device->outcome, cuMemcpyDtoDAsync_v2, copy, addressOf(input->data),
           bytes, device->stream);
    else
      CALL(&device->outcome, cuMemcpyHtoDAsync_v2, copy, input->data, bytes,
           device->stream);
  }
}

void ingot_rt_copy_outputs(IngotInstance *instance,
                           const IngotTensor *outputs) {
  Device *device = instance->device;
  void **buffers = instance->buffers + ingot_rt_model.input_count;
  for (size_t i = 0; i < ingot_rt_model.output_count; ++i) {
    if (isDataDependent(ingot_rt_model.outputs[i]))
      continue;
    const IngotTensor *output = &outputs[i];
    CUdeviceptr copy = addressOf(buffers[i]);
    size_t bytes = bytesOf(output);
    if (bytes == 0 || !isStaged(output))
      continue;
    if (isOnGpu(output))
      CALL(&device->outcome, cuMemcpyDtoDAsync_v2, addressOf(output->data),
           copy, bytes, device->stream);
    else
      CALL(&device->outcome, cuMemcpyDtoHAsync_v2, output->data, copy, bytes,
           device->stream);
  }
}
