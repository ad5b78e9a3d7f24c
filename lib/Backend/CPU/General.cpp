// Schedules any kernel: elementwise ones, and reductions with the maps around
// them.
//
// Where the reductions keep the same axes of the output, as those of a softmax
// or a normalisation do, each position along those axes goes through all stages
// while its row is in L1:
//
//   parallel rows
//     max, exp, sum        each computed once for the row
//     out
//
// Otherwise each reduction is computed whole, in turn.

#include "Schedulers.h"
#include "Tiling.h"

using namespace mlir;

namespace ingot::cpu {

static void scheduleRows(ScheduleBuilder &schedule, const Algorithm &algorithm,
                         const Target &target, ArrayRef<unsigned> reductions,
                         ArrayRef<unsigned> kept) {
  const Node &out = algorithm.nodes.back();
  const Node &first = algorithm.nodes[reductions[0]];
  int64_t lanes = lanesOf(algorithm, target);
  std::optional<unsigned> along = contiguousLoop(algorithm, reductions[0]);
  // Along a kept axis, a row is several vectors of independent reductions.
  bool isAcross = along && llvm::is_contained(kept, *along);
  unsigned tiled = isAcross ? *along : kept.back();

  Names tasks, row;
  for (auto [axis, loop] : llvm::enumerate(out.loops))
    if (axis != tiled)
      (llvm::is_contained(kept, axis) ? tasks : row).push_back(loop);

  schedule.stage(out.name);
  if (isAcross) {
    schedule.split(out.loops[tiled], "r", "v", kReductionVectors * lanes)
        .split("v", "v", "l", lanes)
        .reorder(tasks + Names{"r"} + row + Names{"v", "l"})
        .parallel(tasks + Names{"r"})
        .vectorize("l");
  } else {
    int64_t vectors = llvm::divideCeilSigned(termsOf(first), lanes) *
                      static_cast<int64_t>(reductions.size() + 1);
    schedule.split(out.loops[tiled], "ro", "r",
                   iterationsPerTask(out.shape[tiled], vectors));
    tasks.emplace_back("ro");
    auto longest =
        llvm::find_if(llvm::reverse(row), [&](const std::string &loop) {
          return out.shape[llvm::find(out.loops, loop) - out.loops.begin()] !=
                 1;
        });
    if (longest != row.rend()) {
      schedule.split(*longest, "v", "l", lanes).vectorize("l");
      row.erase(std::next(longest).base());
      row = row + Names{"v", "l"};
    }
    schedule.reorder(tasks + Names{"r"} + row).parallel(tasks);
  }

  std::vector<unsigned> inner = worthStoring(algorithm);
  llvm::append_range(inner, reductions);
  for (unsigned id : inner) {
    schedule.stage(algorithm.nodes[id].name).computeAt("out.r");
    const Node &stage = algorithm.nodes[id];
    // A stage that follows from reductions alone has no argument to go by.
    if (isAcross && !stage.isReduction() && stage.rank() == out.rank()) {
      Names others(stage.loops.begin(), stage.loops.end());
      others.erase(others.begin() + tiled);
      schedule.split(stage.loops[tiled], "v", "l", lanes)
          .reorder(others + Names{"v", "l"})
          .vectorize("l");
    } else if (stage.isReduction() || stage.shape != first.shape) {
      scheduleInnerStage(schedule, algorithm, target, id);
    }
  }
}

/// Shares out a reduction that has one result, as parts that are summed last.
static bool scheduleInParts(ScheduleBuilder &schedule,
                            const Algorithm &algorithm, const Target &target,
                            unsigned id) {
  constexpr int64_t kParts = 16, kMinTerms = 1 << 16;
  const Node &stage = algorithm.nodes[id];
  if (product(stage.shape) != 1 || sizeOf(stage.extents) < kMinTerms)
    return false;
  unsigned loop =
      llvm::find_if(stage.extents, [](Dim e) { return sizeOf(e) > 1; }) -
      stage.extents.begin();
  int64_t lanes = lanesOf(algorithm, target);
  int64_t size = llvm::divideCeilSigned(sizeOf(stage.extents[loop]), kParts);
  // A schedule's sizes have 32 bits.
  size = std::min<int64_t>(size, 1 << 30);
  if (loop + 1 == stage.loops.size())
    size = static_cast<int64_t>(llvm::alignTo(size, lanes));
  schedule.stage(stage.name).rfactor(stage.loops[loop], "part", size);
  schedule.stage(stage.name + "_partial").parallel({"part"});
  scheduleInnerStage(schedule, algorithm, target, id);
  return true;
}

Schedules scheduleGeneral(const Algorithm &algorithm, const Target &target,
                          size_t) {
  ScheduleBuilder schedule;
  std::vector<unsigned> reductions = reductionsOf(algorithm);
  std::optional<SmallVector<unsigned>> kept;
  if (!reductions.empty())
    kept = keptAxes(algorithm, reductions);
  if (kept && !kept->empty()) {
    scheduleRows(schedule, algorithm, target, reductions, *kept);
    return {schedule.lines()};
  }
  for (unsigned id : reductions)
    if (!scheduleInParts(schedule, algorithm, target, id))
      scheduleWholeStage(schedule, algorithm, target, id);
  for (unsigned id : worthStoring(algorithm)) {
    schedule.stage(algorithm.nodes[id].name).computeAt("root");
    scheduleWholeStage(schedule, algorithm, target, id);
  }
  scheduleWholeStage(schedule, algorithm, target, algorithm.root());
  return {schedule.lines()};
}

} // namespace ingot::cpu
