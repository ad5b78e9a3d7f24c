// Notes when each kernel ran, and on which threads, in the caller's memory.

#ifndef INGOT_RUNTIME_TIMELINE_H
#define INGOT_RUNTIME_TIMELINE_H

#include "Pool.h"

typedef struct Recorder Recorder;

#pragma GCC visibility push(hidden)

IngotStatus ingot_rt_attach_timeline(IngotInstance *instance,
                                     IngotTimeline *timeline,
                                     IngotError *error);

/// Says whose the loops are that follow.
void ingot_rt_enter_kernel(Recorder *recorder, int64_t kernel);
void ingot_rt_record_call(Recorder *recorder, int64_t kernel, int64_t begin,
                          int64_t end);

/// Runs `loop`, and records a span for each thread that had a part in it.
void ingot_rt_record_loop(Recorder *recorder, IngotPool *pool,
                          const struct IngotLoop *loop);

#pragma GCC visibility pop

#endif // INGOT_RUNTIME_TIMELINE_H
