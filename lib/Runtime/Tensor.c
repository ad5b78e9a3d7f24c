#include "Tensor.h"

#include "Machine.h"
#include "MemorySize.h"
#include "Message.h"

#include <stdbool.h>

static const struct IngotTypeInfo kTypes[] = {
    {INGOT_FLOAT32, "float32", 'f', 4},
    {INGOT_INT64, "int64", 'i', 8},
    {INGOT_INT32, "int32", 'i', 4},
    {INGOT_INT16, "int16", 'i', 2},
    {INGOT_INT8, "int8", 'i', 1},
    {INGOT_UINT64, "uint64", 'u', 8},
    {INGOT_UINT32, "uint32", 'u', 4},
    {INGOT_UINT16, "uint16", 'u', 2},
    {INGOT_UINT8, "uint8", 'u', 1},
    {INGOT_BOOL, "bool", 'b', 1},
    {INGOT_FLOAT64, "float64", 'f', 8},
    {INGOT_FLOAT16, "float16", 'f', 2},
    // NumPy saves ml_dtypes' bfloat16 as two opaque bytes.
    {INGOT_BFLOAT16, "bfloat16", 'V', 2},
    {0, NULL, 0, 0}};

const struct IngotTypeInfo *ingot_rt_type(IngotType type) {
  for (const struct IngotTypeInfo *info = kTypes; info->name; ++info)
    if (info->type == type)
      return info;
  return NULL;
}

const struct IngotTypeInfo *ingot_rt_type_named(const char *name) {
  for (const struct IngotTypeInfo *info = kTypes; info->name; ++info)
    if (strcmp(info->name, name) == 0)
      return info;
  return NULL;
}

const struct IngotTypeInfo *ingot_rt_type_of_kind(char kind, size_t bytes) {
  for (const struct IngotTypeInfo *info = kTypes; info->name; ++info)
    if (info->kind == kind && info->bytes == bytes)
      return info;
  return NULL;
}

int64_t ingot_rt_bytes(IngotType type, const int64_t *shape, int32_t rank) {
  int64_t bytes = (int64_t)ingot_rt_type(type)->bytes;
  bool impossible = false;
  for (int32_t i = 0; i < rank; ++i) {
    if (shape[i] == 0)
      return 0;
    if (shape[i] < 0 || __builtin_mul_overflow(bytes, shape[i], &bytes))
      impossible = true;
  }
  return impossible ? -1 : bytes;
}

const int64_t *ingot_rt_typical_shape(const IngotTensorInfo *info) {
  for (int32_t i = 0; i < info->rank; ++i)
    if (info->shape[i] == INGOT_DYNAMIC)
      return info->shape + info->rank;
  return info->shape;
}

IngotStatus ingot_rt_allocate(IngotType type, const int64_t *shape,
                              int32_t rank, IngotTensor *tensor,
                              IngotError *error) {
  int64_t bytes = ingot_rt_bytes(type, shape, rank);
  size_t shapeAt = roundUp((size_t)bytes, 64);
  size_t total = shapeAt + roundUp(rank * sizeof *shape + 1, 64);
  char *data = bytes < 0 || ingot_rt_exceeds_free_memory(total)
                   ? NULL
                   : aligned_alloc(64, total);
  if (!data) {
    ingot_rt_error(error, INGOT_OUT_OF_RESOURCES,
                   "out of memory for a tensor of shape ");
    ingot_rt_append_shape(error, shape, rank);
    return INGOT_OUT_OF_RESOURCES;
  }
  memset(data, 0, shapeAt);
  int64_t *ownShape = (int64_t *)(data + shapeAt);
  for (int32_t i = 0; i < rank; ++i)
    ownShape[i] = shape[i];
  *tensor = (IngotTensor){.data = data,
                          .bytes = (size_t)bytes,
                          .shape = ownShape,
                          .rank = rank,
                          .type = type};
  return INGOT_OK;
}

static bool admits(int64_t want, int64_t got) {
  return want == got || want == INGOT_DYNAMIC;
}

static bool admitsAll(const int64_t *want, const int64_t *got, int32_t count) {
  for (int32_t i = 0; i < count; ++i)
    if (!admits(want[i], got[i]))
      return false;
  return true;
}

static const char *shapeHint(const IngotTensorInfo *info,
                             const IngotTensor *tensor) {
  const int64_t *want = info->shape, *got = tensor->shape;
  int32_t rank = info->rank;
  if (tensor->rank == rank - 1 && admits(want[0], 1) &&
      admitsAll(want + 1, got, rank - 1))
    return "; add the batch axis with x[None]";
  if (tensor->rank == 3 && rank == 4 &&
      admitsAll(want, (int64_t[]){1, got[2], got[0], got[1]}, rank))
    return "; this looks like one HWC image, so use x.transpose(2, 0, 1)[None]";
  if (tensor->rank == rank + 1 && got[0] == 1 && admitsAll(want, got + 1, rank))
    return "; drop the first axis with x[0]";
  if (tensor->rank != rank)
    return "";
  if (rank == 4 &&
      admitsAll(want, (int64_t[]){got[0], got[3], got[1], got[2]}, rank))
    return "; this looks like NHWC data, so use x.transpose(0, 3, 1, 2) or "
           "compile with --io-layout nhwc";
  if (rank == 4 &&
      admitsAll(want, (int64_t[]){got[0], got[2], got[3], got[1]}, rank))
    return "; this looks like NCHW data, so use x.transpose(0, 2, 3, 1)";
  if (rank > 1 && admitsAll(want + 1, got + 1, rank - 1))
    return "; for another batch size, compile with --dim or --shape";
  return "; shapes are set when compiling, with --dim or --shape";
}

__attribute__((cold, noinline)) static IngotStatus
refuseForm(const char *role, const IngotTensorInfo *info,
           const IngotTensor *tensor, IngotError *error) {
  bool isInput = strcmp(role, "input") == 0;
  if (tensor->type != info->type) {
    const char *want = ingot_rt_type(info->type)->name;
    const struct IngotTypeInfo *got = ingot_rt_type(tensor->type);
    REFUSE(error, "%s '%s' must be %s, but is %s", role, info->name, want,
           got ? got->name : "of no known type");
    if (isInput && got)
      ingot_rt_append(error, "; convert it with x.astype('%s')%s", want,
                      got->type == INGOT_UINT8
                          ? ", and scale an image as the model was trained"
                          : "");
    return INGOT_INVALID_ARGUMENT;
  }
  if (tensor->rank < 0 || (tensor->rank > 0 && !tensor->shape))
    return REFUSE(error, "%s '%s' has rank %d and no shape", role, info->name,
                  tensor->rank);
  REFUSE(error, "%s '%s' must have shape ", role, info->name);
  ingot_rt_append_extents(error, info);
  ingot_rt_append(error, ", but has ");
  ingot_rt_append_shape(error, tensor->shape, tensor->rank);
  if (isInput)
    ingot_rt_append(error, "%s", shapeHint(info, tensor));
  return INGOT_INVALID_ARGUMENT;
}

IngotStatus ingot_rt_check_form(const char *role, const IngotTensorInfo *info,
                                const IngotTensor *tensor, IngotError *error) {
  if (tensor->type == info->type && tensor->rank == info->rank &&
      (tensor->shape || tensor->rank == 0) &&
      admitsAll(info->shape, tensor->shape, info->rank))
    return INGOT_OK;
  return refuseForm(role, info, tensor, error);
}

IngotStatus ingot_rt_check_data(const char *role, const IngotTensorInfo *info,
                                const IngotTensor *tensor, size_t bytes,
                                IngotError *error) {
  if (tensor->flags != 0)
    return REFUSE(error, "%s '%s' must have flags 0, but has %u", role,
                  info->name, tensor->flags);
  if (bytes == 0)
    return INGOT_OK;
  if (bytes == SIZE_MAX)
    return REFUSE(error, "%s '%s' has a shape that no memory could hold", role,
                  info->name);
  if (!tensor->data)
    return REFUSE(error, "%s '%s' needs %zu bytes, but its data is null", role,
                  info->name, bytes);
  if (tensor->bytes < bytes)
    return REFUSE(error, "%s '%s' needs %zu bytes, but has %zu", role,
                  info->name, bytes, tensor->bytes);
  size_t alignment = ingot_rt_type(tensor->type)->bytes;
  if ((uintptr_t)tensor->data & (alignment - 1))
    return REFUSE(error, "%s '%s' must be aligned to %zu bytes, but is at %p",
                  role, info->name, alignment, tensor->data);
  return INGOT_OK;
}
