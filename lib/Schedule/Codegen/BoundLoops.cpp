// The loops of a nest that are bound to a GPU. A block takes one iteration of
// the block loops. Warps and threads take those of theirs in turn:
//
//   bind(thread, i, j)   ->   for turn:
//                               i, j = divmod(turn * threads + thread, J)
//                               if i < I: ...

#include "LoopWalker.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace ingot {

/// The position along each axis of the element `flat`, the last one fastest.
/// The first extent is not used, so that position may lie beyond it.
static Point delinearize(IndexSpace &space, Index flat, const Point &extents) {
  Point point(extents.size());
  for (size_t axis = extents.size(); axis-- > 1;) {
    point[axis] = space.mod(flat, extents[axis]);
    flat = space.floorDiv(flat, extents[axis]);
  }
  point[0] = flat;
  return point;
}

void LoopWalker::acrossBlocks(ArrayRef<unsigned> positions, LoopState state,
                              Body inside) {
  Point extents;
  for (unsigned position : positions)
    extents.push_back(*state.extents[nest.order[position]]);
  IndexSpace::Assumptions known(emitter.space);
  for (auto [position, extent, x] :
       llvm::zip(positions, extents,
                 delinearize(emitter.space, block->block, extents)))
    state.values[nest.order[position]] =
        extent == 1 ? 0 : counter(emitter.materialize(x), 0, extent, known);
  settle(std::move(state), {}, inside);
}

Values LoopWalker::withinBlock(ArrayRef<unsigned> positions,
                               const LoopState &state, Values carried,
                               Body inside) {
  IndexSpace &space = emitter.space;
  bool isWarps = nest.at(positions[0]).kind == LoopKind::Warp;
  int64_t warp = block->gpu.warpThreads;
  Team workers =
      isWarps ? Team{block->threads / warp, block->warp()} : block->team;
  llvm::SaveAndRestore team(block->team,
                            isWarps ? Team{warp, block->lane()} : Team{1, 0});

  // Dividing by an inner loop's limit is cheaper than by its extent in this
  // run.
  Point extents;
  Index total = 1;
  for (unsigned position : positions) {
    const Index &extent = *state.extents[nest.order[position]];
    std::optional<int64_t> most = space.bound(extent);
    extents.push_back(most ? *most : extent);
    total = space.multiply(total, extents.back());
  }
  return repeat(0, space.ceilDiv(total, workers.size), std::move(carried),
                [&](const Index &turn, Values passed) {
                  Index flat = turn * workers.size + workers.member;
                  return takeTurn(positions, delinearize(space, flat, extents),
                                  state, std::move(passed), inside);
                });
}

/// Generates the iteration at `values`, if the loops have one there.
Values LoopWalker::takeTurn(ArrayRef<unsigned> positions, const Point &values,
                            LoopState state, Values carried, Body inside) {
  IndexSpace &space = emitter.space;
  SmallVector<unsigned> open;
  Value exists;
  for (auto [position, x] : llvm::zip(positions, values)) {
    unsigned id = nest.order[position];
    state.values[id] = x;
    if (space.isWithin(x, *state.extents[id]) == true)
      continue;
    open.push_back(id);
    Value holds = emitter.isAtMost(x + 1, *state.extents[id]);
    exists = exists ? emitter.create<arith::AndIOp>(exists, holds) : holds;
  }
  if (!exists)
    return settle(std::move(state), std::move(carried), inside);
  return emitter.branch(
      exists,
      [&] {
        IndexSpace::Assumptions known(space);
        for (unsigned id : open) {
          const Index &extent = *state.extents[id];
          state.values[id] =
              extent == 1 ? 0
                          : counter(emitter.materialize(*state.values[id]), 0,
                                    extent, known);
        }
        return settle(state, carried, inside);
      },
      [&] { return carried; });
}

} // namespace ingot
