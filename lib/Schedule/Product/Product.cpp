// The main loop of a block product. With a depth of 3:
//
//   fetch steps 0 and 1
//   for each step s:
//     wait for step s; barrier
//     start to fetch step s + 2, into the slot that step s - 1 has left
//     sums += the product of step s
//     finish the fetch, if it goes through registers
//
// The one barrier both publishes a slot and frees another.

#include "Product.h"

#include "RegisterTile.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace ingot {

/// Generates `count` runs of `body`, which pass on the values that it returns.
static Values rolledLoop(Emitter &emitter, const Index &count,
                         const Values &first,
                         function_ref<Values(const Index &, Values)> body) {
  if (count == 1)
    return body(0, first);
  Value zero = emitter.materialize(Index(0)), end = emitter.materialize(count);
  auto loop = emitter.create<scf::ForOp>(
      zero, end, emitter.materialize(Index(1)), first,
      [](OpBuilder &, Location, Value, ValueRange) {});
  // ptxas would unroll a short loop, start all its loads at once, and spill.
  MLIRContext *context = loop.getContext();
  auto never = LLVM::LoopUnrollAttr::get(context, BoolAttr::get(context, true),
                                         {}, {}, {}, {}, {}, {});
  loop->setAttr("loop_annotation", LLVM::LoopAnnotationAttr::get(
                                       context, {}, {}, {}, never, {}, {}, {},
                                       {}, {}, {}, {}, {}, {}, {}, {}));
  Emitter::Scope scope(emitter, loop.getBody());
  Index i = emitter.variable(
      loop.getInductionVar(),
      {0, std::max<int64_t>(emitter.space.range(count).max - 1, 0)});
  emitter.create<scf::YieldOp>(
      body(i, Values(ValueRange(loop.getRegionIterArgs()))));
  return loop.getResults();
}

namespace {

class MainLoop {
public:
  explicit MainLoop(const ProductTile &product)
      : product(product), emitter(product.emitter),
        depth(product.geometry.depth),
        steps(emitter.space.ceilDiv(product.terms(), product.geometry.step)),
        operands{{product, product.geometry.sides[0]},
                 {product, product.geometry.sides[1]}},
        registers((product.geometry.mmaDepth ? RegisterTile::onTensorCores
                                             : RegisterTile::onThreads)(
            product, {&operands[0].tile, &operands[1].tile})) {}

  /// Returns this thread's sums, once the block is done with shared memory.
  std::vector<RegisterTile::Row> run();

private:
  bool hasAsync() const { return operands[0].isAsync || operands[1].isAsync; }
  void stage(const Index &step, const Index &slot,
             function_ref<void()> meanwhile);
  void awaitAllBut(int64_t pending);
  Values iterate(const Index &step, Values carried);

  const ProductTile &product;
  Emitter &emitter;
  int64_t depth;
  Index steps;
  StagedOperand operands[2];
  std::unique_ptr<RegisterTile> registers;
};

} // namespace

/// Brings a step's tiles into a slot, if there is such a step.
void MainLoop::stage(const Index &step, const Index &slot,
                     function_ref<void()> meanwhile) {
  auto ifAny = [&](function_ref<Values()> inside) {
    return product.where(Bound{step, steps}, [&] {
      IndexSpace::Assumptions known(emitter.space);
      known.within(step, steps);
      return inside();
    });
  };
  size_t ofRows = 0;
  Values fetched = ifAny([&] {
    Values both = operands[0].fetch(step, slot);
    ofRows = both.size();
    both.append(operands[1].fetch(step, slot));
    return both;
  });
  // Even an empty group counts, so that every wait can be for the same number.
  if (hasAsync())
    emitter.create<NVVM::CpAsyncCommitGroupOp>();
  meanwhile();
  if (operands[0].isAsync && operands[1].isAsync)
    return;
  ifAny([&] {
    operands[0].finish(step, slot, ArrayRef(fetched).take_front(ofRows));
    operands[1].finish(step, slot, ArrayRef(fetched).drop_front(ofRows));
    return Values();
  });
}

void MainLoop::awaitAllBut(int64_t pending) {
  if (hasAsync())
    emitter.create<NVVM::CpAsyncWaitGroupOp>(static_cast<uint32_t>(pending));
  product.block.synchronize();
}

/// `carried` holds the sums, then the slots to read and to fill.
Values MainLoop::iterate(const Index &step, Values carried) {
  Value free = carried.pop_back_val(), full = carried.pop_back_val();
  Index slot = emitter.variable(full, {0, depth - 1});
  awaitAllBut(depth - 2);
  stage(step + (depth - 1), emitter.variable(free, {0, depth - 1}),
        [&] { carried = registers->accumulate(slot, std::move(carried)); });
  Value wraps = emitter.isAtMost(depth - 1, slot);
  Value next = emitter.materialize(slot + 1);
  carried.append({emitter.create<arith::SelectOp>(
                      wraps, emitter.materialize(Index(0)), next),
                  full});
  return carried;
}

std::vector<RegisterTile::Row> MainLoop::run() {
  Values sums = registers->zeros();
  if (depth == 1)
    return registers->place(rolledLoop(
        emitter, steps, sums, [&](const Index &step, Values carried) {
          stage(step, 0, [] {});
          awaitAllBut(0);
          carried = registers->accumulate(0, std::move(carried));
          product.block.synchronize();
          return carried;
        }));

  for (int64_t step = 0; step < depth - 1; ++step)
    stage(step, step, [] {});
  for (int64_t slot : {int64_t{0}, depth - 1})
    sums.push_back(emitter.materialize(Index(slot)));
  sums =
      rolledLoop(emitter, steps, sums, [&](const Index &step, Values carried) {
        return iterate(step, std::move(carried));
      });
  product.block.synchronize();
  sums.pop_back_n(2);
  return registers->place(sums);
}

static void storeSums(const ProductTile &product, const Buffer &result,
                      bool isScratch, ArrayRef<RegisterTile::Row> rows) {
  Emitter &emitter = product.emitter;
  IndexSpace &space = emitter.space;
  Point point = product.origin;
  // Moves `point` to a place in the tile, and says whether that is to be
  // stored.
  auto moveTo = [&](const ProductSide &side, const Index &place) {
    const auto &[start, extent, isExact] = product.box[side.axis];
    point[side.axis] = product.origin[side.axis] + place;
    // Scratch has room for the largest box, so a ragged one needs no test.
    std::optional<int64_t> room =
        isScratch ? space.bound(extent) : std::nullopt;
    if (room && side.axis + 1 == point.size())
      room = llvm::divideCeilSigned(*room, kProductRun) * kProductRun;
    return Bound{point[side.axis] - start, room ? *room : extent};
  };
  auto storeRun = [&](const Index &column, Value value) {
    const ProductSide &columns = product.geometry.sides[1];
    int64_t width = widthOf(value);
    Bound bound = moveTo(columns, column + space.lane(width));
    bool isWhole = space.isWithin(bound.x, bound.limit) == true ||
                   (space.divisorOf(space.atLane(bound.x, 0)) % width == 0 &&
                    space.divisorOf(bound.limit) % width == 0);
    for (int64_t lane = 0; lane < (isWhole ? 1 : width); ++lane)
      product.where(isWhole ? bound : moveTo(columns, column + lane), [&] {
        result.store(emitter, point,
                     isWhole ? value : emitter.laneOf(value, lane));
        return Values();
      });
  };
  for (const RegisterTile::Row &row : rows)
    product.where(moveTo(product.geometry.sides[0], row.row), [&] {
      for (const RegisterTile::Run &run : row.runs)
        storeRun(run.column, run.value);
      return Values();
    });
}

static ProductGeometry geometryOf(const Plan &plan, unsigned id) {
  return llvm::cantFail(
      ProductGeometry::read(plan, typicalNests(plan)[id], id));
}

int64_t sharedBytesAfter(const Plan &plan, unsigned id) {
  int64_t most = 0;
  for (auto [other, stage] : llvm::enumerate(plan.stages)) {
    bool isDone = other <= id && (stage.placement == StagePlan::Root ||
                                  stage.site.isAt(plan.stages[id].site));
    if (stage.nest.isProduct() && !isDone)
      most = std::max(most, geometryOf(plan, other).sharedBytes());
  }
  return most;
}

void generateProduct(Emitter &emitter, Evaluator &evaluator, ThreadBlock &block,
                     const Plan &plan, unsigned id, const Box &box,
                     function_ref<const Buffer &()> result) {
  IndexSpace &space = emitter.space;
  const Node &stage = plan.algorithm.nodes[id];
  ProductGeometry geometry = geometryOf(plan, id);

  // The tiles that cover the box. Along any other axis, a tile has one element.
  Point first, counts;
  SmallVector<int64_t> sizes(box.size(), 1);
  for (const Interval &interval : box)
    first.push_back(interval.start);
  for (const ProductSide &side : geometry.sides) {
    sizes[side.axis] = side.tile;
    if (side.isGrouped)
      first[side.axis] =
          first[side.axis] - space.mod(first[side.axis], side.tile);
  }
  Index tiles = 1;
  for (auto [interval, start, size] : llvm::zip(box, first, sizes)) {
    Index span = interval.start + interval.extent - start;
    counts.push_back(
        space.isAtMost(span, size) == true ? 1 : space.ceilDiv(span, size));
    tiles = space.multiply(tiles, counts.back());
  }

  // A lone tile's result can take the place of its operands.
  const Buffer *buffer = nullptr;
  if (tiles != 1) {
    llvm::SaveAndRestore kept(
        block.keptSharedBytes,
        std::max(block.keptSharedBytes, geometry.sharedBytes()));
    buffer = &result();
  }
  rolledLoop(emitter, tiles, {}, [&](Index tile, Values none) {
    ProductTile product{emitter, evaluator, block, plan,
                        stage,   geometry,  box,   first};
    for (unsigned axis = box.size(); axis-- > 0;) {
      product.origin[axis] =
          first[axis] + space.mod(tile, counts[axis]) * sizes[axis];
      tile = space.floorDiv(tile, counts[axis]);
    }
    std::vector<RegisterTile::Row> sums;
    {
      ThreadBlock::Frame frame(block);
      sums = MainLoop(product).run();
    }
    storeSums(product, buffer ? *buffer : result(),
              plan.stages[id].placement == StagePlan::At, sums);
    return none;
  });
}

} // namespace ingot
