// The device of a CPU model: a pool of threads, and a mapped workspace.

#include "Guard.h"
#include "Instance.h"
#include "Machine.h"
#include "Message.h"
#include "Pool.h"
#include "Timeline.h"
#include "Workspace.h"

struct Device {
  IngotPool *pool;
  Workspace workspace;
  /// Only a scratch, for the kernels whose own depends on data.
  Workspace late;
  /// If there is one, it provides all memory.
  Guard *guard;
  int64_t profileStart;
};

const bool ingot_rt_device_has_memory = false;

static IngotStatus checkOptions(const IngotOptions *options,
                                IngotError *error) {
  if (options->device != 0)
    return REFUSE(error, "a CPU model has only device 0, but device is %d",
                  options->device);
  if (options->pool && options->threads != 0 &&
      options->threads != options->pool->threads)
    return REFUSE(error,
                  "threads is %d, but the pool has %ld; with a pool, leave "
                  "threads 0",
                  options->threads, options->pool->threads);
  return INGOT_OK;
}

static IngotStatus prepareMemory(IngotInstance *instance, IngotError *error) {
  // This is a hint, which a system without huge pages refuses.
  if (ingot_rt_model.weight_bytes >= kHugePage)
    madvise((void *)ingot_rt_weights, ingot_rt_model.weight_bytes,
            MADV_HUGEPAGE);
  if (instance->plan)
    return INGOT_OK;
  const IngotTargetInfo *target = instance->info.target;
  return ingot_rt_reserve(&instance->device->workspace, target->arena_bytes,
                          target->scratch_bytes, instance->info.threads, error);
}

IngotStatus ingot_rt_open_device(IngotInstance *instance,
                                 const IngotOptions *options,
                                 IngotError *error) {
  IngotStatus status = checkOptions(options, error);
  if (status != INGOT_OK)
    return status;
  Device *device = instance->device = calloc(1, sizeof *device);
  if (!device)
    return ingot_rt_out_of_memory(error);
  device->pool = options->pool;
  if (options->pool)
    options->pool->retain(options->pool);
  else
    status = ingot_rt_create_pool(options->threads, &device->pool, error);
  if (status != INGOT_OK)
    return status;
  instance->info.threads = device->pool->threads;
  instance->info.device_name = "";
  status = ingot_rt_open_guard(instance, &device->guard, error);
  if (status != INGOT_OK || device->guard)
    return status;
  return prepareMemory(instance, error);
}

void ingot_rt_close_device(IngotInstance *instance) {
  Device *device = instance->device;
  if (!device)
    return;
  ingot_rt_release_pool(device->pool);
  ingot_rt_close_guard(device->guard);
  ingot_rt_free_workspace(&device->workspace);
  ingot_rt_free_workspace(&device->late);
  for (size_t i = 0; i < instance->slotCount; ++i)
    free(instance->slots[i].data);
  free(device);
}

/// Larger weights may hold tables that a run only samples, or not fit in
/// memory.
enum { kMostBytesToPreload = 1 << 30, kPreloadStep = 4 * kHugePage };

static void preloadStep(void *unused, int64_t step, char *scratch) {
  int64_t begin = step * kPreloadStep;
  int64_t rest = ingot_rt_model.weight_bytes - begin;
  // Linux before 5.14 refuses, and the kernels then fault the pages in.
  madvise((void *)(ingot_rt_weights + begin),
          rest < kPreloadStep ? rest : kPreloadStep, MADV_POPULATE_READ);
}

/// Maps the weights before a process's first run, which costs about half of
/// what the faults would.
static void preloadWeights(IngotInstance *instance) {
  static atomic_int preloadedIn;
  int64_t bytes = ingot_rt_model.weight_bytes;
  if (bytes < kHugePage || bytes > kMostBytesToPreload ||
      preloadedIn == instance->runningIn)
    return;
  preloadedIn = instance->runningIn;
  Device *device = instance->device;
  struct IngotLoop loop = {preloadStep, NULL, (bytes - 1) / kPreloadStep + 1,
                           device->workspace.scratch, 0};
  device->pool->run(device->pool, &loop);
}

IngotStatus ingot_rt_execute(IngotInstance *instance, const IngotTensor *inputs,
                             const IngotTensor *outputs, IngotError *error) {
  Device *device = instance->device;
  if (instance->plan && !device->guard) {
    IngotStatus status = ingot_rt_reserve(
        &device->workspace, instance->sizes[kArenaSize],
        instance->sizes[kScratchSize], instance->info.threads, error);
    if (status != INGOT_OK)
      return status;
  }
  device->pool->prepare(device->pool);
  preloadWeights(instance);
  uint64_t callersMode = getFloatMode();
  setFloatMode(kKernelFloatMode);
  if (device->guard)
    ingot_rt_execute_guarded(device->guard, inputs, outputs);
  else
    instance->entry(instance, instance->buffers, device->workspace.arena,
                    ingot_rt_weights);
  setFloatMode(callersMode);
  return INGOT_OK;
}

void ingot_rt_await_kernels(IngotInstance *instance) {}

void ingot_rt_read(IngotContext *context, void *to, const void *from,
                   int64_t bytes) {
  memcpy(to, from, bytes);
}

int64_t ingot_rt_must_stop(IngotContext *context) {
  return atomic_load_explicit(&context->failed, memory_order_relaxed);
}

void ingot_rt_grow_slot(IngotInstance *instance, Slot *slot, size_t bytes,
                        bool keeps) {
  Guard *guard = instance->device->guard;
  if (guard)
    ingot_rt_grow_guarded_slot(guard, slot, bytes, keeps);
  else
    ingot_rt_grow_on_host(instance, slot, bytes, keeps);
}

void ingot_rt_grow_scratch(IngotInstance *instance, size_t bytes) {
  Device *device = instance->device;
  if (device->guard)
    return ingot_rt_grow_guarded_scratch(device->guard, bytes);
  if (bytes <= device->workspace.scratchStride)
    return;
  IngotError error;
  IngotStatus status =
      ingot_rt_reserve(&device->late, 0, bytes, instance->info.threads, &error);
  if (status != INGOT_OK)
    ingot_rt_fail_with(instance, status, "%s", error.message);
}

IngotStatus ingot_rt_follow_stream(IngotInstance *instance, void *stream,
                                   IngotError *error) {
  return REFUSE(error, "model '%s' runs on the CPU, which has no streams",
                ingot_rt_model.name);
}

static void runLoop(IngotContext *context, const struct IngotLoop *loop) {
  IngotPool *pool = context->device->pool;
  if (context->recorder)
    ingot_rt_record_loop(context->recorder, pool, loop);
  else
    pool->run(pool, loop);
}

void ingot_rt_parallel_for(IngotContext *context,
                           void (*task)(void *, int64_t, char *),
                           void *arguments, int64_t count) {
  Device *device = context->device;
  const Workspace *roomier =
      device->late.scratchStride > device->workspace.scratchStride
          ? &device->late
          : &device->workspace;
  struct IngotLoop loop = {task, arguments, count, roomier->scratch,
                           roomier->scratchStride};
  if (!device->guard)
    return runLoop(context, &loop);
  struct IngotLoop guarded = ingot_rt_guard_loop(device->guard, &loop);
  runLoop(context, &guarded);
  ingot_rt_end_guarded_loop(device->guard);
}

void ingot_rt_profile_begin(IngotContext *context, int64_t kernel) {
  if (context->recorder)
    ingot_rt_enter_kernel(context->recorder, kernel);
  context->device->profileStart = nanoseconds();
}

void ingot_rt_profile_end(IngotContext *context, int64_t kernel) {
  int64_t begin = context->device->profileStart, end = nanoseconds();
  context->kernelNanoseconds[kernel] += end - begin;
  ++context->kernelCalls[kernel];
  if (context->recorder)
    ingot_rt_record_call(context->recorder, kernel, begin, end);
}
