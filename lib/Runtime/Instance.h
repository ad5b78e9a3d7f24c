#ifndef INGOT_RUNTIME_INSTANCE_H
#define INGOT_RUNTIME_INSTANCE_H

#include "Device.h"
#include "Message.h"
#include "Shapes.h"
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
  size_t argument;
} Extent;

struct IngotInstance {
  /// First in every version, to catch an instance given to another model.
  const IngotModelInfo *model;
  IngotInstanceInfo info;
  IngotEntry *entry;
  Device *device;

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

  /// The pool, in the device's memory.
  Slot *slots;
  size_t slotCount;
  /// One of each for each output. Only the data-dependent ones use theirs.
  IngotTensor *results;
  Slot *hostCopies;

  int64_t *kernelCalls, *kernelNanoseconds;
  int64_t traceStart;
  /// Null unless a timeline is attached.
  struct Recorder *recorder;

  uint64_t repeatableDraws;
  /// The entry has asked for a number that differs in each run.
  bool hasDrawn;

  /// The process in which a run is under way, or 0. A forked child can thus
  /// use an instance that was running in its parent.
  atomic_int runningIn;
  atomic_bool failed;
  IngotStatus failureStatus;
  IngotError failure;
};

#pragma GCC visibility push(hidden)

// lib/Link defines these for each model. There is an entry for each target.
extern const IngotModelInfo ingot_rt_model;
extern IngotEntry *const ingot_rt_entries[];
extern const char *const ingot_rt_weights;

IngotStatus ingot_rt_choose_target(size_t *index, IngotError *error);

/// Reports that the host has no memory for an instance.
IngotStatus ingot_rt_out_of_memory(IngotError *error);

/// Fails the run that is under way, unless it has failed already.
void ingot_rt_fail(IngotContext *context, const char *message);
PRINTF_LIKE(3, 4)
void ingot_rt_fail_with(IngotContext *context, IngotStatus status,
                        const char *format, ...);

// lib/Link exports these with the model's name in place of `ingot_rt`.
IngotStatus ingot_rt_output_shapes(IngotInstance *instance,
                                   const IngotTensor *inputs, size_t inputCount,
                                   IngotTensor *outputs, size_t outputCount,
                                   IngotError *error);
IngotStatus ingot_rt_run(IngotInstance *instance, const IngotTensor *inputs,
                         size_t inputCount, IngotTensor *outputs,
                         size_t outputCount, IngotError *error);
IngotStatus ingot_rt_wait_for_stream(IngotInstance *instance, void *stream,
                                     IngotError *error);

#pragma GCC visibility pop

// The arguments of a run are numbered: the inputs, and then the outputs.

static inline size_t argumentCount(void) {
  return ingot_rt_model.input_count + ingot_rt_model.output_count;
}

static inline bool isOutput(size_t argument) {
  return argument >= ingot_rt_model.input_count;
}

static inline const char *roleOf(size_t argument) {
  return isOutput(argument) ? "output" : "input";
}

static inline const IngotTensorInfo *infoOf(size_t argument) {
  return isOutput(argument)
             ? ingot_rt_model.outputs[argument - ingot_rt_model.input_count]
             : ingot_rt_model.inputs[argument];
}

static inline bool isDataDependent(const IngotTensorInfo *info) {
  return info->flags & INGOT_DATA_DEPENDENT;
}

static inline const IngotTensor *argumentAt(size_t argument,
                                            const IngotTensor *inputs,
                                            const IngotTensor *outputs) {
  return isOutput(argument) ? &outputs[argument - ingot_rt_model.input_count]
                            : &inputs[argument];
}

__attribute__((
    visibility("default"))) extern const IngotInterface ingot_interface;

#endif // INGOT_RUNTIME_INSTANCE_H
