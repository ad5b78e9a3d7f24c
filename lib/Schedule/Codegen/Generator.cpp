#include "Generator.h"

#include "../Product/Product.h"
#include "Accumulators.h"
#include "Prefetcher.h"
#include "TidyUp.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace ingot {
namespace {

using Continuation = function_ref<Values(Values)>;

class Generator {
public:
  Generator(Block &body, Location loc, const Plan &plan)
      : plan(plan), nodes(plan.algorithm.nodes), emitter(body, loc),
        space(emitter.space), evaluator(emitter, plan.algorithm),
        prefetcher(emitter, plan, evaluator, outputs) {}

  void run() {
    for (auto [id, node] : llvm::enumerate(nodes)) {
      boxes.push_back(wholeBox(space, node));
      if (node.kind == Node::Argument)
        evaluator.buffers[id] = Buffer::ofArgument(emitter, *plan.target, node);
    }
    for (const Algorithm::Output &output : plan.algorithm.outputs)
      outputs.push_back(
          Buffer::ofArgument(emitter, *plan.target, output.argument));
    for (auto [id, stage] : llvm::enumerate(plan.stages))
      if (stage.placement == StagePlan::Root)
        computeRoot(id);
  }

private:
  /// One run of a stage's loops over a box.
  struct Run {
    unsigned id;
    const Node &node;
    const LoopNest &nest;
    Box box;
    LoopWalker walker;

    /// From within the box to within the tensor.
    Point offset(Point point) const {
      for (auto [x, interval] : llvm::zip(point, box))
        x = x + interval.start;
      return point;
    }
    Point loops(const LoopState &state) {
      return offset(walker.reach(state, node.loops.size()));
    }
    SmallVector<unsigned> positions(unsigned begin, unsigned end) const {
      return llvm::to_vector(llvm::seq(begin, end));
    }
  };

  void computeRoot(unsigned id);
  void clear(unsigned id);
  void computeInside(unsigned id);
  const Buffer &allocate(unsigned id);
  void compute(unsigned id);
  void storeOnce(const Buffer &buffer, function_ref<void()> store);
  void storeElement(unsigned id, const Point &point);
  void multiply(Run &run, const LoopState &state);
  void reduce(Run &run, const LoopState &state, LoopWalker::Hook hook);
  Values skipIdentity(ArrayRef<Node::Guard> guards, const Point &loops,
                      Values carried, Continuation rest);
  Values enter(Run &run, unsigned position, const LoopState &state,
               Values carried, Continuation rest);
  Values separateEdges(Run &run, unsigned position, const LoopState &state,
                       Values carried, Continuation rest);
  bool startSite(Run &run, const Site &site, const LoopState &state);

  const Plan &plan;
  const std::vector<Node> &nodes;
  Emitter emitter;
  IndexSpace &space;
  Evaluator evaluator;
  std::vector<Buffer> outputs;
  Prefetcher prefetcher;

  // What holds at the place where code is being generated.
  ThreadBlock *block = nullptr;
  std::vector<Box> boxes;
};

/// The position after the innermost loop that is neither unrolled nor a vector.
unsigned rolledDepth(const LoopNest &nest) {
  unsigned depth = nest.order.size();
  while (depth > 0 && isExpanded(nest.at(depth - 1).kind))
    --depth;
  return depth;
}

/// Whether reduced loops outside the accumulators leave partial results.
bool revisits(const LoopNest &nest) {
  return llvm::any_of(llvm::seq(nest.accumulatorStart()),
                      [&](unsigned at) { return nest.at(at).isReduced; });
}

const Buffer &Generator::allocate(unsigned id) {
  std::optional<llvm::SaveAndRestore<int64_t>> kept;
  if (block)
    kept.emplace(block->keptSharedBytes,
                 std::max(block->keptSharedBytes, sharedBytesAfter(plan, id)));
  return evaluator.buffers[id].emplace(
      Buffer::allocate(emitter, plan, id, boxes[id], block));
}

/// On a GPU, this is one launch.
void Generator::computeRoot(unsigned id) {
  if (id != plan.algorithm.root())
    allocate(id);
  std::optional<ThreadBlock> launch;
  if (plan.target->gpu)
    launch.emplace(emitter, *plan.target->gpu,
                   plan.stages[id].nest.countBlocks(nodes[id].extents),
                   plan.threadsOf(id));
  llvm::SaveAndRestore outside(block, launch ? &*launch : nullptr);
  compute(id);
}

/// Fills a reduction's box with its identity. LLVM may load a partial result
/// before its first visit, and no kernel reads shared memory that is unwritten.
void Generator::clear(unsigned id) {
  const Node &node = nodes[id];
  LoopNest nest(node);
  for (Loop &loop : nest.loops)
    loop.kind = LoopKind::Thread;
  Run run{id, node, nest, boxes[id], LoopWalker(emitter, nest, block)};
  Point extents(node.loops.size(), 1);
  for (auto [extent, interval] : llvm::zip(extents, run.box))
    extent = interval.extent;
  run.walker.walk(run.positions(0, node.loops.size()),
                  run.walker.start(extents), {}, nullptr,
                  [&](const LoopState &state, Values none) {
                    Point point = run.loops(state);
                    point.resize(node.rank());
                    evaluator.buffers[id]->store(
                        emitter, point, emitter.constant(node.identity));
                    return none;
                  });
  block->synchronize();
}

void Generator::computeInside(unsigned id) {
  if (plan.stages[id].nest.isProduct()) {
    generateProduct(emitter, evaluator, *block, plan, id, boxes[id],
                    [&]() -> const Buffer & { return allocate(id); });
  } else {
    if (!allocate(id).isPrivate() && block && revisits(plan.stages[id].nest))
      clear(id);
    compute(id);
  }
  if (block && !evaluator.buffers[id]->isPrivate())
    block->synchronize();
}

/// Where a team has computed the same values, one of its members stores them.
void Generator::storeOnce(const Buffer &buffer, function_ref<void()> store) {
  if (!block || block->team.size == 1 || buffer.isPrivate())
    return store();
  emitter.branch(
      emitter.isWithin(block->team.member, 1),
      [&] {
        store();
        return Values();
      },
      [] { return Values(); });
}

void Generator::compute(unsigned id) {
  const Node &node = nodes[id];
  const LoopNest &nest = plan.stages[id].nest;
  Run run{id, node, nest, boxes[id], LoopWalker(emitter, nest, block)};
  Point extents;
  for (Dim extent : node.extents)
    extents.push_back(space.of(extent));
  for (auto [extent, interval] : llvm::zip(extents, run.box))
    extent = interval.extent;
  if (rolledDepth(nest) == 0)
    prefetcher.fetch(id, /*isInnermost=*/true);

  auto hook = [&](unsigned position, const LoopState &state, Values carried,
                  Continuation rest) {
    return separateEdges(
        run, position, state, std::move(carried), [&](Values passed) {
          return enter(run, position, state, std::move(passed), rest);
        });
  };
  auto body = [&](const LoopState &state, Values none) {
    if (nest.isProduct())
      multiply(run, state);
    else if (node.isReduction())
      reduce(run, state, hook);
    else if (nest.grouped())
      Groups(emitter, evaluator, plan, id).copy(state, run.loops(state));
    else
      storeElement(id, run.loops(state));
    return none;
  };
  unsigned depth =
      nest.isProduct() ? nest.blockDepth() : nest.accumulatorStart();
  run.walker.walk(run.positions(0, depth), run.walker.start(extents), {}, hook,
                  body);
}

void Generator::storeElement(unsigned id, const Point &point) {
  Values values = evaluator.evaluate(nodes[id], point);
  if (id != plan.algorithm.root()) {
    const Buffer &buffer = *evaluator.buffers[id];
    storeOnce(buffer, [&] { buffer.store(emitter, point, values[0]); });
    evaluator.offer(nodes[id], point, values[0]);
    return;
  }
  storeOnce(outputs[0], [&] {
    for (auto [buffer, output, value] :
         llvm::zip(outputs, plan.algorithm.outputs, values))
      buffer.store(emitter, space.apply(output.map, point), value);
  });
}

/// Generates one block's tile of a product that is computed at the root.
void Generator::multiply(Run &run, const LoopState &state) {
  Box tile = run.box;
  for (auto [interval, x] : llvm::zip(tile, run.loops(state)))
    interval = space.sweep(x).value_or(interval);
  generateProduct(
      emitter, evaluator, *block, plan, run.id, tile,
      [&]() -> const Buffer & { return *evaluator.buffers[run.id]; });
}

/// Generates the loops that carry accumulators, and stores the results.
void Generator::reduce(Run &run, const LoopState &state,
                       LoopWalker::Hook hook) {
  unsigned start = run.nest.accumulatorStart();
  std::optional<Groups> groups;
  if (run.nest.grouped())
    groups.emplace(emitter, evaluator, plan, run.id);
  Accumulators tile(emitter, evaluator, run.node, run.nest, state,
                    groups ? &*groups : nullptr);
  SmallVector<Node::Guard> guards = termGuards(plan, run.id);
  Values carried = run.walker.walk(
      run.positions(start, run.nest.order.size()), state, tile.initial(),
      [&](unsigned position, const LoopState &entered, Values values,
          Continuation rest) {
        return hook(position, entered, std::move(values), [&](Values passed) {
          if (guards.empty())
            return rest(std::move(passed));
          return skipIdentity(guards, run.loops(entered), std::move(passed),
                              rest);
        });
      },
      [&](const LoopState &entered, Values values) {
        tile.accumulate(entered, run.loops(entered), values);
        return values;
      });

  // Reduced loops further out leave partial results in the buffer. Their values
  // sum to zero on the first visit alone.
  Index visit;
  for (unsigned position = 0; position < start; ++position)
    if (run.nest.at(position).isReduced)
      visit = visit + *state.values[run.nest.order[position]];
  bool isOnlyVisit = llvm::all_of(run.positions(0, start), [&](unsigned at) {
    return !run.nest.at(at).isReduced || state.extents[run.nest.order[at]] == 1;
  });

  const Buffer &buffer = *evaluator.buffers[run.id];
  std::vector<std::pair<Point, Value>> results = tile.finish(carried, block);
  auto store = [&](bool isFirst) {
    std::vector<std::pair<Point, Value>> sums = results;
    if (groups && isFirst)
      for (auto &[local, value] : sums)
        value = groups->correctAt(run.offset(local), value);
    storeOnce(buffer, [&] {
      for (auto [local, value] : sums) {
        Point point = run.offset(local);
        if (!isFirst)
          value =
              evaluator.combine(run.node, buffer.load(emitter, point), value);
        buffer.store(emitter, point, value);
      }
    });
    if (isFirst && isOnlyVisit)
      for (const auto &[local, value] : sums)
        evaluator.offer(run.node, run.offset(local), value);
    return Values();
  };
  if (std::optional<bool> isFirst = space.isWithin(visit, 1))
    store(*isFirst);
  else
    emitter.branch(
        emitter.isWithin(visit, 1), [&] { return store(true); },
        [&] { return store(false); });
}

/// Leaves out the rest of a loop's body where all its terms are the identity.
/// Each guard is tested in the outermost loop that decides it.
Values Generator::skipIdentity(ArrayRef<Node::Guard> guards, const Point &loops,
                               Values carried, Continuation rest) {
  for (const Node::Guard &guard : guards)
    if (space.isWithin(space.apply(guard.expr, loops), space.of(guard.limit)) ==
        false)
      return carried;
  for (auto [i, guard] : llvm::enumerate(guards)) {
    Index x = space.apply(guard.expr, loops), limit = space.of(guard.limit);
    if (space.isWithin(x, limit) || space.width(x) > 1 || space.isFree(x))
      continue;
    return emitter.branch(
        emitter.isWithin(x, limit),
        [&] {
          IndexSpace::Assumptions known(space);
          known.within(x, limit);
          return skipIdentity(guards.drop_front(i + 1), loops, carried, rest);
        },
        [&] { return carried; });
  }
  return rest(std::move(carried));
}

/// Peels a dynamic loop, which has no known last iteration: its body is
/// generated once for the iterations that meet no padding, and once for the
/// others.
Values Generator::separateEdges(Run &run, unsigned position,
                                const LoopState &state, Values carried,
                                Continuation rest) {
  unsigned loop = run.nest.order[position];
  const Index &value = *state.values[loop];
  if (!run.nest.loops[loop].isPeeled || state.extents[loop]->isConstant() ||
      value.terms.size() != 1 ||
      space.atom(value.terms[0].atom).kind != Atom::Variable)
    return rest(std::move(carried));

  std::vector<Box> unused = boxes;
  Site site{.stage = run.id, .position = position};
  std::set<std::pair<Index, Index>> ordered;
  Reach reach = inferRegions(space, plan, site, run.loops(state), unused);
  for (const auto &[x, limit] : reach.guards) {
    std::optional<Interval> read = space.sweep(x);
    if (!read || read->start.coefficientOf(value.terms[0].atom) == 0)
      continue;
    ordered.insert({0, read->start});
    ordered.insert({read->start + read->extent, space.of(limit)});
  }
  Value isInterior;
  for (const auto &[a, b] : ordered) {
    Value holds = emitter.isAtMost(a, b);
    isInterior =
        isInterior ? emitter.create<arith::AndIOp>(isInterior, holds) : holds;
  }
  if (!isInterior)
    return rest(std::move(carried));
  return emitter.branch(
      isInterior,
      [&] {
        IndexSpace::Assumptions known(space);
        for (const auto &[a, b] : ordered)
          known.atMost(a, b);
        return rest(carried);
      },
      [&] { return rest(carried); });
}

/// Generates what the schedule puts at the top of a loop's body, then the rest.
Values Generator::enter(Run &run, unsigned position, const LoopState &state,
                        Values carried, Continuation rest) {
  unsigned loop = run.nest.order[position];
  prefetcher.enterLoop(*state.values[loop], *state.extents[loop]);
  std::optional<llvm::SaveAndRestore<std::vector<Box>>> outerBoxes;
  Site site{.stage = run.id, .position = position};
  // Smaller teams drift apart, so none can tell when their memory is free.
  std::optional<ThreadBlock::Frame> frame;
  if (block && block->team.size == block->threads && plan.isUsed(site))
    frame.emplace(*block);
  bool isShared = false;
  if (plan.isUsed(site)) {
    outerBoxes.emplace(boxes);
    isShared = startSite(run, site, state);
  }
  prefetcher.fetch(run.id, position + 1 >= rolledDepth(run.nest));

  carried = rest(std::move(carried));
  // The next iteration overwrites what this one's readers may still want.
  if (block && isShared && run.nest.loops[loop].kind != LoopKind::Block)
    block->synchronize();
  prefetcher.leaveLoop();
  return carried;
}

/// Returns whether a stage was computed into memory that is not a thread's own.
bool Generator::startSite(Run &run, const Site &site, const LoopState &state) {
  bool isShared = false;
  Reach reach = inferRegions(space, plan, site, run.loops(state), boxes);
  prefetcher.start(site, reach);
  for (const auto &[id, loops] : reach.loops) {
    if (plan.stages[id].placement == StagePlan::At &&
        plan.stages[id].site.isAt(site)) {
      computeInside(id);
      isShared |= !evaluator.buffers[id]->isPrivate();
    }
  }
  return isShared;
}

} // namespace

void generateKernel(func::FuncOp kernel, const Plan &plan) {
  // The plan points into the old body, which therefore goes last.
  Block generated;
  Generator(generated, kernel.getLoc(), plan).run();
  Block &body = kernel.front();
  while (body.getTerminator() != &body.front())
    body.getTerminator()->getPrevNode()->erase();
  body.getOperations().splice(body.begin(), generated.getOperations());
  tidyUp(body);
}

} // namespace ingot
