#include "LoopWalker.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace ingot {

LoopState LoopWalker::start(const Point &extents) const {
  LoopState state;
  state.extents.assign(extents.begin(), extents.end());
  state.values.resize(nest.loops.size());
  state.extents.resize(nest.loops.size());
  state.offsets.resize(nest.loops.size());
  propagate(state);
  return state;
}

/// Extents flow from the stage's own loops to the running ones, and values
/// back.
void LoopWalker::propagate(LoopState &state) const {
  IndexSpace &space = emitter.space;
  auto &[values, extents, offsets] = state;
  for (const LoopRelation &r : nest.relations) {
    std::optional<Index> &whole = extents[r.whole], &outer = extents[r.outer],
                         &inner = extents[r.inner];
    if (!r.isSplit() && outer && inner && !whole)
      whole = space.multiply(*outer, *inner);
    if (!r.isSplit() || !whole || outer)
      continue;
    outer = space.ceilDiv(*whole, r.factor);
    if (whole->isConstant() && whole->constant <= r.factor)
      inner = whole;
    else if (space.divisorOf(*whole) % r.factor == 0)
      inner = r.factor;
  }
  for (const LoopRelation &r : llvm::reverse(nest.relations)) {
    std::optional<Index> &whole = values[r.whole], &outer = values[r.outer],
                         &inner = values[r.inner];
    if (r.isSplit() && outer && inner && !whole)
      whole = *outer * r.factor + offsets[r.inner] + *inner;
    if (!r.isSplit() && whole && !outer) {
      outer = space.floorDiv(*whole, *extents[r.inner]);
      inner = space.mod(*whole, *extents[r.inner]);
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
  if (!state.extents[split->whole]->isConstant() ||
      nest.sharesRemainder(*split))
    return settleDynamic(*split, state, std::move(carried), inside);

  Index outer = *state.values[split->outer];
  int64_t whole = state.extents[split->whole]->constant;
  int64_t last = whole / split->factor;
  auto full = [&] {
    IndexSpace::Assumptions known(emitter.space);
    known.within(outer, last);
    LoopState next = state;
    next.extents[split->inner] = split->factor;
    return settle(std::move(next), carried, inside);
  };
  auto remainder = [&] {
    IndexSpace::Assumptions known(emitter.space);
    known.within(outer - last, 1);
    LoopState next = state;
    next.values[split->outer] = last;
    next.extents[split->inner] = whole % split->factor;
    return settle(std::move(next), carried, inside);
  };
  if (std::optional<bool> isFull = emitter.space.isWithin(outer, last))
    return *isFull ? full() : remainder();
  return emitter.branch(emitter.isWithin(outer, last), full, remainder);
}

Values LoopWalker::settleDynamic(const LoopRelation &split,
                                 const LoopState &state, Values carried,
                                 Body inside) {
  IndexSpace &space = emitter.space;
  Index left =
      *state.extents[split.whole] - *state.values[split.outer] * split.factor;
  LoopState next = state;
  if (!nest.isFixed(split)) {
    next.extents[split.inner] = space.min(split.factor, left);
    return settle(std::move(next), std::move(carried), inside);
  }
  auto full = [&] {
    IndexSpace::Assumptions known(space);
    known.atMost(split.factor, left);
    next.extents[split.inner] = split.factor;
    return settle(next, carried, inside);
  };
  auto remainder = [&] {
    IndexSpace::Assumptions known(space);
    known.within(left, split.factor);
    return pieces(split, left, state, carried, inside);
  };
  if (std::optional<bool> isFull = space.isAtMost(split.factor, left))
    return *isFull ? full() : remainder();
  return emitter.branch(emitter.isAtMost(split.factor, left), full, remainder);
}

/// Generates a remainder of `left` iterations from pieces of fixed sizes.
Values LoopWalker::pieces(const LoopRelation &split, const Index &left,
                          const LoopState &state, Values carried, Body inside) {
  // A register tile of each height is worth its code. Vectors come in powers of
  // two, and so does whatever would need too many copies.
  constexpr int64_t kMaxExactSizes = 8;
  IndexSpace &space = emitter.space;
  bool isExact = split.factor <= kMaxExactSizes &&
                 llvm::none_of(nest.sources(split.inner), [&](unsigned id) {
                   return nest.loops[id].kind == LoopKind::Vector;
                 });
  int64_t largest = std::min(split.factor - 1, space.range(left).max);
  if (!isExact && largest > 0)
    largest = static_cast<int64_t>(llvm::bit_floor<uint64_t>(largest));
  for (int64_t size = largest; size > 0; size = isExact ? size - 1 : size / 2) {
    LoopState next = state;
    next.extents[split.inner] = size;
    // Zero where the remainder has such a piece.
    Index test = left - size;
    if (!isExact) {
      next.offsets[split.inner] = space.floorDiv(left, 2 * size) * (2 * size);
      test = space.mod(space.floorDiv(left, size), 2) - 1;
    }
    if (space.isWithin(test, 1) == false)
      continue;
    carried = emitter.branch(
        emitter.isWithin(test, 1),
        [&] { return settle(next, carried, inside); }, [&] { return carried; });
  }
  return carried;
}

Index LoopWalker::counter(Value value, const Index &begin, const Index &end,
                          IndexSpace::Assumptions &known) {
  IndexSpace &space = emitter.space;
  int64_t least = space.range(begin).min;
  Index x = emitter.variable(
      value, {least, std::max(least, space.range(end).max - 1)});
  if (!end.isConstant())
    known.atMost(x + 1, end);
  return x;
}

Values LoopWalker::iterate(unsigned id, const Index &value, LoopState state,
                           Values carried, Body inside) {
  state.values[id] = value;
  return settle(std::move(state), std::move(carried), inside);
}

Values LoopWalker::repeat(const Index &begin, const Index &end, Values carried,
                          function_ref<Values(const Index &, Values)> body) {
  if (end - begin == 1)
    return body(begin, std::move(carried));
  if (emitter.space.isAtMost(end, begin) == true)
    return carried;
  Value first = emitter.materialize(begin), last = emitter.materialize(end);
  auto loop = emitter.create<scf::ForOp>(
      first, last, emitter.materialize(Index(1)), carried,
      [](OpBuilder &, Location, Value, ValueRange) {});
  Emitter::Scope scope(emitter, loop.getBody());
  IndexSpace::Assumptions known(emitter.space);
  emitter.create<scf::YieldOp>(
      body(counter(loop.getInductionVar(), begin, end, known),
           Values(ValueRange(loop.getRegionIterArgs()))));
  return loop.getResults();
}

Values LoopWalker::run(unsigned id, const Index &begin, const Index &end,
                       const LoopState &state, Values carried, Body inside) {
  return repeat(begin, end, std::move(carried),
                [&](const Index &value, Values passed) {
                  return iterate(id, value, state, std::move(passed), inside);
                });
}

Values LoopWalker::serial(unsigned id, const LoopState &state, Values carried,
                          Body inside) {
  IndexSpace &space = emitter.space;
  const Loop &loop = nest.loops[id];
  Index extent = *state.extents[id];
  if (loop.kind != LoopKind::Serial && !extent.isConstant())
    llvm::reportFatalInternalError("loop '" + Twine(loop.name) +
                                   "' has no fixed extent");
  if (loop.kind == LoopKind::Vector)
    return iterate(id, space.lane(extent.constant), state, std::move(carried),
                   inside);
  // The body takes the other iterations along with the first.
  if (loop.kind == LoopKind::Group)
    return iterate(id, 0, state, std::move(carried), inside);
  if (loop.kind == LoopKind::Unrolled) {
    for (int64_t i = 0; i < extent.constant; ++i)
      carried = iterate(id, i, state, std::move(carried), inside);
    return carried;
  }

  // A remainder comes after the loop, which then has no test for it.
  auto ragged = llvm::find_if(nest.relations, [&](const LoopRelation &r) {
    return r.isSplit() && r.outer == id && !state.extents[r.inner];
  });
  bool isRagged = ragged != nest.relations.end();
  if (extent.isConstant() &&
      (!isRagged || state.extents[ragged->whole]->isConstant())) {
    int64_t begin = loop.isPeeled ? 1 : 0;
    int64_t end =
        std::max(begin, extent.constant - (loop.isPeeled || isRagged));
    carried = run(id, 0, begin, state, std::move(carried), inside);
    carried = run(id, begin, end, state, std::move(carried), inside);
    return run(id, end, extent, state, std::move(carried), inside);
  }
  if (!isRagged || !nest.isFixed(*ragged))
    return run(id, 0, extent, state, std::move(carried), inside);

  Index whole = *state.extents[ragged->whole];
  Index count = space.floorDiv(space.max(whole, 0), ragged->factor);
  LoopState next = state;
  next.extents[ragged->inner] = ragged->factor;
  carried = run(id, 0, count, next, std::move(carried), inside);
  next = state;
  next.values[id] = count;
  return pieces(*ragged, space.mod(space.max(whole, 0), ragged->factor), next,
                std::move(carried), inside);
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
    ends.push_back(
        emitter.materialize(emitter.space.max(*state.extents[id], 0)));
  }
  if (ids.empty()) {
    settle(std::move(state), {}, inside);
    return;
  }
  auto loop = emitter.create<scf::ParallelOp>(
      Values(ids.size(), emitter.materialize(Index(0))), ends,
      Values(ids.size(), emitter.materialize(Index(1))));
  Emitter::Scope scope(emitter, loop.getBody());
  IndexSpace::Assumptions known(emitter.space);
  for (auto [id, value] : llvm::zip(ids, loop.getInductionVars()))
    state.values[id] = counter(value, 0, *state.extents[id], known);
  settle(std::move(state), {}, inside);
}

Values LoopWalker::walk(ArrayRef<unsigned> positions, const LoopState &state,
                        Values carried, Hook hook, Body body) {
  if (positions.empty())
    return body(state, std::move(carried));
  LoopKind kind = nest.at(positions[0]).kind;
  ArrayRef<unsigned> together = positions.take_while([&](unsigned position) {
    return isSharedOut(kind) && nest.at(position).kind == kind;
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
  if (kind == LoopKind::Warp || kind == LoopKind::Thread)
    return withinBlock(together, state, std::move(carried), inside);
  if (kind == LoopKind::Block)
    acrossBlocks(together, state, inside);
  else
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
  // Until a split knows whether it is in its remainder, assume that it is not.
  if (!isStarted)
    return *(known[id] = state.extents[id]
                             ? space.free(*state.extents[id])
                             : space.free(nest.loops[id].maxExtent.value_or(1),
                                          /*isExact=*/false));
  for (const LoopRelation &r : nest.relations) {
    if (r.isSplit() && r.whole == id) {
      Index outer = reach(state, r.outer, known);
      known[id] = outer * r.factor + state.offsets[r.inner] +
                  reach(state, r.inner, known);
    } else if (!r.isSplit() && r.outer == id) {
      known[id] =
          space.floorDiv(reach(state, r.whole, known), *state.extents[r.inner]);
    } else if (!r.isSplit() && r.inner == id) {
      known[id] =
          space.mod(reach(state, r.whole, known), *state.extents[r.inner]);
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
