#include "../Machine.h"
#include "../Message.h"
#include "../Tensor.h"
#include "Npy.h"

#include <stdbool.h>

static bool writeFully(int file, const char *from, size_t size) {
  for (size_t done = 0; done < size;) {
    long written = write(file, from + done, size - done);
    if (written < 0 && errno != EINTR)
      return false;
    done += written < 0 ? 0 : written;
  }
  return true;
}

/// Writes version 1.0, with the header padded so that the data is aligned.
static bool writeHeader(int file, const IngotTensor *tensor) {
  const struct IngotTypeInfo *type = ingot_rt_type(tensor->type);
  size_t room = 192 + (size_t)tensor->rank * 22, used = 10;
  char *text = calloc(room, 1);
  if (!text)
    return false;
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
  bool written = writeFully(file, text, total);
  free(text);
  return written;
}

/// Returns 0 or an error number.
static int writeFile(const char *path, const IngotTensor *tensor) {
  int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (file < 0)
    return errno;
  int64_t bytes = ingot_rt_bytes(tensor->type, tensor->shape, tensor->rank);
  int failure = 0;
  if (!writeHeader(file, tensor) || !writeFully(file, tensor->data, bytes))
    failure = errno;
  if (close(file) != 0 && failure == 0)
    failure = errno;
  return failure;
}

static const char *temporaryFor(const char *path, char *buffer, size_t size) {
  snprintf(buffer, size, "%s.tmp%d", path, getpid());
  return buffer;
}

IngotStatus ingot_rt_write_npy(const char *const *paths,
                               const IngotTensor *tensors, size_t count,
                               IngotError *error) {
  // Room for one byte too many, so that the system refuses a path that is cut.
  char buffer[PATH_MAX + 1];
  int failure = 0;
  size_t at = 0;
  for (; at < count && failure == 0; ++at)
    failure =
        writeFile(temporaryFor(paths[at], buffer, sizeof buffer), &tensors[at]);
  if (failure == 0)
    for (at = 0; at < count && failure == 0; ++at)
      if (rename(temporaryFor(paths[at], buffer, sizeof buffer), paths[at]) !=
          0)
        failure = errno;
  if (failure == 0)
    return INGOT_OK;
  for (size_t i = 0; i < count; ++i)
    unlink(temporaryFor(paths[i], buffer, sizeof buffer));
  return REFUSE(error, "cannot write %s: %s", paths[at - 1], strerror(failure));
}
