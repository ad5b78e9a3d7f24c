#include "Stages.h"

using namespace mlir;

namespace ingot::cuda {

std::string mergeRun(ScheduleBuilder &schedule, ArrayRef<std::string> loops,
                     const std::string &name) {
  std::string merged = loops.front();
  for (const std::string &inner : loops.drop_front())
    schedule.fuse(std::exchange(merged, name), inner, name);
  return merged;
}

void spreadOverThreads(ScheduleBuilder &schedule, const Names &loops,
                       int64_t threads) {
  if (loops.empty())
    return;
  schedule.split(fuseAll(schedule, loops, "e"), kBlock, kThread, threads)
      .bind("block", {kBlock})
      .threads(threads)
      .bind("thread", {kThread});
}

std::string splitIntoVectors(ScheduleBuilder &schedule, const std::string &loop,
                             int64_t lanes) {
  if (lanes == 1)
    return loop;
  schedule.split(loop, "v", "l", lanes).vectorize("l");
  return "v";
}

Names parallelLoops(const Node &stage) {
  return ArrayRef(stage.loops).take_front(stage.rank()).vec();
}

Names reducedLoops(const Node &stage) {
  return ArrayRef(stage.loops).drop_front(stage.rank()).vec();
}

Names cacheOperand(ScheduleBuilder &schedule, const Node &reader, unsigned read,
                   const std::string &site) {
  std::string operand = "in" + std::to_string(read);
  schedule.stage(reader.name)
      .cache(operand, site)
      .stage(reader.name + "_" + operand);
  return loopsOfCopy(reader, read);
}

} // namespace ingot::cuda
