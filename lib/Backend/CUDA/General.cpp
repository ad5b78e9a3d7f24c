// Schedules any kernel. Its reductions are computed inside `out` where they
// keep the same axes, and otherwise each is a launch of its own. All other
// stages are inline: a GPU computes an element again sooner than it stores one.

#include "Stages.h"

using namespace mlir;

namespace ingot::cuda {

void scheduleWholeStage(ScheduleBuilder &schedule, const Algorithm &algorithm,
                        const Target &target, unsigned stage) {
  Launch launch{algorithm, *target.gpu, kDefaultThreads};
  if (algorithm.nodes[stage].isReduction())
    scheduleWholeReduction(schedule, launch, stage);
  else
    scheduleElementwise(schedule, launch, stage);
}

static std::vector<std::string> write(const Launch &launch) {
  ScheduleBuilder schedule;
  std::vector<unsigned> reductions = reductionsOf(launch.algorithm);
  if (!reductions.empty() &&
      scheduleFusedReductions(schedule, launch, reductions))
    return schedule.lines();
  for (unsigned id : reductions)
    scheduleWholeReduction(schedule, launch, id);
  scheduleElementwise(schedule, launch, launch.algorithm.root());
  return schedule.lines();
}

Schedules scheduleGeneral(const Algorithm &algorithm, const Target &target,
                          size_t limit) {
  Schedules schedules;
  for (int64_t threads :
       {kDefaultThreads, kDefaultThreads / 2, kDefaultThreads * 2}) {
    if (schedules.size() == limit)
      break;
    std::vector<std::string> lines = write({algorithm, *target.gpu, threads});
    if (!llvm::is_contained(schedules, lines))
      schedules.push_back(std::move(lines));
  }
  return schedules;
}

} // namespace ingot::cuda
