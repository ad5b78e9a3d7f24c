// Schedules a stage that reduces nothing. Its elements are numbered in the
// order of their addresses, and dealt out to threads a vector at a time:
//
//   block bx
//     thread tx            neighbours take neighbouring vectors
//       16 bytes, or as many as every access is aligned to
//
// Rows of an odd length would leave each thread one element, and a broadcast
// element costs a warp a whole sector. Where either is due to small operands
// alone, each block copies its part of those to shared memory, and its vectors
// run on from one row into the next.

#include "Stages.h"

using namespace mlir;

namespace ingot::cuda {

/// Schedules all of `out`'s axes as one run, if every large tensor is one.
static bool scheduleAcrossRows(ScheduleBuilder &schedule, const Launch &launch,
                               unsigned last, int64_t lanes) {
  const Algorithm &algorithm = launch.algorithm;
  const Node &out = algorithm.nodes.back();
  unsigned first = 0;
  while (out.shape[first] == 1)
    ++first;
  std::vector<Transfer> loads = loadsOf(algorithm, algorithm.root());
  // A block reads little of these: all there is, or an element for each slice.
  auto isSmall = [&](const Node &node) {
    if (isStatic(node.shape) &&
        sizeOf(node.shape) <= launch.threads * lanes / 2)
      return true;
    AffineExpr slice = getAffineDimExpr(first, out.elementType.getContext());
    return first < last && product(node.shape) == out.shape[first] &&
           llvm::all_of(
               loads,
               [&](const Transfer &load) {
                 return load.tensor != &node ||
                        load.map.getResultPosition(slice);
               });
  };
  Shape dense = contiguousStrides(out.shape);
  auto isOneRun = [&](const Transfer &transfer) {
    return transfer.start == 0 &&
           llvm::all_of(llvm::seq(last + 1), [&](auto i) {
             return out.shape[i] == 1 || (transfer.strides[i] == dense[i] &&
                                          divisorsOf(transfer.map, i).empty());
           });
  };
  auto isPlain = [](const Node &node) {
    return !node.isReduction() && node.guards.empty() &&
           llvm::all_of(node.reads, [](auto &read) { return !!read.map; });
  };
  if (!isStatic(ArrayRef(out.shape).drop_front(first + 1)) ||
      sizeOf(out.shape) < launch.threads * lanes ||
      !llvm::all_of(algorithm.nodes, isPlain) ||
      !llvm::all_of(storesOf(algorithm, algorithm.root()), isOneRun) ||
      !llvm::all_of(loads, [&](auto &load) {
        return isSmall(*load.tensor) || isOneRun(load);
      }))
    return false;

  for (const Node &reader : algorithm.nodes)
    for (auto [i, read] : llvm::enumerate(reader.reads))
      if (const Node &operand = algorithm.nodes[read.node];
          operand.kind == Node::Argument && isSmall(operand) &&
          product(operand.shape) != 1)
        schedule.bind("thread",
                      cacheOperand(schedule, reader, i, "out." + kBlock));
  schedule.stage(out.name);
  std::string run =
      mergeRun(schedule, ArrayRef(out.loops).drop_front(first), "x");
  Names loops = ArrayRef(out.loops).take_front(first).vec();
  loops.push_back(splitIntoVectors(schedule, run, lanes));
  spreadOverThreads(schedule, loops, launch.threads);
  return true;
}

void scheduleElementwise(ScheduleBuilder &schedule, const Launch &launch,
                         unsigned id) {
  const Algorithm &algorithm = launch.algorithm;
  const Node &stage = algorithm.nodes[id];
  bool isOut = id == algorithm.root();
  if (isOut && scheduleTransposing(schedule, launch))
    return;
  std::vector<Transfer> transfers = storesOf(algorithm, id);
  SmallVector<unsigned> order;
  for (unsigned axis = 0; axis < stage.rank(); ++axis)
    order.push_back(transfers[0].map.getDimPosition(axis));
  auto innermost = llvm::find_if(llvm::reverse(order), [&](unsigned axis) {
    return stage.shape[axis] != 1;
  });
  if (innermost == order.rend()) {
    schedule.stage(stage.name).threads(launch.gpu.warpThreads);
    return;
  }

  unsigned last = *innermost, first = firstMergeableAxis(algorithm, id, last);
  int64_t lanes = alignedLanes(algorithm, id, first, last);
  std::vector<Transfer> loads = loadsOf(algorithm, id);
  llvm::append_range(transfers, loads);
  // Two broadcasts for each vector waste just under a tenth of the sectors.
  size_t broadcasts = llvm::count_if(loads, [&](const Transfer &load) {
    return load.strides[last] == 0 && product(load.tensor->shape) != 1;
  });
  bool isWasteful = broadcasts > 2 * (loads.size() - broadcasts);
  if (int64_t widest = widestLanes(transfers, last);
      isOut && (lanes < widest || isWasteful) &&
      scheduleAcrossRows(schedule, launch, last, widest))
    return;

  Names outer;
  for (unsigned axis : order)
    if (axis < first || axis > last)
      outer.push_back(stage.loops[axis]);
  schedule.stage(stage.name);
  std::string run = mergeRun(
      schedule, ArrayRef(stage.loops).slice(first, last + 1 - first), "x");
  outer.push_back(splitIntoVectors(schedule, run, lanes));
  if (last + 1 != stage.rank() || !llvm::is_sorted(order))
    schedule.reorder(outer + laneLoop(lanes));
  spreadOverThreads(schedule, outer, launch.threads);
}

} // namespace ingot::cuda
