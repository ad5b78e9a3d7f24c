// The CPU back end: a default schedule for each kind of kernel, and the costs
// that the graph passes ask for.

#ifndef INGOT_BACKEND_CPU_BACKEND_H
#define INGOT_BACKEND_CPU_BACKEND_H

#include "ingot/Dispatch/KernelRegistry.h"
#include "ingot/Target/Cost.h"

namespace ingot {

void registerCpuKernels(KernelRegistry &registry);

double cpuConvCycles(const Target &target, const ConvShape &conv,
                     ConvAlgorithm algorithm);

} // namespace ingot

#endif // INGOT_BACKEND_CPU_BACKEND_H
