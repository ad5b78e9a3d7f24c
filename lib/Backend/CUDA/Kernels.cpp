// The GPU's entries in the kernel registry.

#include "Schedulers.h"
#include "ingot/Backend/CUDA/Backend.h"

using namespace mlir;

namespace ingot {

void registerCudaKernels(KernelRegistry &registry) {}

} // namespace ingot
