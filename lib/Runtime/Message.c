#include "Message.h"

#include "Printable.h"
#include "Tensor.h"

PRINTF_LIKE(2, 0)
static void appendList(IngotError *error, const char *format,
                       va_list arguments) {
  if (!error)
    return;
  size_t used = strlen(error->message);
  size_t left = sizeof error->message - used;
  if ((size_t)vsnprintf(error->message + used, left, format, arguments) >= left)
    memcpy(error->message + sizeof error->message - 4, "...", 4);
  // Callers print it, and it may hold a name from the model.
  makePrintable(error->message + used, true);
}

IngotStatus ingot_rt_error(IngotError *error, IngotStatus status,
                           const char *format, ...) {
  if (error)
    error->message[0] = 0;
  va_list arguments;
  va_start(arguments, format);
  appendList(error, format, arguments);
  va_end(arguments);
  return status;
}

void ingot_rt_append(IngotError *error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  appendList(error, format, arguments);
  va_end(arguments);
}

void ingot_rt_append_shape(IngotError *error, const int64_t *shape,
                           int32_t rank) {
  ingot_rt_append(error, "[");
  for (int32_t i = 0; i < rank; ++i)
    ingot_rt_append(error, "%s%ld", i ? ", " : "", shape[i]);
  ingot_rt_append(error, "]");
}

void ingot_rt_append_extents(IngotError *error, const IngotTensorInfo *info) {
  ingot_rt_append(error, "[");
  for (int32_t i = 0; i < info->rank; ++i)
    if (info->shape[i] == INGOT_DYNAMIC)
      ingot_rt_append(error, "%s%s", i ? ", " : "", info->dimension_names[i]);
    else
      ingot_rt_append(error, "%s%ld", i ? ", " : "", info->shape[i]);
  ingot_rt_append(error, "]");
}

void ingot_rt_append_info(IngotError *error, const IngotTensorInfo *info) {
  ingot_rt_append(error, "'%s': %s ", info->name,
                  ingot_rt_type(info->type)->name);
  ingot_rt_append_extents(error, info);
}

IngotStatus ingot_rt_blame(IngotError *error, IngotStatus status,
                           const char *path) {
  if (!error)
    return status;
  IngotError cause = *error;
  return ingot_rt_error(error, status, "%s: %s", path, cause.message);
}
