// What a model needs whose extents depend on data: the pool of buffers that
// grow during a run, and the outputs that the instance owns.

#ifndef INGOT_RUNTIME_LATE_H
#define INGOT_RUNTIME_LATE_H

#include "ingot/Runtime/Interface.h"

#include <stdbool.h>

/// Memory that only grows. It starts as zeros.
typedef struct Slot {
  void *data;
  size_t bytes;
} Slot;

#pragma GCC visibility push(hidden)

/// Makes a slot in the host's memory larger, or else fails the run.
void ingot_rt_grow_on_host(IngotInstance *instance, Slot *slot, size_t bytes,
                           bool keeps);

/// Refuses an argument that lies in memory which the run may overwrite or free.
IngotStatus ingot_rt_check_not_pooled(const IngotInstance *instance,
                                      size_t argument, const void *data,
                                      IngotError *error);

/// Fills in the data-dependent `outputs`, which a failed run leaves empty.
void ingot_rt_hand_over(const IngotInstance *instance, IngotTensor *outputs,
                        bool hasSucceeded);

/// Comes after the device has freed its slots.
void ingot_rt_free_late(IngotInstance *instance);

#pragma GCC visibility pop

#endif // INGOT_RUNTIME_LATE_H
