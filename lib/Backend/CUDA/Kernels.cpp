// The GPU's entries in the kernel registry.

#include "Schedulers.h"
#include "ingot/Backend/CUDA/Backend.h"

using namespace mlir;

namespace ingot {

void registerCudaKernels(KernelRegistry &registry) {
  for (StringRef op : {"matmul", "conv"})
    registry.registerExact(
        op, {"cuda"}, entryOf("cuda.contraction", cuda::scheduleContraction));
  registry.registerExact("attention", {"cuda"},
                         entryOf("cuda.attention", cuda::scheduleAttention));
  for (StringRef op : {"depthwise", "pool", "col2im"})
    registry.registerExact(op, {"cuda"},
                           entryOf("cuda.window", cuda::scheduleWindow));
  registry.registerFallback("cuda",
                            entryOf("cuda.general", cuda::scheduleGeneral));
}

} // namespace ingot
