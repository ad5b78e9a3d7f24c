// The back end for NVIDIA GPUs: a default schedule for each kind of kernel, and
// the costs that the graph passes ask for.

#ifndef INGOT_BACKEND_CUDA_BACKEND_H
#define INGOT_BACKEND_CUDA_BACKEND_H

#include "ingot/Dispatch/KernelRegistry.h"
#include "ingot/Target/Cost.h"

namespace ingot {

void registerCudaKernels(KernelRegistry &registry);

double cudaConvCycles(const Target &target, const ConvShape &conv,
                      ConvAlgorithm algorithm);

} // namespace ingot

#endif // INGOT_BACKEND_CUDA_BACKEND_H
