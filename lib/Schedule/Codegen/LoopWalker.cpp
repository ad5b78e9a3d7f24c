#include "LoopWalker.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace ingot {

LoopState LoopWalker::start(ArrayRef<int64_t> extents) const {
  LoopState state{{}, extents.vec()};
  state.values.resize(nest.loops.size());
  state.extents.resize(nest.loops.size());
  propagate(state);
  return state;
}

/// Extents flow from the stage's own loops to the running ones, and values
/// back.
void LoopWalker::propagate(LoopState &state) const {
  auto &[values, extents] = state;
  for (const LoopRelation &r : nest.relations) {
    if (!r.isSplit()) {
      extents[r.whole] = extents[r.outer] * extents[r.inner];
    } else if (int64_t whole = extents[r.whole]) {
      extents[r.outer] = llvm::divideCeilSigned(whole, r.factor);
      if (whole <= r.factor || whole % r.factor == 0)
        extents[r.inner] = std::min(whole, r.factor);
    }
  }
  for (const LoopRelation &r : llvm::reverse(nest.relations)) {
    if (r.isSplit() && values[r.outer] && values[r.inner] && !values[r.whole])
      values[r.whole] = *values[r.outer] * r.factor + *values[r.inner];
    if (!r.isSplit() && values[r.whole] && !values[r.outer]) {
      values[r.outer] =
          emitter.space.floorDiv(*values[r.whole], extents[r.inner]);
      values[r.inner] = emitter.space.mod(*values[r.whole], extents[r.inner]);
    }
  }
}

/// Decides, for each split whose outer loop has just become known, whether this
/// is its remainder. Where only the run can tell, generates both cases.
Values LoopWalker::settle(LoopState state, Values carried, Body inside) {
  propagate(state);
  auto split = llvm::find_if(nest.relations, [&](const LoopRelation &r) {
    return r.isSplit() && state.values[r.outer] && state.extents[r.whole] &&
           !state.extents[r.inner];
  });
  if (split == nest.relations.end())
    return inside(state, std::move(carried));

  Index outer = *state.values[split->outer];
  int64_t last = state.extents[split->outer] - 1;
  auto full = [&] {
    IndexSpace::Assumption notLast(emitter.space, outer, {0, last - 1});
    LoopState next = state;
    next.extents[split->inner] = split->factor;
    return settle(std::move(next), carried, inside);
  };
  auto remainder = [&] {
    IndexSpace::Assumption isLast(emitter.space, outer, {last, last});
    LoopState next = state;
    next.values[split->outer] = last;
    next.extents[split->inner] = state.extents[split->whole] % split->factor;
    return settle(std::move(next), carried, inside);
  };
  if (std::optional<bool> isFull = emitter.space.isWithin(outer, last))
    return *isFull ? full() : remainder();
  return emitter.branch(emitter.isWithin(outer, last), full, remainder);
}

Values LoopWalker::serial(unsigned id, const LoopState &state, Values carried,
                          Body inside) {
  auto iteration = [&](const Index &value, Values values) {
    LoopState next = state;
    next.values[id] = value;
    return settle(std::move(next), std::move(values), inside);
  };
  auto run = [&](int64_t begin, int64_t end) {
    if (end - begin == 1)
      carried = iteration(begin, carried);
    if (end - begin <= 1)
      return;
    auto loop = emitter.create<scf::ForOp>(
        emitter.materialize(Index(begin)), emitter.materialize(Index(end)),
        emitter.materialize(Index(1)), carried,
        [](OpBuilder &, Location, Value, ValueRange) {});
    Emitter::Scope scope(emitter, loop.getBody());
    emitter.create<scf::YieldOp>(
        iteration(emitter.variable(loop.getInductionVar(), {begin, end - 1}),
                  Values(ValueRange(loop.getRegionIterArgs()))));
    carried = loop.getResults();
  };

  const Loop &loop = nest.loops[id];
  int64_t extent = state.extents[id];
  if (loop.kind == LoopKind::Vector)
    return iteration(emitter.space.lane(extent), carried);
  if (loop.kind == LoopKind::Unrolled) {
    for (int64_t i = 0; i < extent; ++i)
      run(i, i + 1);
    return carried;
  }
  bool endsInRemainder =
      llvm::any_of(nest.relations, [&](const LoopRelation &r) {
        return r.isSplit() && r.outer == id && !state.extents[r.inner];
      });
  int64_t begin = loop.isPeeled ? 1 : 0;
  int64_t end = std::max(begin, extent - (loop.isPeeled || endsInRemainder));
  run(0, begin);
  run(begin, end);
  run(end, extent);
  return carried;
}

void LoopWalker::parallel(ArrayRef<unsigned> positions, LoopState state,
                          Body inside) {
  SmallVector<unsigned> ids;
  Values ends;
  for (unsigned position : positions) {
    unsigned id = nest.order[position];
    state.values[id] = 0;
    if (state.extents[id] == 1)
      continue;
    ids.push_back(id);
    ends.push_back(emitter.materialize(Index(state.extents[id])));
  }
  if (ids.empty()) {
    settle(std::move(state), {}, inside);
    return;
  }
  auto loop = emitter.create<scf::ParallelOp>(
      Values(ids.size(), emitter.materialize(Index(0))), ends,
      Values(ids.size(), emitter.materialize(Index(1))));
  Emitter::Scope scope(emitter, loop.getBody());
  for (auto [id, value] : llvm::zip(ids, loop.getInductionVars()))
    state.values[id] = emitter.variable(value, {0, state.extents[id] - 1});
  settle(std::move(state), {}, inside);
}

Values LoopWalker::walk(ArrayRef<unsigned> positions, const LoopState &state,
                        Values carried, Hook hook, Body body) {
  if (positions.empty())
    return body(state, std::move(carried));
  ArrayRef<unsigned> together = positions.take_while([&](unsigned position) {
    return nest.at(position).kind == LoopKind::Parallel;
  });
  size_t count = std::max<size_t>(together.size(), 1);
  auto inside = [&](const LoopState &entered, Values values) {
    auto rest = [&](Values passed) {
      return walk(positions.drop_front(count), entered, std::move(passed), hook,
                  body);
    };
    if (!hook)
      return rest(std::move(values));
    return hook(positions[count - 1], entered, std::move(values), rest);
  };
  if (together.empty())
    return serial(nest.order[positions[0]], state, std::move(carried), inside);
  parallel(together, state, inside);
  return carried;
}

Index LoopWalker::reach(const LoopState &state, unsigned id,
                        std::vector<std::optional<Index>> &known) {
  if (known[id])
    return *known[id];
  IndexSpace &space = emitter.space;
  bool isStarted = llvm::any_of(nest.sources(id), [&](unsigned source) {
    return state.values[source].has_value();
  });
  if (!isStarted)
    return *(known[id] =
                 space.free(state.extents[id] ? state.extents[id]
                                              : nest.loops[id].maxExtent));
  for (const LoopRelation &r : nest.relations) {
    if (r.isSplit() && r.whole == id) {
      Index outer = reach(state, r.outer, known);
      known[id] = outer * r.factor + reach(state, r.inner, known);
    } else if (!r.isSplit() && r.outer == id) {
      known[id] =
          space.floorDiv(reach(state, r.whole, known), state.extents[r.inner]);
    } else if (!r.isSplit() && r.inner == id) {
      known[id] =
          space.mod(reach(state, r.whole, known), state.extents[r.inner]);
    }
  }
  return *known[id];
}

Point LoopWalker::reach(const LoopState &state, unsigned count) {
  std::vector<std::optional<Index>> known = state.values;
  Point point;
  for (unsigned id = 0; id < count; ++id)
    point.push_back(reach(state, id, known));
  return point;
}

} // namespace ingot
