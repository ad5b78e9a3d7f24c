// A scheduler for each family of kernels on a GPU.

#ifndef INGOT_LIB_BACKEND_CUDA_SCHEDULERS_H
#define INGOT_LIB_BACKEND_CUDA_SCHEDULERS_H

#include "ingot/Dispatch/Scheduler.h"
#include "ingot/Schedule/Analysis.h"
#include "ingot/Schedule/ScheduleBuilder.h"

namespace ingot::cuda {

/// Matrix products, implicit GEMM and direct convolution.
Schedules scheduleContraction(const Algorithm &, const Target &, size_t limit);
/// Two matrix products with a softmax between them.
Schedules scheduleAttention(const Algorithm &, const Target &, size_t limit);
/// Depthwise convolution, pooling and col2im.
Schedules scheduleWindow(const Algorithm &, const Target &, size_t limit);
/// Any kernel: elementwise ones, and reductions with what surrounds them.
Schedules scheduleGeneral(const Algorithm &, const Target &, size_t limit);

/// As `fuseAll`, but from the outermost loop inwards. Each axis then follows
/// from the quotient by the next, a chain that the generator always joins up
/// again into one contiguous address. The loops after the first must be static.
std::string mergeRun(ScheduleBuilder &schedule,
                     llvm::ArrayRef<std::string> loops,
                     const std::string &name);

/// Makes a stage that is computed at the root a launch of its own. Whatever it
/// reads is inline, or computed whole before it.
void scheduleWholeStage(ScheduleBuilder &schedule, const Algorithm &algorithm,
                        const Target &target, unsigned stage);

} // namespace ingot::cuda

#endif // INGOT_LIB_BACKEND_CUDA_SCHEDULERS_H
