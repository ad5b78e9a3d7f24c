// Builds the text of an IngotError, which may be null, without allocating.

#ifndef INGOT_RUNTIME_MESSAGE_H
#define INGOT_RUNTIME_MESSAGE_H

#include "Libc.h"
#include "ingot/Runtime/Interface.h"

/// Starts the message afresh, and returns `status`.
PRINTF_LIKE(3, 4)
IngotStatus ingot_rt_error(IngotError *error, IngotStatus status,
                           const char *format, ...);

#define REFUSE(error, ...)                                                     \
  ingot_rt_error(error, INGOT_INVALID_ARGUMENT, __VA_ARGS__)

PRINTF_LIKE(2, 3)
void ingot_rt_append(IngotError *error, const char *format, ...);

/// Appends text such as `[1, 3, 224, 224]`.
void ingot_rt_append_shape(IngotError *error, const int64_t *shape,
                           int32_t rank);

/// Appends text such as `[batch, 3, 224, 224]`.
void ingot_rt_append_extents(IngotError *error, const IngotTensorInfo *info);

/// Appends text such as `'image': float32 [1, 3, 224, 224]`.
void ingot_rt_append_info(IngotError *error, const IngotTensorInfo *info);

/// Puts `path: ` before the message, and returns `status`.
IngotStatus ingot_rt_blame(IngotError *error, IngotStatus status,
                           const char *path);

#endif // INGOT_RUNTIME_MESSAGE_H
