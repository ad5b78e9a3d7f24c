#include "Accumulators.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace ingot {

Accumulators::Accumulators(Emitter &emitter, Evaluator &evaluator,
                           const Node &stage, const LoopNest &nest,
                           const LoopState &state, Groups *groups)
    : emitter(emitter), evaluator(evaluator), stage(stage), nest(nest),
      groups(groups) {
  for (unsigned position = nest.accumulatorStart();
       position < nest.order.size(); ++position) {
    const Loop &loop = nest.at(position);
    if (!loop.isReduced)
      positions.push_back(position);
    else if (loop.kind == LoopKind::Thread)
      isAcrossThreads = true;
    else if (loop.kind == LoopKind::Vector && loop.maxExtent > 1)
      reducedLanes =
          static_cast<int64_t>(llvm::PowerOf2Ceil(loop.maxExtent.value_or(1)));
  }
  // These loops are unrolled, so walking them generates no code.
  LoopWalker(emitter, nest)
      .walk(positions, state, {}, nullptr,
            [&](const LoopState &entered, Values none) {
              Slot slot{{}, 1};
              for (unsigned axis = 0; axis < stage.rank(); ++axis) {
                slot.point.push_back(*entered.values[axis]);
                slot.width = std::max(slot.width,
                                      emitter.space.width(slot.point.back()));
              }
              width = std::max({width, slot.width, reducedLanes});
              slotOf[keyOf(entered)] = slots.size();
              slots.push_back(std::move(slot));
              return none;
            });
  if (groups)
    width = groups->lanes();
  if (groups && groups->needsRightSums())
    addRightSums();
}

void Accumulators::addRightSums() {
  std::map<Point, unsigned> known;
  for (Slot &slot : slots) {
    Point place;
    for (auto [axis, x] : llvm::enumerate(slot.point))
      if (stage.reads[1].map.isFunctionOfDim(axis))
        place.push_back(x);
    auto [it, isNew] = known.emplace(place, slots.size() + known.size());
    slot.rightSum = it->second;
    slot.addsRightSum = isNew;
  }
  rightSums = known.size();
}

std::vector<Index> Accumulators::keyOf(const LoopState &state) const {
  std::vector<Index> key;
  for (unsigned position : positions)
    key.push_back(*state.values[nest.order[position]]);
  return key;
}

Values Accumulators::initial() const {
  return Values(slots.size() + rightSums,
                emitter.broadcast(emitter.constant(stage.identity), width));
}

void Accumulators::accumulate(const LoopState &state, const Point &loops,
                              Values &carried) {
  unsigned slot = slotOf.at(keyOf(state));
  Value &accumulator = carried[slot];
  if (groups) {
    accumulator = groups->accumulate(state, loops, accumulator);
    if (slots[slot].addsRightSum) {
      Value &sum = carried[*slots[slot].rightSum];
      sum = groups->accumulateRight(state, loops, sum);
    }
    return;
  }
  int64_t lanes = reducedLanes ? state.extents[nest.order.back()]->constant : 0;
  if (lanes == reducedLanes) {
    accumulator = evaluator.accumulate(stage, loops, accumulator);
    return;
  }
  // A remainder fills some of the lanes, and the identity fills the others.
  Value term = emitter.broadcast(evaluator.evaluate(stage, loops)[0], lanes);
  Value filled =
      emitter.broadcast(emitter.constant(stage.identity), reducedLanes);
  if (lanes == 1)
    filled = emitter.create<vector::InsertOp>(term, filled, 0);
  else
    filled = emitter.create<vector::InsertStridedSliceOp>(
        term, filled, ArrayRef<int64_t>{0}, ArrayRef<int64_t>{1});
  accumulator = evaluator.combine(stage, accumulator, filled);
}

Value Accumulators::reduceLanes(Value vector) {
  for (int64_t half = reducedLanes / 2; half > 1; half /= 2) {
    auto part = [&](int64_t begin) -> Value {
      return emitter.create<vector::ShuffleOp>(
          vector, vector, llvm::to_vector(llvm::seq(begin, begin + half)));
    };
    Value low = part(0);
    vector = evaluator.combine(stage, low, part(half));
  }
  Value first = emitter.laneOf(vector, 0);
  return evaluator.combine(stage, first, emitter.laneOf(vector, 1));
}

std::vector<std::pair<Point, Value>> Accumulators::finish(const Values &carried,
                                                          ThreadBlock *block) {
  std::vector<std::pair<Point, Value>> results;
  for (auto [slot, accumulator] : llvm::zip(slots, carried)) {
    Value value = slot.rightSum
                      ? groups->correct(accumulator, carried[*slot.rightSum])
                      : accumulator;
    value =
        reducedLanes ? reduceLanes(value) : emitter.resize(value, slot.width);
    if (isAcrossThreads)
      value = block->allReduce(value, [&](Value a, Value b) {
        return evaluator.combine(stage, a, b);
      });
    results.emplace_back(slot.point, value);
  }
  return results;
}

SmallVector<Node::Guard> termGuards(const Plan &plan, unsigned id) {
  const std::vector<Node> &nodes = plan.algorithm.nodes;
  const Node &stage = nodes[id];
  SmallVector<Node::Guard> guards = stage.guards;
  // A group can lie partly on padding, and a flipped zero is not zero.
  if (plan.stages[id].nest.grouped())
    return guards;
  for (const Node::Read &read : stage.reads) {
    bool isTerm = !stage.body || read.value == stage.values[0];
    bool isFactor =
        stage.isContraction() &&
        llvm::is_contained(stage.values[0].getDefiningOp()->getOperands(),
                           read.value);
    if (!read.map || !(isTerm || isFactor))
      continue;
    auto isInline = [&](unsigned node) {
      return plan.stages[node].placement == StagePlan::Inline;
    };
    unsigned source = read.node;
    AffineMap map = read.map;
    for (; isInline(source) && nodes[source].isReindexing();
         source = nodes[source].reads[0].node)
      map = nodes[source].reads[0].map.compose(map);
    // The identity of a sum is zero, which also annuls a product.
    if (isInline(source) && !nodes[source].isReduction() &&
        nodes[source].otherwise == stage.identity)
      for (const Node::Guard &guard : nodes[source].guards)
        guards.push_back({guard.expr.compose(map), guard.limit});
  }
  return guards;
}

} // namespace ingot
