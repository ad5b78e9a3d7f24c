#include "Guard.h"

#include "Instance.h"
#include "Machine.h"
#include "Region.h"
#include "Tensor.h"
#include "Trap.h"

/// What generated code may assume of all but the arguments.
enum { kAlignment = 64 };

/// What a task gets from the pool in place of its scratch.
typedef struct Lane {
  Guard *guard;
  Landing *landing;
  char *scratch;
} Lane;

struct Guard {
  IngotInstance *instance;
  bool checksStart, checksEnd;
  /// They last until the next call of the entry, since some become outputs.
  Regions regions;
  /// It has a landing for each thread, and then the entry's.
  Trap trap;
  void **buffers;
  char *arena, *weights;
  size_t scratchBytes;
  Lane lanes[];
};

IngotStatus ingot_rt_open_guard(IngotInstance *instance, Guard **result,
                                IngotError *error) {
  const char *value = getenv("INGOT_GUARD_PAGES");
  if (!value || !*value || strcmp(value, "0") == 0)
    return INGOT_OK;
  bool start = strcmp(value, "start") == 0, end = strcmp(value, "end") == 0;
  if (!start && !end && strcmp(value, "1") != 0)
    return REFUSE(
        error, "INGOT_GUARD_PAGES must be 0, 1, 'start' or 'end', but is '%s'",
        value);
  size_t threads = instance->info.threads;
  Guard *guard = calloc(1, sizeof *guard + threads * sizeof(Lane) +
                               (threads + 1) * sizeof(Landing) +
                               argumentCount() * sizeof(void *));
  if (!guard)
    return ingot_rt_out_of_memory(error);
  guard->instance = instance;
  guard->checksStart = !end;
  guard->checksEnd = !start;
  Landing *landings = guard->trap.landings = (Landing *)&guard->lanes[threads];
  guard->trap.landingCount = threads + 1;
  guard->buffers = (void **)&landings[threads + 1];
  for (size_t i = 0; i < threads; ++i)
    guard->lanes[i] = (Lane){guard, &landings[i], NULL};
  *result = guard;
  return INGOT_OK;
}

static void dropMemory(Guard *guard) {
  ingot_rt_clear_regions(&guard->regions);
  for (size_t i = 0; i < guard->instance->slotCount; ++i)
    guard->instance->slots[i] = (Slot){NULL, 0};
  for (int64_t i = 0; i < guard->instance->info.threads; ++i)
    guard->lanes[i].scratch = NULL;
}

void ingot_rt_close_guard(Guard *guard) {
  if (guard)
    dropMemory(guard);
  free(guard);
}

/// Returns null if it has failed the run.
static char *allocate(Guard *guard, size_t bytes, const char *kind,
                      const char *name) {
  char *data = ingot_rt_add_region(&guard->regions, bytes, kind, name);
  if (!data)
    ingot_rt_fail_with(
        guard->instance, INGOT_OUT_OF_RESOURCES,
        "cannot allocate %zu bytes between guard pages for model "
        "'%s'",
        bytes, ingot_rt_model.name);
  return data;
}

static char *allocateAligned(Guard *guard, size_t bytes, const char *kind) {
  return allocate(guard, roundUp(bytes, kAlignment), kind, NULL);
}

/// `copy` is the latest region, or null.
static void fillAndSeal(Guard *guard, char *copy, const void *data,
                        size_t bytes) {
  if (!copy || bytes == 0)
    return;
  memcpy(copy, data, bytes);
  ingot_rt_seal_region(&guard->regions);
}

static void replaceScratch(Guard *guard, size_t bytes) {
  for (int64_t i = 0; i < guard->instance->info.threads; ++i) {
    char *scratch = allocateAligned(guard, bytes, "a thread's scratch");
    if (!scratch)
      return;
    ingot_rt_remove_region(&guard->regions, guard->lanes[i].scratch);
    guard->lanes[i].scratch = scratch;
  }
  guard->scratchBytes = bytes;
}

void ingot_rt_grow_guarded_scratch(Guard *guard, size_t bytes) {
  if (bytes > guard->scratchBytes)
    replaceScratch(guard, bytes);
}

void ingot_rt_grow_guarded_slot(Guard *guard, Slot *slot, size_t bytes,
                                bool keeps) {
  char *data = allocateAligned(guard, bytes, "a slot of the pool");
  if (!data)
    return;
  if (keeps && slot->data)
    memcpy(data, slot->data, slot->bytes);
  ingot_rt_remove_region(&guard->regions, slot->data);
  *slot = (Slot){data, roundUp(bytes, kAlignment)};
}

static void runTask(void *arguments, int64_t index, char *scratch) {
  const struct IngotLoop *loop = arguments;
  const Lane *lane = (Lane *)scratch;
  if (!lane->guard->trap.hasSprung)
    ingot_rt_call_trapped(lane->landing, loop->task, loop->arguments, index,
                          lane->scratch);
}

struct IngotLoop ingot_rt_guard_loop(Guard *guard,
                                     const struct IngotLoop *loop) {
  return (struct IngotLoop){runTask, (void *)loop, loop->count,
                            (char *)guard->lanes, sizeof(Lane)};
}

static Landing *entrysLanding(Guard *guard) {
  return &guard->trap.landings[guard->trap.landingCount - 1];
}

void ingot_rt_end_guarded_loop(Guard *guard) {
  if (guard->trap.hasSprung)
    ingot_rt_abandon_call(entrysLanding(guard));
}

static size_t bytesOf(const IngotTensor *tensor) {
  return ingot_rt_bytes(tensor->type, tensor->shape, tensor->rank);
}

static void placeBuffers(Guard *guard, const IngotTensor *inputs,
                         const IngotTensor *outputs) {
  for (size_t i = 0; i < argumentCount(); ++i) {
    if (isDataDependent(infoOf(i)))
      continue;
    const IngotTensor *tensor = argumentAt(i, inputs, outputs);
    guard->buffers[i] =
        allocate(guard, bytesOf(tensor), roleOf(i), infoOf(i)->name);
    if (!isOutput(i))
      fillAndSeal(guard, guard->buffers[i], tensor->data, bytesOf(tensor));
  }
  size_t weights = ingot_rt_model.weight_bytes;
  guard->weights = allocateAligned(guard, weights, "the weights");
  fillAndSeal(guard, guard->weights, ingot_rt_weights, weights);

  const IngotInstance *instance = guard->instance;
  const IngotTargetInfo *target = instance->info.target;
  guard->arena = allocateAligned(
      guard, instance->plan ? instance->sizes[kArenaSize] : target->arena_bytes,
      "the arena");
  replaceScratch(guard, instance->plan ? instance->sizes[kScratchSize]
                                       : target->scratch_bytes);
}

static void callEntry(void *argument, int64_t index, char *scratch) {
  Guard *guard = argument;
  guard->instance->entry(guard->instance, guard->buffers, guard->arena,
                         guard->weights);
}

/// It replaces any other failure, which would hide it.
static void reportFault(Guard *guard) {
  IngotInstance *instance = guard->instance;
  IngotError *failure = &instance->failure;
  instance->failed = true;
  instance->failureStatus = ingot_rt_error(
      failure, INGOT_RUN_FAILED, "guard pages: a kernel of model '%s' ",
      ingot_rt_model.name);
  ingot_rt_append_fault(failure, &guard->regions, guard->trap.address);
  ingot_rt_append(failure,
                  ". This is a bug in Ingot or in a plugin; compile "
                  "with --include-key trace to see which kernel began last");
}

static void executeOnce(Guard *guard, bool atEnd, const IngotTensor *inputs,
                        const IngotTensor *outputs) {
  dropMemory(guard);
  guard->regions.atEnd = atEnd;
  placeBuffers(guard, inputs, outputs);
  if (guard->instance->failed)
    return;
  ingot_rt_set_trap(&guard->trap);
  ingot_rt_call_trapped(entrysLanding(guard), callEntry, guard, 0, NULL);
  ingot_rt_remove_trap();
  if (guard->trap.hasSprung)
    reportFault(guard);
}

void ingot_rt_execute_guarded(Guard *guard, const IngotTensor *inputs,
                              const IngotTensor *outputs) {
  IngotInstance *instance = guard->instance;
  uint64_t draws = instance->repeatableDraws;
  if (guard->checksStart)
    executeOnce(guard, false, inputs, outputs);
  if (guard->checksEnd && !instance->failed) {
    instance->repeatableDraws = draws;
    executeOnce(guard, true, inputs, outputs);
  }
  void **results = guard->buffers + ingot_rt_model.input_count;
  for (size_t i = 0; !instance->failed && i < ingot_rt_model.output_count; ++i)
    if (!isDataDependent(ingot_rt_model.outputs[i]) && bytesOf(&outputs[i]) > 0)
      memcpy(outputs[i].data, results[i], bytesOf(&outputs[i]));
}
