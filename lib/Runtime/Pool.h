#ifndef INGOT_RUNTIME_POOL_H
#define INGOT_RUNTIME_POOL_H

#include "ingot/Runtime/Interface.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Calls task(arguments, i, scratch + thread * scratchStride) for each i below
/// count.
struct IngotLoop {
  void (*task)(void *, int64_t, char *);
  void *arguments;
  int64_t count;
  char *scratch;
  size_t scratchStride;
};

/// A pool may serve a model that another version of Ingot compiled. So it
/// brings its own code, and this struct and IngotLoop are part of the ABI.
struct IngotPool {
  size_t size;
  int64_t threads;
  /// Comes before each run. In a forked child it starts the threads again.
  void (*prepare)(IngotPool *pool);
  /// The caller is thread 0. A caller that finds the pool in use does its loop
  /// alone. A task must not start another loop.
  void (*run)(IngotPool *pool, const struct IngotLoop *loop);
  void (*retain)(IngotPool *pool);
  void (*release)(IngotPool *pool);
};

/// Starts `threads` - 1 workers that are the new pool's alone. It is `crowded`
/// if there are fewer CPUs than threads.
IngotStatus ingot_rt_start_workers(int32_t threads, bool crowded,
                                   IngotPool **result, IngotError *error);

/// Makes a pool that shares its workers with those like it in this process.
IngotStatus ingot_rt_create_pool(int32_t threads, IngotPool **result,
                                 IngotError *error);
void ingot_rt_release_pool(IngotPool *pool);

/// How many CPUs the affinity mask and the control groups give this process.
int32_t ingot_rt_available_cpus(void);

#ifdef __cplusplus
}
#endif

#endif // INGOT_RUNTIME_POOL_H
