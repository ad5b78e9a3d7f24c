#include "ingot/Dispatch/Scheduler.h"

using namespace mlir;

namespace ingot {

KernelEntry entryOf(StringRef name, Scheduler scheduler) {
  auto candidates = [=](func::FuncOp kernel, const Target &target,
                        size_t limit) {
    std::optional<Algorithm> algorithm =
        llvm::expectedToOptional(Algorithm::read(kernel));
    return algorithm ? scheduler(*algorithm, target, limit) : Schedules();
  };
  auto schedule =
      [=](func::FuncOp kernel,
          const Target &target) -> FailureOr<std::vector<std::string>> {
    Schedules schedules = candidates(kernel, target, 1);
    if (schedules.empty())
      return failure();
    return std::move(schedules.back());
  };
  return {name.str(), schedule, candidates};
}

} // namespace ingot
