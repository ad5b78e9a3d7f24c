// The CPU's entries in the kernel registry.

#include "Schedulers.h"
#include "ingot/Backend/CPU/Backend.h"

using namespace mlir;

namespace ingot {

using Scheduler = cpu::Schedules (*)(const Algorithm &, const Target &, size_t);

static KernelEntry entryOf(StringRef name, Scheduler scheduler) {
  auto schedule =
      [=](func::FuncOp kernel,
          const Target &target) -> FailureOr<std::vector<std::string>> {
    std::optional<Algorithm> algorithm =
        llvm::expectedToOptional(Algorithm::read(kernel));
    if (!algorithm)
      return failure();
    cpu::Schedules schedules = scheduler(*algorithm, target, 1);
    if (schedules.empty())
      return failure();
    return std::move(schedules[0]);
  };
  return {name.str(), schedule};
}

void registerCpuKernels(KernelRegistry &registry) {
  for (StringRef op : {"matmul", "conv"})
    registry.registerExact(
        op, {"cpu"}, entryOf("cpu.contraction", cpu::scheduleContraction));
  registry.registerExact("winograd", {"cpu", "f32"},
                         entryOf("cpu.winograd", cpu::scheduleWinograd));
  for (StringRef op : {"depthwise", "pool", "col2im"})
    registry.registerExact(op, {"cpu"},
                           entryOf("cpu.window", cpu::scheduleWindow));
  registry.registerFallback("cpu",
                            entryOf("cpu.general", cpu::scheduleGeneral));
}

} // namespace ingot
