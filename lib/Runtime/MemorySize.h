// A system that overcommits grants any allocation, and kills some process when
// it is written. These let the runtime refuse first. Both are false if the
// system does not tell.

#ifndef INGOT_RUNTIME_MEMORYSIZE_H
#define INGOT_RUNTIME_MEMORYSIZE_H

#include <stdbool.h>
#include <stddef.h>

/// Whether `bytes` is more than the machine's memory and swap. Memory counts
/// only up to the limit of the control groups.
bool ingot_rt_exceeds_all_memory(size_t bytes);
/// Whether it is more than what is free of those now.
bool ingot_rt_exceeds_free_memory(size_t bytes);

#endif // INGOT_RUNTIME_MEMORYSIZE_H
