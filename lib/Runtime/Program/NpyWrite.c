#include "../Machine.h"
#include "../Message.h"
#include "../Tensor.h"
#include "Npy.h"
#include "Pending.h"

/// More than this many are not kept open together, as descriptors are few.
enum { kMostOpen = 64 };

/// Writes version 1.0, with the header padded so that the data is aligned.
static int writeHeader(IngotPending *file, const IngotTensor *tensor) {
  const struct IngotTypeInfo *type = ingot_rt_type(tensor->type);
  size_t room = 192 + (size_t)tensor->rank * 22, used = 10;
  char *text = calloc(room, 1);
  if (!text)
    return ENOMEM;
  used += snprintf(text + used, room - used,
                   "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                   type->bytes == 1 ? '|' : '<', type->kind, type->bytes);
  for (int32_t i = 0; i < tensor->rank; ++i)
    used += snprintf(text + used, room - used, "%s%ld", i ? ", " : "",
                     tensor->shape[i]);
  used += snprintf(text + used, room - used, "%s), }",
                   tensor->rank == 1 ? "," : "");
  size_t total = roundUp(used + 1, 64);
  memset(text + used, ' ', total - used);
  text[total - 1] = '\n';
  uint16_t length = (uint16_t)(total - 10);
  memcpy(text, "\x93NUMPY\1", 8);
  memcpy(text + 8, &length, sizeof length);
  int failure = ingot_rt_pending_write(file, text, total);
  free(text);
  return failure;
}

static int writeFile(IngotPending *file, const char *path,
                     const IngotTensor *tensor) {
  int64_t bytes = ingot_rt_bytes(tensor->type, tensor->shape, tensor->rank);
  int failure = ingot_rt_pending_open(file, path, 0666);
  if (!failure)
    failure = writeHeader(file, tensor);
  return failure ? failure : ingot_rt_pending_write(file, tensor->data, bytes);
}

IngotStatus ingot_rt_write_npy(const char *const *paths,
                               const IngotTensor *tensors, size_t count,
                               IngotError *error) {
  IngotPending *files = calloc(count + 1, sizeof *files);
  if (!files)
    return ingot_rt_error(error, INGOT_OUT_OF_RESOURCES, "out of memory");
  int failure = 0;
  size_t at = 0;
  for (size_t i = 0; i < count && !failure; ++i) {
    at = i;
    failure = writeFile(&files[i], paths[i], &tensors[i]);
    if (!failure && i >= kMostOpen)
      failure = ingot_rt_pending_close(&files[i]);
  }
  if (!failure)
    failure = ingot_rt_pending_commit(files, count, &at);
  for (size_t i = 0; i < count; ++i)
    ingot_rt_pending_discard(&files[i]);
  free(files);
  return failure ? REFUSE(error, "cannot write %s: %s", paths[at],
                          ingot_rt_pending_reason(failure))
                 : INGOT_OK;
}
