#include "Staging.h"

#include "ingot/Schedule/Alignment.h"
#include "ingot/Support/Constant.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace ingot {

Index ProductTile::terms() const {
  Dim count = 1;
  for (unsigned loop : geometry.reduced)
    count = count * stage.extents[loop];
  return emitter.space.of(count);
}

Value ProductTile::holds(ArrayRef<Bound> bounds) const {
  Value all;
  for (const Bound &bound : bounds) {
    // A piece lies on one side of each bound, so its first lane speaks for it.
    Index x = emitter.space.atLane(bound.x, 0);
    if (emitter.space.isWithin(x, bound.limit) == true)
      continue;
    Value one = emitter.isWithin(x, bound.limit);
    all = all ? emitter.create<arith::AndIOp>(all, one) : one;
  }
  return all;
}

Values ProductTile::where(ArrayRef<Bound> bounds,
                          function_ref<Values()> inside) const {
  Value condition = holds(bounds);
  if (!condition)
    return inside();
  Values results;
  return emitter.branch(
      condition, [&] { return results = inside(); },
      [&] {
        return llvm::map_to_vector(results, [&](Value result) {
          return emitter.constant(
              emitter.builder.getZeroAttr(result.getType()));
        });
      });
}

StagedOperand::StagedOperand(const ProductTile &product,
                             const ProductSide &side)
    : product(product), side(side), emitter(product.emitter),
      space(emitter.space), nodes(product.plan.algorithm.nodes),
      buffers(product.evaluator.buffers) {
  tile.elementType = side.elementType;
  tile.outerSize = side.tile;
  tile.termSize = product.geometry.step;
  tile.memory = product.block.allocateShared(
      side.elementType, product.geometry.depth * tile.size());
  if (!tile.memory)
    llvm::reportFatalInternalError("no shared memory was kept for product '" +
                                   Twine(product.stage.name) + "'");
  chooseAccess();
}

static bool isZero(TypedAttr value) {
  return matchPattern(value, m_AnyZeroFloat()) || matchPattern(value, m_Zero());
}

StagedOperand::Source StagedOperand::locate(const Index &step,
                                            const TilePoint &at) const {
  const Node &stage = product.stage;
  Source source;
  Point loops = product.origin;
  loops[side.axis] = loops[side.axis] + at.outer;
  const Interval &interval = product.box[side.axis];
  source.bounds.push_back({loops[side.axis] - interval.start, interval.extent});

  Index term = step * tile.termSize + at.term;
  source.bounds.push_back({term, product.terms()});
  loops.resize(stage.loops.size());
  ArrayRef<unsigned> reduced = product.geometry.reduced;
  for (unsigned loop : llvm::reverse(reduced.drop_front())) {
    Index extent = space.of(Dim::max(stage.extents[loop], 1));
    loops[loop] = space.mod(term, extent);
    term = space.floorDiv(term, extent);
  }
  loops[reduced.front()] = term;

  auto follow = [&](const Node &reader, const Point &point, unsigned read) {
    for (const Node::Guard &guard : reader.guards)
      source.bounds.push_back(
          {space.apply(guard.expr, point), space.of(guard.limit)});
    source.node = reader.reads[read].node;
    source.point = space.apply(reader.reads[read].map, point);
  };
  follow(stage, loops, side.read);
  while (!buffers[source.node]) {
    const Node &node = nodes[source.node];
    bool isZeroPadding = !node.guards.empty() && !node.body &&
                         !node.isReduction() && isZero(node.otherwise);
    if (!node.isReindexing() && !isZeroPadding)
      break;
    follow(node, Point(source.point), 0);
  }
  return source;
}

/// Finds the stored elements that `element` is computed from.
void StagedOperand::collectLoads(const Element &element, bool crossesGuards,
                                 SmallVector<Element> &loads) const {
  const Node &node = nodes[element.node];
  if (buffers[element.node]) {
    if (llvm::none_of(loads, [&](const Element &known) {
          return known.node == element.node && known.point == element.point;
        }))
      loads.push_back(element);
    return;
  }
  if (node.isReduction() || (!node.guards.empty() && !crossesGuards))
    return;
  for (const Node::Read &read : node.reads)
    if (read.map)
      collectLoads({read.node, space.apply(read.map, element.point)},
                   crossesGuards, loads);
}

/// The address in the largest tensor that a piece reads.
std::optional<Index> StagedOperand::mainAddress(const Source &source) const {
  SmallVector<Element> loads;
  collectLoads(source, /*crossesGuards=*/true, loads);
  if (loads.empty())
    return std::nullopt;
  auto size = [&](const Element &load) {
    return ingot::product(nodes[load.node].shape).typical();
  };
  const Element &largest =
      *llvm::max_element(loads, [&](const Element &a, const Element &b) {
        return size(a) < size(b);
      });
  return buffers[largest.node]->address(space, largest.point);
}

/// Whether any piece of `lanes` is one aligned access, and wholly in or out.
bool StagedOperand::allowsWidth(int64_t lanes) const {
  auto any = [&](int64_t count, int64_t size) {
    return space.variable({0, count / size - 1}) * size;
  };
  TilePoint start{any(tile.outerSize, tile.isAlongTerms ? 1 : lanes),
                  any(tile.termSize, tile.isAlongTerms ? lanes : 1)};
  Index steps = space.ceilDiv(product.terms(), tile.termSize);
  Source source = locate(any(space.range(steps).max, 1),
                         tile.advance(start, space.lane(lanes)));
  auto isAlignedRun = [&](const Index &x) {
    return space.isContiguous(x) &&
           space.divisorOf(space.atLane(x, 0)) % lanes == 0;
  };
  for (const auto &[x, limit] : source.bounds)
    if (space.width(x) > 1 && space.isWithin(x, limit) != true &&
        (!isAlignedRun(x) || space.divisorOf(limit) % lanes != 0))
      return false;

  SmallVector<Element> loads;
  collectLoads(source, /*crossesGuards=*/true, loads);
  if (loads.empty() || !isAlignedRun(*mainAddress(source)))
    return false;
  return llvm::all_of(loads, [&](const Element &load) {
    const Buffer &buffer = *buffers[load.node];
    Index address = buffer.address(space, load.point);
    return !isAlignedRun(address) ||
           buffer.alignmentAt(space, space.atLane(address, 0)) >=
               lanes * elementBytes(nodes[load.node].elementType);
  });
}

void StagedOperand::chooseAccess() {
  constexpr int64_t kMinAsyncBytes = 4;
  Source first = locate(0, {0, 0});
  auto isNextTo = [&](const TilePoint &next) {
    std::optional<Index> from = mainAddress(first);
    return from && space.typical(*mainAddress(locate(0, next)) - *from) == 1;
  };
  // If neither way is contiguous, a thread's pieces should at least share their
  // term, so that it finds the term's place in a window only once in a step.
  tile.isAlongTerms = isNextTo({0, 1}) || !isNextTo({1, 0});

  int64_t bytes = elementBytes(tile.elementType);
  width = std::min(kWidestAccess / bytes, tile.lineSize());
  while (width > 1 && !allowsWidth(width))
    width /= 2;
  bool isGlobal = nodes[first.node].kind == Node::Argument ||
                  product.plan.stages[first.node].placement == StagePlan::Root;
  isAsync = product.block.gpu.hasAsyncCopy && buffers[first.node] && isGlobal &&
            width * bytes >= kMinAsyncBytes;
}

/// A small tile has no piece for the last threads.
Bound StagedOperand::hasPiece() const {
  return {product.block.thread, tile.size() / width};
}

void StagedOperand::forEachPiece(
    const Index &step,
    function_ref<void(const TilePoint &, const Source &)> visit) const {
  const ThreadBlock &block = product.block;
  int64_t pieces = tile.size() / width, perLine = tile.lineSize() / width;
  Index thread = space.mod(block.thread, pieces);
  for (int64_t done = 0; done < pieces; done += block.threads) {
    Index line = space.floorDiv(thread + done, perLine);
    TilePoint at = tile.advance(tile.isAlongTerms ? TilePoint{line, 0}
                                                  : TilePoint{0, line},
                                space.mod(thread + done, perLine) * width);
    visit(at, locate(step, tile.advance(at, space.lane(width))));
  }
}

void StagedOperand::copy(const Index &slot, const TilePoint &at,
                         const Source &source) const {
  OpBuilder &builder = emitter.builder;
  const Buffer &buffer = *buffers[source.node];
  // A copy of no elements reads nothing, and fills the piece with zeros.
  Value count = product.holds(source.bounds);
  if (count) {
    Value all = emitter.materialize(Index(width));
    count = emitter.create<arith::SelectOp>(count, all,
                                            emitter.materialize(Index(0)));
  }
  Value from =
      emitter.materialize(space.atLane(buffer.address(space, source.point), 0));
  bool bypassesL1 = width * elementBytes(tile.elementType) == kWidestAccess;
  emitter.create<nvgpu::DeviceAsyncCopyOp>(
      tile.memory, tile.address(emitter, slot, at), buffer.flat(), from,
      builder.getIndexAttr(width), count,
      bypassesL1 ? builder.getUnitAttr() : nullptr);
}

Values StagedOperand::fetch(const Index &step, const Index &slot) {
  return product.where(hasPiece(), [&] {
    Values fetched;
    forEachPiece(step, [&](const TilePoint &at, const Source &source) {
      if (isAsync)
        return copy(slot, at, source);
      SmallVector<Element> loads;
      collectLoads(source, /*crossesGuards=*/false, loads);
      fetched.append(product.where(source.bounds, [&] {
        return llvm::map_to_vector(loads, [&](const Element &load) {
          return buffers[load.node]->load(emitter, load.point);
        });
      }));
    });
    return fetched;
  });
}

void StagedOperand::finish(const Index &step, const Index &slot,
                           ValueRange fetched) {
  if (isAsync)
    return;
  auto next = fetched.begin();
  auto compute = [&](const Source &source) -> Values {
    SmallVector<Element> loads;
    collectLoads(source, /*crossesGuards=*/false, loads);
    for (const Element &load : loads)
      product.evaluator.offer(nodes[load.node], load.point, *next++);
    return {product.evaluator.element(source.node, source.point)};
  };
  product.where(hasPiece(), [&] {
    forEachPiece(step, [&](const TilePoint &at, const Source &source) {
      // What is only moved was fetched as zero where it is outside.
      Value value =
          buffers[source.node] ? *next++ : product.where(source.bounds, [&] {
            return compute(source);
          })[0];
      tile.store(emitter, slot, at, emitter.broadcast(value, width));
    });
    return Values();
  });
}

} // namespace ingot
