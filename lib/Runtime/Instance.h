#ifndef INGOT_RUNTIME_INSTANCE_H
#define INGOT_RUNTIME_INSTANCE_H

#include "Pool.h"
#include "Shapes.h"
#include "Workspace.h"
#include "ingot/Runtime/Interface.h"

#include <stdatomic.h>
#include <stdbool.h>

/// What generated code hands back to the runtime is the instance itself.
typedef IngotInstance IngotContext;
typedef void IngotEntry(IngotContext *context, void *const *buffers,
                        char *arena, const char *weights);

/// The bytes that one argument of a run covers.
typedef struct Extent {
  uintptr_t begin, end;
  /// Counting the inputs and then the outputs.
  size_t argument;
} Extent;

struct IngotInstance {
  /// First in every version, to catch an instance given to another model.
  const IngotModelInfo *model;
  IngotInstanceInfo info;
  IngotEntry *entry;
  IngotPool *pool;
  Workspace workspace;

  /// Null in a static model.
  IngotPlan *plan;
  /// The latest values, and what the plan made of them if `isPlanned`.
  int64_t *symbols, *sizes;
  bool isPlanned;
  /// The extents that output_shapes last gave out, which a run leaves alone.
  int64_t *answers;

  /// Room for one run's arguments.
  void **buffers;
  Extent *extents;

  int64_t *kernelCalls, *kernelNanoseconds;
  int64_t profileStart, traceStart;

  /// The process in which a run is under way, or 0. A forked child can thus
  /// use an instance that was running in its parent.
  atomic_int runningIn;
  atomic_bool failed;
  IngotError failure;
};

#pragma GCC visibility push(hidden)

// lib/Link defines these for each model. There is an entry for each target.
extern const IngotModelInfo ingot_rt_model;
extern IngotEntry *const ingot_rt_entries[];
extern const char ingot_rt_weights[];

IngotStatus ingot_rt_choose_target(size_t *index, IngotError *error);

// lib/Link exports these as NAME_output_shapes and NAME_run.
IngotStatus ingot_rt_output_shapes(IngotInstance *instance,
                                   const IngotTensor *inputs, size_t inputCount,
                                   IngotTensor *outputs, size_t outputCount,
                                   IngotError *error);
IngotStatus ingot_rt_run(IngotInstance *instance, const IngotTensor *inputs,
                         size_t inputCount, IngotTensor *outputs,
                         size_t outputCount, IngotError *error);

#pragma GCC visibility pop

__attribute__((
    visibility("default"))) extern const IngotInterface ingot_interface;

#endif // INGOT_RUNTIME_INSTANCE_H
