// Finds the columns, rows and depth of the matrix product that a sum of
// products is.

#include "Contraction.h"
#include "ingot/Support/Constant.h"

using namespace mlir;

namespace ingot::cpu {

ContractionScheduler::ContractionScheduler(const Algorithm &algorithm,
                                           const Target &target, unsigned id)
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
  shape.sumsRhs = dot.isLeftUnsigned && (panelRead == 0 || shape.m <= kFewRows);
  // Each left factor is flipped or widened once, not once for each panel.
  cachesLhs = !shape.copiesLhs && panelRead == 1 &&
              (dot.isLeftUnsigned || dot.terms < 4);
  shape.copiesLhs |= cachesLhs;
  if (cachesLhs)
    shape.rowStride = 0;
}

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
  SmallVector<Dim> factors = {rows};
  // Past the first break, a run of rows would have no compact halo.
  for (unsigned axis : llvm::reverse(llvm::seq(rowBegin))) {
    if (!isRow(axis) || shape.rowRun)
      break;
    if (stage.shape[axis] == 1)
      continue;
    if (!rows.isStatic() || isReindexed || !node(broadcast).guards.empty() ||
        strideOf(algorithm, broadcast, axis) != stride * rows)
      shape.rowRun = sizeOf(factors);
    if (rows.isStatic())
      rowBegin = axis;
    else
      stacked = axis;
    rows = rows * factors.emplace_back(stage.shape[axis]);
  }
  shape.m = sizeOf(factors);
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

} // namespace ingot::cpu
