// Schedules a sum of products as a blocked matrix product.
//
// The result's last axis gives the columns, which are vectorized. The operand
// that varies along it is read in panels, and the other is broadcast. The axes
// that leave the panel alone are fused into the rows.
//
//   parallel mb, nb        a task: a block of rows and of panels
//     (copy the block's rows, with their halo, if they are padded or computed)
//     for np               a panel, which the next loop reuses
//       for mt             a register tile
//         for k: mi × nv multiply-adds of nl lanes
//         the epilogue, on the registers

#include "Schedulers.h"
#include "Tiling.h"
#include "ingot/Support/Constant.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace ingot::cpu {
namespace {

/// A reduced loop with fewer iterations is unrolled.
constexpr int64_t kShortLoop = 8;

class ContractionScheduler {
public:
  ContractionScheduler(const Algorithm &algorithm, const Target &target,
                       unsigned id)
      : algorithm(algorithm), target(target), stage(algorithm.nodes[id]),
        column(stage.rank() - 1),
        panelRead(stage.reads[1].map.isFunctionOfDim(column) ? 1 : 0),
        panel(sourceOf(algorithm, stage.reads[panelRead])),
        broadcast(sourceOf(algorithm, stage.reads[1 - panelRead])),
        isAligned(isAlignedWithOutput(algorithm, id)) {
    shape.elementBytes = elementBytes(stage.elementType);
    shape.copiesLhs = node(broadcast).kind == Node::Stage;
    shape.isRhsCold = node(panel).isConstant;
    findColumns();
    findRows();
    findReduction();
  }

  std::vector<std::string> write(const GemmTiling &tiling) const;

  GemmShape shape;

private:
  struct Reduced {
    std::string name;
    int64_t extent;
  };

  const Node &node(const Access &access) const {
    return algorithm.nodes[access.node];
  }
  void findColumns();
  void findRows();
  void findReduction();
  Names splitReduction(ScheduleBuilder &schedule, const GemmTiling &tiling,
                       Names &unrolled) const;
  void placeOperands(ScheduleBuilder &schedule, const GemmTiling &tiling,
                     const std::string &host) const;
  std::string fuseRows(ScheduleBuilder &schedule, const Node &of) const {
    return fuseAll(schedule,
                   ArrayRef(of.loops).slice(rowBegin, rowEnd - rowBegin), "mr");
  }
  Names batchLoops(const Node &of) const {
    Names loops;
    for (unsigned axis = 0; axis < column; ++axis)
      if (axis < rowBegin || axis >= rowEnd)
        loops.push_back(of.loops[axis]);
    return loops;
  }

  const Algorithm &algorithm;
  const Target &target;
  const Node &stage;
  unsigned column, panelRead;
  Access panel, broadcast;
  bool isAligned;
  unsigned rowBegin = 0, rowEnd = 0;
  /// The sizes that cut the first reduced loop into a window's axes.
  SmallVector<int64_t> windowCuts;
};

void ContractionScheduler::findColumns() {
  shape.n = stage.shape[column];
  shape.lanes = lanesOf(algorithm, target);
  shape.panelDivides = packedWidth(node(panel));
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
    rowBegin = column - 1;
    shape.m = stage.shape[rowBegin];
    shape.batch = computeProduct(stage.shape) / shape.m / shape.n;
    shape.rowRun = 1;
    return;
  }

  rowBegin = rowEnd - 1;
  shape.m = stage.shape[rowBegin];
  int64_t stride = strideOf(algorithm, broadcast, rowBegin);
  if (!shape.copiesLhs)
    shape.rowStride = stride;
  // A computed operand has no strides: its rows follow on if it is not
  // reindexed.
  bool isReindexed =
      shape.copiesLhs && stage.reads[1 - panelRead].node != broadcast.node;
  // Past the first break, a run of rows would have no compact halo.
  for (unsigned axis = rowBegin; axis-- > 0 && isRow(axis) && !shape.rowRun;) {
    if (stage.shape[axis] == 1)
      continue;
    if (isReindexed || !node(broadcast).guards.empty() ||
        strideOf(algorithm, broadcast, axis) != stride * shape.m)
      shape.rowRun = shape.m;
    shape.m *= stage.shape[axis];
    rowBegin = axis;
  }
  shape.batch = computeProduct(stage.shape) / shape.m / shape.n;
  shape.rowElements = std::max<int64_t>(
      computeProduct(node(broadcast).shape) / (shape.m * shape.batch), 1);
}

void ContractionScheduler::findReduction() {
  ArrayRef<int64_t> extents = ArrayRef(stage.extents).drop_front(stage.rank());
  shape.k = computeProduct(extents);
  shape.rowElements = std::min(shape.rowElements, shape.k);
  int64_t rest = extents[0];
  for (int64_t divisor : divisorsOf(broadcast.map, stage.rank()))
    if (divisor < rest && rest % divisor == 0)
      windowCuts.push_back(rest = divisor);
  int64_t innermost = extents.size() == 1 ? rest : extents.back();
  shape.hasShortLoop = innermost < kShortLoop;
  shape.kStep = shape.k / extents[0] * (windowCuts.empty() ? 1 : windowCuts[0]);
}

/// Returns the reduced loops, outermost first, less the block loop `kb`.
Names ContractionScheduler::splitReduction(ScheduleBuilder &schedule,
                                           const GemmTiling &tiling,
                                           Names &unrolled) const {
  // Enough multiply-adds to hide a loop's branch.
  constexpr int64_t kBodySize = 96;
  SmallVector<Reduced> loops;
  for (unsigned loop = stage.rank(); loop < stage.loops.size(); ++loop)
    loops.push_back({stage.loops[loop], stage.extents[loop]});
  auto split = [&](size_t at, const std::string &outer,
                   const std::string &inner, int64_t size) {
    schedule.split(loops[at].name, outer, inner, size);
    Reduced inside{inner, size};
    loops[at] = {outer, llvm::divideCeilSigned(loops[at].extent, size)};
    loops.insert(loops.begin() + at + 1, inside);
  };
  for (auto [i, size] : llvm::enumerate(windowCuts))
    split(i, "k" + std::to_string(i), "k" + std::to_string(i + 1), size);
  if (tiling.blockK < shape.k) {
    split(0, "kb", loops[0].name, tiling.blockK / shape.kStep);
    loops.erase(loops.begin());
  }

  // A reduction keeps one loop, or LLVM would hoist the whole panel and spill
  // it.
  int64_t body = tiling.rows * tiling.vectors;
  size_t rolled = loops.size();
  if (shape.hasShortLoop && rolled > 1)
    --rolled;
  else if (!shape.hasShortLoop && 2 * body <= kBodySize &&
           canUnroll(target, tiling.rows, tiling.vectors))
    split(rolled - 1, loops.back().name, "ku",
          std::min<int64_t>(llvm::bit_floor<uint64_t>(kBodySize / body), 4));

  Names names;
  for (auto [i, loop] : llvm::enumerate(loops)) {
    names.push_back(loop.name);
    if (i >= rolled)
      unrolled.push_back(loop.name);
  }
  return names;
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

  if (direct.isConstant && hasPanels && !isSameOperand()) {
    if (!direct.panels)
      schedule.pack(operand, stage.loops[column], width);
    // Weights that one block reuses from L2 arrive once, and soon.
    if (shape.m > tiling.rows &&
        (bytes > target.l2Bytes / 2 || shape.m <= 4 * tiling.blockRows))
      schedule.prefetch(operand, tiling.blockK < shape.k ? stage.name + ".kb"
                                                         : host + ".np");
  } else if (hasPanels && tiling.blockRows > tiling.rows &&
             (node(panel).kind == Node::Stage ||
              strideOf(algorithm, panel, column) != 1 ||
              bytes > target.l1Bytes)) {
    schedule.pack(operand, stage.loops[column], width, host + ".np");
    schedule.stage(stage.name + "_" + operand)
        .split(stage.loops[column], "nv", "nl", shape.lanes)
        .unroll({"nv"})
        .vectorize("nl");
  } else if (node(panel).kind == Node::Stage && !isSameOperand()) {
    schedule.stage(node(panel).name).computeAt(host + ".np");
    scheduleInnerStage(schedule, algorithm, target, panel.node);
  }

  if (!shape.copiesLhs)
    return;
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
  Names tasks = batchLoops(host) + Names{"mb", "nb"};
  Names tile = {"mi", "nv", "nl"}, unrolled = {"mi", "nv"};

  schedule.stage(host.name);
  schedule.split(fuseRows(schedule, host), "mb", "mr", tiling.blockRows)
      .split("mr", "mt", "mi", tiling.rows)
      .split(host.loops[column], "nb", "nr", tiling.blockPanels * width)
      .split("nr", "np", "nr", width)
      .split("nr", "nv", "nl", shape.lanes);
  Names outer;
  if (isAligned) {
    schedule.reorder(tasks + Names{"np", "mt"} + tile).parallel(tasks);
    schedule.unroll(unrolled).vectorize("nl");
    schedule.stage(stage.name).computeAt(isBlocked ? "out.np" : "out.mt");
    outer = batchLoops(stage);
    schedule.split(fuseRows(schedule, stage), "mt", "mi", tiling.rows)
        .split(stage.loops[column], "nv", "nl", shape.lanes);
  } else {
    outer = tasks + Names{"np"};
    schedule.parallel(tasks);
  }
  if (isBlocked)
    outer.emplace_back("kb");
  Names reduced = splitReduction(schedule, tiling, unrolled);
  schedule.reorder(outer + Names{"mt"} + reduced + tile)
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
      stage.shape.back() * 4 < lanesOf(algorithm, target) ||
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
