// Where an instance's kernels run. An artifact is linked with one of two
// implementations: CpuDevice.c, or Cuda/. Each defines `struct Device`, and
// those of generated code's calls that docs/architecture.md lists for it.

#ifndef INGOT_RUNTIME_DEVICE_H
#define INGOT_RUNTIME_DEVICE_H

#include "Late.h"
#include "ingot/Runtime/Interface.h"

#include <stdbool.h>

typedef struct Device Device;

#pragma GCC visibility push(hidden)

/// Whether an argument may be in INGOT_DEVICE_MEMORY.
extern const bool ingot_rt_device_has_memory;

/// Sets the instance's `device` and completes its `info`. A static model gets
/// all of its memory here. The device is closed even if this fails.
IngotStatus ingot_rt_open_device(IngotInstance *instance,
                                 const IngotOptions *options,
                                 IngotError *error);
void ingot_rt_close_device(IngotInstance *instance);

/// Calls the entry, and returns when the outputs are written. The arguments
/// have been checked, and are in the instance's `buffers`.
IngotStatus ingot_rt_execute(IngotInstance *instance, const IngotTensor *inputs,
                             const IngotTensor *outputs, IngotError *error);

/// During a run, returns when the kernels so far have ended.
void ingot_rt_await_kernels(IngotInstance *instance);

/// During a run, these make more room, or else fail it.
void ingot_rt_grow_slot(IngotInstance *instance, Slot *slot, size_t bytes,
                        bool keeps);
void ingot_rt_grow_scratch(IngotInstance *instance, size_t bytes);

/// Puts later runs after what the caller's `stream` holds now.
IngotStatus ingot_rt_follow_stream(IngotInstance *instance, void *stream,
                                   IngotError *error);

#pragma GCC visibility pop

#endif // INGOT_RUNTIME_DEVICE_H
