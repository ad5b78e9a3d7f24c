// A scheduler for each family of kernels. Each reads only the algorithm and the
// target, and writes the schedule language: there is no other way to tuned
// code.

#ifndef INGOT_LIB_BACKEND_CPU_SCHEDULERS_H
#define INGOT_LIB_BACKEND_CPU_SCHEDULERS_H

#include "ingot/Dispatch/Scheduler.h"
#include "ingot/Schedule/Analysis.h"
#include "ingot/Schedule/ScheduleBuilder.h"

namespace ingot::cpu {

/// Matrix products, implicit GEMM and direct convolution.
Schedules scheduleContraction(const Algorithm &, const Target &, size_t limit);
Schedules scheduleWinograd(const Algorithm &, const Target &, size_t limit);
/// Depthwise convolution, pooling and col2im.
Schedules scheduleWindow(const Algorithm &, const Target &, size_t limit);
/// Two matrix products with a softmax between them.
Schedules scheduleAttention(const Algorithm &, const Target &, size_t limit);
/// Any kernel: elementwise ones, and reductions with what surrounds them.
Schedules scheduleGeneral(const Algorithm &, const Target &, size_t limit);

/// Schedules the loops of a stage that is computed at the root, for threads and
/// vectors.
void scheduleWholeStage(ScheduleBuilder &schedule, const Algorithm &algorithm,
                        const Target &target, unsigned stage);

/// Vectorizes a stage that is computed inside another one's loop.
void scheduleInnerStage(ScheduleBuilder &schedule, const Algorithm &algorithm,
                        const Target &target, unsigned stage);

/// Copies an operand of the current stage, `reader`, into panels `width` wide
/// along its last parallel loop, at `site`. The copy becomes the current stage.
void packAtRunTime(ScheduleBuilder &schedule, const Algorithm &algorithm,
                   const Node &reader, unsigned read, int64_t width,
                   int64_t lanes, const std::string &site);

/// How many vectors of results a reduction across rows keeps in registers.
inline constexpr int64_t kReductionVectors = 4;

/// How many of `extent` iterations, which handle `vectorsEach`, make a task.
int64_t iterationsPerTask(Dim extent, int64_t vectorsEach);

/// The width that a panel must divide if `operand` was packed already, as it is
/// for all but the first of an artifact's targets, and otherwise 0.
int64_t packedWidth(const Node &operand);

} // namespace ingot::cpu

#endif // INGOT_LIB_BACKEND_CPU_SCHEDULERS_H
