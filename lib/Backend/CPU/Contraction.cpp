// Schedules a sum of products as a blocked matrix product.
//
// The result's last axis gives the columns, which are vectorized. The operand
// that varies along it is read in panels, and the other is broadcast. The axes
// that leave the panel alone are fused into the rows. Dynamic rows cannot be
// fused with the axis outside them, which is stacked in the block instead.
//
//   parallel mb, nb        a task: a block of rows and of panels
//     (copy the block's rows, with their halo, if they are padded or computed)
//     for np               a panel, which the next loop reuses
//       for mt             a register tile
//         for k: mi × nv multiply-adds of nl lanes
//         the epilogue, on the registers
//
// Bytes go through the target's dot product, a group of terms at a time.
// Quantised weights are widened in registers if one tile holds all the rows,
// and otherwise a panel at a time, into scratch.

#include "Contraction.h"

using namespace mlir;

namespace ingot::cpu {

/// Returns the reduced loops, outermost first, less the block loop `kb`.
Names ContractionScheduler::splitReduction(ScheduleBuilder &schedule,
                                           const GemmTiling &tiling,
                                           Names &unrolled) const {
  // Enough multiply-adds to hide a loop's branch.
  constexpr int64_t kBodySize = 96;
  Names loops(stage.loops.begin() + stage.rank(), stage.loops.end());
  auto split = [&](size_t at, const std::string &outer,
                   const std::string &inner, int64_t size) {
    schedule.split(loops[at], outer, inner, size);
    loops[at] = inner;
    loops.insert(loops.begin() + static_cast<ptrdiff_t>(at), outer);
  };
  for (auto [i, size] : llvm::enumerate(windowCuts))
    split(i, "k" + std::to_string(i), "k" + std::to_string(i + 1), size);
  if (tiling.blockK < shape.k)
    schedule.split(loops[0], "kb", loops[0], tiling.blockK / shape.kStep);
  if (isGrouped()) {
    split(loops.size() - 1, std::string(loops.back()), "kg", shape.group);
    schedule.group("kg");
    return loops;
  }

  // A reduction keeps one loop, or LLVM would hoist the whole panel and spill
  // it.
  int64_t body = tiling.rows * tiling.vectors;
  if (shape.hasShortLoop && loops.size() > 1) {
    unrolled.push_back(loops.back());
  } else if (!shape.hasShortLoop && shape.elementBytes > 1 &&
             2 * body <= kBodySize && stage.extents.back().isStatic() &&
             canUnroll(target, tiling.rows, tiling.vectors)) {
    split(loops.size() - 1, std::string(loops.back()), "ku",
          static_cast<int64_t>(std::min<uint64_t>(
              llvm::bit_floor<uint64_t>(kBodySize / body), 4)));
    unrolled.emplace_back("ku");
  }
  return loops;
}

std::vector<std::string>
ContractionScheduler::write(const GemmTiling &tiling) const {
  ScheduleBuilder schedule;
  const Node &host = isAligned ? algorithm.nodes.back() : stage;
  int64_t width = tiling.vectors * shape.lanes;
  bool isBlocked = tiling.blockK < shape.k;
  Names tasks = batchLoops(host) + Names{"mb", "nb"}, stack;
  Names tile = {"mi", "nv", "nl"}, unrolled = {"mi", "nv"};

  // The copy takes the names of the loops before they are fused.
  if (cachesLhs)
    schedule.stage(stage.name).cache("lhs", "root");
  schedule.stage(host.name);
  std::string rows = fuseRows(schedule, host);
  int64_t blockRows = tiling.blockRows;
  if (stacked) {
    // Even where one is typical, a few runs share each panel when there are
    // more.
    constexpr int64_t kMinStack = 4;
    int64_t runs =
        shape.m == shape.rowRun ? kMinStack : blockRows / shape.rowRun;
    schedule.split(host.loops[*stacked], "sb", "si", runs);
    tasks.insert(tasks.end() - 2, "sb");
    stack = {"si"};
    blockRows = shape.rowRun;
  }
  if (shape.isDynamic)
    blockRows = static_cast<int64_t>(llvm::alignTo(blockRows, tiling.rows));
  schedule.split(rows, "mb", "mr", blockRows)
      .split("mr", "mt", "mi", tiling.rows)
      .split(host.loops[column], "nb", "nr", tiling.blockPanels * width)
      .split("nr", "np", "nr", width)
      .split("nr", "nv", "nl", shape.lanes);
  Names outer;
  if (isAligned) {
    schedule.reorder(tasks + Names{"np"} + stack + Names{"mt"} + tile)
        .parallel(tasks);
    schedule.unroll(unrolled).vectorize("nl");
    schedule.stage(stage.name).computeAt(isBlocked ? "out.np" : "out.mt");
    outer = batchLoops(stage);
    if (stacked)
      stack = {stage.loops[*stacked]};
    schedule.split(fuseRows(schedule, stage), "mt", "mi", tiling.rows)
        .split(stage.loops[column], "nv", "nl", shape.lanes);
  } else {
    outer = tasks + Names{"np"};
    schedule.parallel(tasks);
  }
  if (isBlocked)
    outer.emplace_back("kb");
  Names reduced = splitReduction(schedule, tiling, unrolled);
  schedule.reorder(outer + stack + Names{"mt"} + reduced + tile)
      .unroll(unrolled)
      .vectorize("nl");
  if (isAligned && tiling.streams)
    schedule.prefetch("activations", "out.nb");
  placeOperands(schedule, tiling, host.name);
  if (!isAligned)
    scheduleWholeStage(schedule, algorithm, target, algorithm.root());
  return schedule.lines();
}

Schedules scheduleContraction(const Algorithm &algorithm, const Target &target,
                              size_t limit) {
  std::vector<unsigned> reductions = reductionsOf(algorithm);
  if (reductions.size() != 1)
    return {};
  const Node &stage = algorithm.nodes[reductions[0]];
  // With so few columns, a vector is better spent along the reduction.
  if (!stage.isContraction() || stage.reads.size() != 2 || stage.rank() < 2 ||
      stage.loops.size() == stage.rank() ||
      (stage.shape.back().isStatic() &&
       stage.shape.back().getStatic() * 4 < lanesOf(algorithm, target)) ||
      stage.shape.back() == 1)
    return {};

  ContractionScheduler scheduler(algorithm, target, reductions[0]);
  std::vector<GemmTiling> tilings = rankTilings(target, scheduler.shape);
  Schedules schedules;
  for (const GemmTiling &tiling : varied(tilings, limit))
    schedules.push_back(scheduler.write(tiling));
  return schedules;
}

} // namespace ingot::cpu
