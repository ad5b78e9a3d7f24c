// Decides whether a matrix product's operands are read in place, packed at
// compile time, or copied in the run, and in which loop.

#include "Contraction.h"

using namespace mlir;

namespace ingot::cpu {

/// Whether the result depends on the node `id` other than through `except`.
static bool isReadBesides(const Algorithm &algorithm, unsigned id,
                          const Node::Read &except) {
  std::vector<bool> isReached(algorithm.nodes.size());
  isReached.back() = true;
  for (size_t reader = isReached.size() - 1; reader > id; --reader)
    for (const Node::Read &read : algorithm.nodes[reader].reads)
      if (isReached[reader] && &read != &except)
        isReached[read.node] = true;
  return isReached[id];
}

void ContractionScheduler::placeOperands(ScheduleBuilder &schedule,
                                         const GemmTiling &tiling,
                                         const std::string &host) const {
  std::string operand = panelRead ? "rhs" : "lhs";
  const Node &direct = algorithm.nodes[stage.reads[panelRead].node];
  int64_t width = tiling.vectors * shape.lanes;
  int64_t bytes = shape.k * shape.n * shape.elementBytes;
  bool hasPanels = stage.reads[panelRead]
                       .map
                       .getResultPosition(getAffineDimExpr(
                           column, stage.elementType.getContext()))
                       .has_value();
  auto isSameOperand = [&] { return broadcast.node == panel.node; };

  bool hasGroups =
      isGrouped() &&
      stage.reads[panelRead]
          .map
          .getResultPosition(getAffineDimExpr(stage.loops.size() - 1,
                                              stage.elementType.getContext()))
          .has_value();

  if (weights && hasPanels) {
    if (shape.m > kFewRows || shape.m > tiling.rows)
      dequantisePanel(schedule, width, host + ".np");
    weights->pack(schedule, width);
  } else if (direct.isConstant && hasPanels && !isSameOperand()) {
    if (!direct.panels)
      schedule.pack(operand, stage.loops[column], width);
    if (!direct.panels && hasGroups)
      schedule.interleave(operand, stage.loops.back(), shape.group);
    // Weights that one block reuses from L2 arrive once, and soon.
    if (shape.m > tiling.rows &&
        (bytes > target.l2Bytes / 2 || shape.m <= 4 * tiling.blockRows))
      schedule.prefetch(operand, tiling.blockK < shape.k ? stage.name + ".kb"
                                                         : host + ".np");
  } else if (hasPanels && hasGroups && shape.m > kFewRows) {
    packGroupsAtRunTime(schedule, stage, panelRead, width, shape.lanes,
                        shape.group, host + ".np");
  } else if (hasPanels && tiling.blockRows > tiling.rows &&
             (node(panel).kind == Node::Stage ||
              strideOf(algorithm, panel, column) != 1 ||
              bytes > target.l1Bytes)) {
    packAtRunTime(schedule, algorithm, stage, panelRead, width, shape.lanes,
                  host + ".np");
  } else if (node(panel).kind == Node::Stage &&
             !isReadBesides(algorithm, panel.node, stage.reads[panelRead])) {
    schedule.stage(node(panel).name).computeAt(host + ".np");
    scheduleInnerStage(schedule, algorithm, target, panel.node);
  }

  if (isGrouped() && target.dot.isLeftUnsigned && !shape.sumsRhs)
    sumPanel(schedule, host);
  if (shape.copiesLhs && isGrouped() && panelRead == 1)
    placeLeftBytes(schedule);
  else if (shape.copiesLhs)
    placeBroadcast(schedule);
}

void ContractionScheduler::dequantisePanel(ScheduleBuilder &schedule,
                                           int64_t width,
                                           const std::string &site) const {
  std::string operand = panelRead ? "rhs" : "lhs";
  std::vector<std::string> loops = loopsOfCopy(stage, panelRead);
  schedule.pack(operand, stage.loops[column], width, site);
  schedule.stage(stage.name + "_" + operand)
      .split(stage.loops[column], "nv", "nl", shape.lanes);
  Names order = {"nv", "nl"}, unrolled = {"nv"};
  const std::string &depth = stage.loops.back();
  if (llvm::is_contained(loops, depth)) {
    for (int64_t run : weights->runsAlong(stage.loops.size() - 1)) {
      order.insert(order.end() - 2, "k" + std::to_string(run));
      schedule.split(depth, order[order.size() - 3], depth, run);
      if (run < kShortLoop)
        unrolled = {depth, "nv"};
    }
    order.insert(order.end() - 2, depth);
  }
  schedule.reorder(order).unroll(unrolled).vectorize("nl");
}

/// Sums each panel once, for all the tiles that use it.
void ContractionScheduler::sumPanel(ScheduleBuilder &schedule,
                                    const std::string &host) const {
  Names reduced(stage.loops.begin() + stage.rank(), stage.loops.end());
  schedule.stage(stage.name).presum(host + ".np");
  schedule.stage(stage.name + "_sums")
      .split(stage.loops[column], "nv", "nl", shape.lanes)
      .split(reduced.back(), reduced.back(), "kg", shape.group)
      .reorder(reduced + Names{"kg", "nv", "nl"})
      .group("kg")
      .unroll({"nv"})
      .vectorize("nl");
}

void ContractionScheduler::placeLeftBytes(ScheduleBuilder &schedule) const {
  Node copied = node(broadcast);
  std::string site = isAligned ? "out.nb" : stage.name + ".nb";
  Access source = sourceOf(algorithm, stage.reads[0]);
  bool isMoved = node(source).kind == Node::Argument;
  if (cachesLhs) {
    copied.name = stage.name + "_lhs";
    llvm::append_range(copied.loops, loopsOfCopy(stage, 0));
  } else if (source.node != broadcast.node && !isMoved) {
    // The windows are laid out from a stored image, in runs of whole pixels.
    schedule.stage(node(source).name).computeAt(site);
    scheduleInnerStage(schedule, algorithm, target, source.node);
  }
  schedule.stage(copied.name).computeAt(site);
  if (!shape.rowRun && rowEnd - rowBegin > 1 && copied.rank() == stage.rank() &&
      rowEnd == column)
    fuseRows(schedule, copied);
  else if (!cachesLhs && !copied.isReindexing() &&
           contiguousLoop(algorithm, broadcast.node) != copied.rank() - 1)
    return scheduleInnerStage(schedule, algorithm, target, broadcast.node);

  SmallVector<int64_t> runs;
  if (copied.isReindexing())
    runs = divisorsOf(source.map, stage.loops.size() - 1);
  bool isComputed = llvm::any_of(
      accessesThrough(algorithm, stage.reads[0]), [&](const Access &access) {
        return !node(access).elementType.isInteger(8);
      });
  scheduleLeftCopy(schedule, copied.loops.back(), runs.empty() ? 0 : runs[0],
                   isComputed ? shape.lanes : target.lanes(1));
}

void ContractionScheduler::placeBroadcast(ScheduleBuilder &schedule) const {
  const Node &copied = node(broadcast);
  schedule.stage(copied.name).computeAt(isAligned ? "out.nb" : "root");
  if (isAligned && !shape.rowRun && rowEnd - rowBegin > 1 &&
      copied.rank() == stage.rank() && rowEnd == column) {
    fuseRows(schedule, copied);
    schedule.split(copied.loops.back(), "v", "l", shape.lanes).vectorize("l");
  } else {
    scheduleInnerStage(schedule, algorithm, target, broadcast.node);
  }
}

} // namespace ingot::cpu
