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

#include "Operands.h"
#include "Tiling.h"
#include "ingot/Support/Constant.h"

using namespace mlir;

namespace ingot::cpu {
namespace {

/// A reduced loop with fewer iterations is unrolled.
constexpr int64_t kShortLoop = 8;
/// So few rows do not repay a pass of their own over a panel.
constexpr int64_t kFewRows = 4;

class ContractionScheduler {
public:
  ContractionScheduler(const Algorithm &algorithm, const Target &target,
                       unsigned id)
      : algorithm(algorithm), target(target), stage(algorithm.nodes[id]),
        column(stage.rank() - 1),
        panelRead(stage.reads[1].map.isFunctionOfDim(column) ? 1 : 0),
        panel(sourceOf(algorithm, stage.reads[panelRead])),
        broadcast(sourceOf(algorithm, stage.reads[1 - panelRead])),
        weights(QuantisedWeights::find(algorithm, stage, panelRead)),
        isAligned(isAlignedWithOutput(algorithm, id)) {
    shape.group = groupOf(algorithm, target, stage);
    shape.elementBytes =
        isSumOfBytes(stage) ? 1 : elementBytes(stage.elementType);
    if (isFarApart(broadcast) || splitsGroups(broadcast))
      broadcast = {stage.reads[1 - panelRead].node,
                   stage.reads[1 - panelRead].map};
    shape.copiesLhs = node(broadcast).kind == Node::Stage;
    shape.isRhsCold = node(panel).isConstant;
    findColumns();
    findRows();
    findReduction();
    if (weights)
      shape.quantisedBytes = weights->bytesPerElement();
    if (!isGrouped())
      return;
    const DotProduct &dot = target.dot;
    shape.sumsRhs =
        dot.isLeftUnsigned && (panelRead == 0 || shape.m <= kFewRows);
    // Each left factor is flipped or widened once, not once for each panel.
    cachesLhs = !shape.copiesLhs && panelRead == 1 &&
                (dot.isLeftUnsigned || dot.terms < 4);
    shape.copiesLhs |= cachesLhs;
    if (cachesLhs)
      shape.rowStride = 0;
  }

  std::vector<std::string> write(const GemmTiling &tiling) const;

  GemmShape shape;

private:
  const Node &node(const Access &access) const {
    return algorithm.nodes[access.node];
  }
  bool isGrouped() const { return shape.group > 1; }
  bool isFarApart(const Access &operand) const;
  bool splitsGroups(const Access &operand) const;
  void findColumns();
  void findRows();
  void findReduction();
  Names splitReduction(ScheduleBuilder &schedule, const GemmTiling &tiling,
                       Names &unrolled) const;
  void placeOperands(ScheduleBuilder &schedule, const GemmTiling &tiling,
                     const std::string &host) const;
  void placeBroadcast(ScheduleBuilder &schedule) const;
  void placeLeftBytes(ScheduleBuilder &schedule) const;
  void dequantisePanel(ScheduleBuilder &schedule, int64_t width,
                       const std::string &site) const;
  void sumPanel(ScheduleBuilder &schedule, const std::string &host) const;
  std::string fuseRows(ScheduleBuilder &schedule, const Node &of) const {
    return fuseAll(schedule,
                   ArrayRef(of.loops).slice(rowBegin, rowEnd - rowBegin), "mr");
  }
  Names batchLoops(const Node &of) const {
    Names loops;
    for (unsigned axis = 0; axis < column; ++axis)
      if ((axis < rowBegin || axis >= rowEnd) && axis != stacked)
        loops.push_back(of.loops[axis]);
    return loops;
  }

  const Algorithm &algorithm;
  const Target &target;
  const Node &stage;
  unsigned column, panelRead;
  Access panel, broadcast;
  std::optional<QuantisedWeights> weights;
  bool isAligned, cachesLhs = false;
  unsigned rowBegin = 0, rowEnd = 0;
  std::optional<unsigned> stacked;
  /// The sizes that cut the first reduced loop into a window's axes.
  SmallVector<int64_t> windowCuts;
};

/// Whether each step of the reduction reads another page or so, as it does of a
/// transposed matrix. Such lines would compete for a few cache sets.
bool ContractionScheduler::isFarApart(const Access &operand) const {
  constexpr int64_t kFarBytes = 1024;
  unsigned depth = stage.loops.size() - 1;
  return node(operand).kind == Node::Argument &&
         divisorsOf(operand.map, depth).empty() &&
         termsOf(stage) >= kShortLoop &&
         strideOf(algorithm, operand, depth).typical() * shape.elementBytes >=
             kFarBytes;
}

/// Whether the terms of a group may lie apart, as under a window over three
/// channels, or are reindexed from an argument, whose copy is then as cheap.
bool ContractionScheduler::splitsGroups(const Access &operand) const {
  if (!isGrouped() || panelRead == 0)
    return false;
  unsigned depth = stage.loops.size() - 1;
  return node(operand).kind == Node::Argument ||
         strideOf(algorithm, operand, depth) != 1 ||
         llvm::any_of(divisorsOf(operand.map, depth), [&](int64_t divisor) {
           return divisor % shape.group != 0;
         });
}

void ContractionScheduler::findColumns() {
  shape.n = sizeOf(stage.shape[column]);
  // The positions that pick a byte's half are wide, but are never vectors.
  shape.lanes =
      weights ? target.lanes(shape.elementBytes) : lanesOf(algorithm, target);
  shape.panelDivides =
      weights ? weights->packedWidth() : packedWidth(node(panel));
  // In a grouped convolution, one broadcast serves only one group's columns.
  SmallVector<int64_t> groups = divisorsOf(broadcast.map, column);
  if (groups.empty())
    return;
  int64_t lanes = std::gcd(groups[0], shape.lanes);
  if (groups[0] < shape.lanes)
    lanes = groups[0];
  if (lanes * 4 < shape.lanes)
    return;
  shape.lanes = lanes;
  shape.panelDivides = std::gcd(shape.panelDivides, groups[0]);
}

void ContractionScheduler::findRows() {
  auto isRow = [&](unsigned axis) {
    return stage.shape[axis] == 1 || strideOf(algorithm, panel, axis) == 0;
  };
  rowEnd = column;
  while (rowEnd > 0 && (stage.shape[rowEnd - 1] == 1 || !isRow(rowEnd - 1)))
    --rowEnd;
  if (rowEnd == 0) {
    // One row. Any axis but the columns can stand for it.
    rowEnd = column;
    shape.rowRun = 1;
  }
  rowBegin = rowEnd - 1;
  Dim rows = stage.shape[rowBegin],
      stride = strideOf(algorithm, broadcast, rowBegin);
  if (!shape.copiesLhs && stride.isStatic())
    shape.rowStride = stride.getStatic();
  // A computed operand has no strides: its rows follow on if it is not
  // reindexed.
  bool isReindexed =
      shape.copiesLhs && (stage.reads[1 - panelRead].node != broadcast.node ||
                          node(broadcast).isReindexing());
  // Past the first break, a run of rows would have no compact halo.
  for (unsigned axis : llvm::reverse(llvm::seq(rowBegin))) {
    if (!isRow(axis) || shape.rowRun)
      break;
    if (stage.shape[axis] == 1)
      continue;
    if (!rows.isStatic() || isReindexed || !node(broadcast).guards.empty() ||
        strideOf(algorithm, broadcast, axis) != stride * rows)
      shape.rowRun = sizeOf(rows);
    if (rows.isStatic())
      rowBegin = axis;
    else
      stacked = axis;
    rows = rows * stage.shape[axis];
  }
  shape.m = sizeOf(rows);
  shape.isDynamic = !rows.isStatic();
  shape.batch = std::max<int64_t>(sizeOf(stage.shape) / shape.m / shape.n, 1);
  shape.rowElements = std::max<int64_t>(
      sizeOf(node(broadcast).shape) / (shape.m * shape.batch), 1);
}

void ContractionScheduler::findReduction() {
  ArrayRef<Dim> extents = ArrayRef(stage.extents).drop_front(stage.rank());
  shape.k = shape.kStep = sizeOf(extents);
  shape.rowElements = std::min(shape.rowElements, shape.k);
  // A dynamic depth is neither cut into blocks nor short.
  if (!isStatic(extents))
    return;
  int64_t rest = extents[0].getStatic();
  shape.kStep /= rest;
  SmallVector<int64_t> divisors = divisorsOf(broadcast.map, stage.rank());
  // A block's scales are loaded once, and the halves of a byte are unrolled.
  if (weights && divisors.empty() && shape.m <= kFewRows)
    divisors = weights->runsAlong(stage.rank());
  for (int64_t divisor : divisors)
    if (divisor < rest && rest % divisor == 0)
      windowCuts.push_back(rest = divisor);
  shape.hasShortLoop =
      !isGrouped() &&
      (extents.size() == 1 ? rest : extents.back().getStatic()) < kShortLoop;
  if (!windowCuts.empty())
    shape.kStep *= windowCuts[0];
}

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
  } else if (node(panel).kind == Node::Stage && !isSameOperand()) {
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
  placeOperands(schedule, tiling, host.name);
  if (!isAligned)
    scheduleWholeStage(schedule, algorithm, target, algorithm.root());
  return schedule.lines();
}

} // namespace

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
