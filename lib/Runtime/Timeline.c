#include "Timeline.h"

#include "Instance.h"
#include "Machine.h"

/// One thread's part in a loop. Lanes do not share cache lines.
typedef struct Lane {
  _Alignas(128) char *scratch;
  int64_t tasks, begin, end;
} Lane;

struct Recorder {
  IngotTimeline *timeline;
  int64_t kernel;
  Lane lanes[];
};

IngotStatus ingot_rt_attach_timeline(IngotInstance *instance,
                                     IngotTimeline *timeline,
                                     IngotError *error) {
  if (!instance || instance->model != &ingot_rt_model)
    return REFUSE(error, "this is not an instance of model '%s'",
                  ingot_rt_model.name);
  if (timeline && !timeline->spans && timeline->capacity > 0)
    return REFUSE(error, "the timeline has a capacity, but its spans are null");
  free(instance->recorder);
  instance->recorder = NULL;
  if (!timeline)
    return INGOT_OK;
  Recorder *recorder =
      aligned_alloc(_Alignof(Recorder),
                    sizeof(Recorder) + instance->info.threads * sizeof(Lane));
  if (!recorder)
    return ingot_rt_out_of_memory(error);
  recorder->timeline = timeline;
  recorder->kernel = -1;
  instance->recorder = recorder;
  return INGOT_OK;
}

static void append(IngotTimeline *timeline, IngotSpan span) {
  if (timeline->count < timeline->capacity)
    timeline->spans[timeline->count++] = span;
  else
    ++timeline->dropped;
}

void ingot_rt_enter_kernel(Recorder *recorder, int64_t kernel) {
  recorder->kernel = kernel;
}

void ingot_rt_record_call(Recorder *recorder, int64_t kernel, int64_t begin,
                          int64_t end) {
  recorder->kernel = -1;
  append(recorder->timeline,
         (IngotSpan){begin, end, (int32_t)kernel, INGOT_WHOLE_CALL});
}

static void timeTask(void *arguments, int64_t index, char *scratch) {
  const struct IngotLoop *loop = arguments;
  Lane *lane = (Lane *)scratch;
  if (lane->tasks++ == 0)
    lane->begin = nanoseconds();
  loop->task(loop->arguments, index, lane->scratch);
  lane->end = nanoseconds();
}

void ingot_rt_record_loop(Recorder *recorder, IngotPool *pool,
                          const struct IngotLoop *loop) {
  if (recorder->kernel < 0) {
    pool->run(pool, loop);
    return;
  }
  // All that a pool tells a task of its thread is the scratch, so the lanes
  // take its place.
  Lane *lanes = recorder->lanes;
  for (int64_t i = 0; i < pool->threads; ++i)
    lanes[i] = (Lane){.scratch = loop->scratch + i * loop->scratchStride};
  struct IngotLoop timed = {timeTask, (void *)loop, loop->count, (char *)lanes,
                            sizeof(Lane)};
  pool->run(pool, &timed);
  for (int32_t i = 0; i < pool->threads; ++i)
    if (lanes[i].tasks > 0)
      append(recorder->timeline, (IngotSpan){lanes[i].begin, lanes[i].end,
                                             (int32_t)recorder->kernel, i});
}
