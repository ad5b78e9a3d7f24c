// The CPU's entries in the kernel registry.

#include "Schedulers.h"
#include "ingot/Backend/CPU/Backend.h"

using namespace mlir;

namespace ingot {

using Scheduler = cpu::Schedules (*)(const Algorithm &, const Target &, size_t);

static KernelEntry entryOf(StringRef name, Scheduler scheduler) {
  auto candidates = [=](func::FuncOp kernel, const Target &target,
                        size_t limit) {
    std::optional<Algorithm> algorithm =
        llvm::expectedToOptional(Algorithm::read(kernel));
    return algorithm ? scheduler(*algorithm, target, limit) : cpu::Schedules();
  };
  auto schedule =
      [=](func::FuncOp kernel,
          const Target &target) -> FailureOr<std::vector<std::string>> {
    cpu::Schedules schedules = candidates(kernel, target, 1);
    if (schedules.empty())
      return failure();
    return std::move(schedules.back());
  };
  return {name.str(), schedule, candidates};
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
  registry.registerExact("attention", {"cpu"},
                         entryOf("cpu.attention", cpu::scheduleAttention));
  registry.registerFallback("cpu",
                            entryOf("cpu.general", cpu::scheduleGeneral));
}

} // namespace ingot
