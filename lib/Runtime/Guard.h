// The mode that INGOT_GUARD_PAGES turns on. Generated code then works on copies
// of its buffers that lie against inaccessible pages, and a fault fails the
// run.

#ifndef INGOT_RUNTIME_GUARD_H
#define INGOT_RUNTIME_GUARD_H

#include "Late.h"
#include "Pool.h"

typedef struct Guard Guard;

#pragma GCC visibility push(hidden)

/// Leaves `guard` null unless the environment asks for one.
IngotStatus ingot_rt_open_guard(IngotInstance *instance, Guard **guard,
                                IngotError *error);
void ingot_rt_close_guard(Guard *guard);

/// Calls the entry, once for each side that is to be checked.
void ingot_rt_execute_guarded(Guard *guard, const IngotTensor *inputs,
                              const IngotTensor *outputs);

// During a run, these stand in for the device's.
void ingot_rt_grow_guarded_slot(Guard *guard, Slot *slot, size_t bytes,
                                bool keeps);
void ingot_rt_grow_guarded_scratch(Guard *guard, size_t bytes);

/// Returns a loop that runs `loop`'s tasks with guarded scratch.
struct IngotLoop ingot_rt_guard_loop(Guard *guard,
                                     const struct IngotLoop *loop);
/// Follows such a loop. After a fault it leaves the entry, and does not return.
void ingot_rt_end_guarded_loop(Guard *guard);

#pragma GCC visibility pop

#endif // INGOT_RUNTIME_GUARD_H
