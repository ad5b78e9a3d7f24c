// The CPU's entries in the kernel registry.

#include "Schedulers.h"
#include "ingot/Backend/CPU/Backend.h"

using namespace mlir;

namespace ingot {

void registerCpuKernels(KernelRegistry &registry) {
  for (StringRef op : {"matmul", "conv"})
    registry.registerExact(
        op, {"cpu"}, entryOf("cpu.contraction", cpu::scheduleContraction));
  registry.registerExact("winograd", {"cpu", "f32"},
                         entryOf("cpu.winograd", cpu::scheduleWinograd));
  for (StringRef op : {"depthwise", "pool", "col2im"})
    registry.registerExact(op, {"cpu"},
                           entryOf("cpu.window", cpu::scheduleWindow));
  registry.registerExact("attention", {"cpu"},
                         entryOf("cpu.attention", cpu::scheduleAttention));
  registry.registerFallback("cpu",
                            entryOf("cpu.general", cpu::scheduleGeneral));
}

} // namespace ingot
