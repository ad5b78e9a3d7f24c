// A single thread's part of a product: an outer product of a few rows and a few
// columns for each term.
//
// The parts interleave, so that neighbouring threads read neighbouring vectors
// of shared memory and meet in no bank. Where lines run across the terms, a
// thread has runs of one vector; where they run along them, single lines, of
// which it reads several terms at once.
//
//   columns of thread 1 of 16:   4 5 6 7  68 69 70 71     or   1 17 33 49 ...

#include "RegisterTile.h"
#include "ingot/Schedule/Alignment.h"
#include "ingot/Support/Constant.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace ingot {
namespace {

class ThreadTile : public RegisterTile {
public:
  ThreadTile(const ProductTile &product, Operands operands)
      : product(product), emitter(product.emitter), stage(product.stage),
        sides(product.geometry.sides), operands(operands) {
    const Index &thread = product.block.thread;
    workers = {emitter.space.floorDiv(thread, sides[1].workers()),
               emitter.space.mod(thread, sides[1].workers())};
    for (SharedTile *operand : operands)
      operand->unitBytes = operand->isAlongTerms ? kWidestAccess : 0;
  }

  Values zeros() const override {
    return Values(
        sides[0].part,
        emitter.broadcast(emitter.constant(stage.identity), sides[1].part));
  }
  Values accumulate(const Index &slot, Values sums) const override;
  std::vector<Row> place(const Values &sums) const override;

private:
  /// The elements that one read of an operand takes.
  int64_t readWidth(unsigned side) const {
    const SharedTile &operand = *operands[side];
    return std::min(kWidestAccess / elementBytes(operand.elementType),
                    operand.isAlongTerms ? operand.termSize : sides[side].part);
  }
  int64_t runLength(unsigned side) const {
    return operands[side]->isAlongTerms ? 1 : readWidth(side);
  }
  /// Where the thread's `i`th row or column is in the block's tile.
  Index position(unsigned side, int64_t i) const {
    int64_t run = runLength(side);
    return (workers[side] + i / run * sides[side].workers()) * run + i % run;
  }
  Value element(unsigned side, const Index &slot, int64_t i,
                int64_t term) const;

  const ProductTile &product;
  Emitter &emitter;
  const Node &stage;
  const std::array<ProductSide, 2> &sides;
  Operands operands;
  std::array<Index, 2> workers;
};

} // namespace

/// Takes an element from its vector, which is read when it is first needed.
Value ThreadTile::element(unsigned side, const Index &slot, int64_t i,
                          int64_t term) const {
  const SharedTile &operand = *operands[side];
  int64_t width = readWidth(side);
  int64_t lane = (operand.isAlongTerms ? term : i) % width;
  TilePoint start = operand.advance({position(side, i), term}, -lane);
  Emitter::Key key{operand.memory.getAsOpaquePointer(),
                   {slot, start.outer, start.term}};
  Value vector = emitter.recall(key);
  if (!vector) {
    vector = operand.load(emitter, slot, start, width);
    if (Type wide = withWidth(stage.elementType, width);
        wide != vector.getType())
      vector = stage.elementType.isInteger()
                   ? Value(emitter.create<arith::ExtSIOp>(wide, vector))
                   : emitter.create<arith::ExtFOp>(wide, vector);
    emitter.remember(std::move(key), vector);
  }
  return emitter.laneOf(vector, lane);
}

Values ThreadTile::accumulate(const Index &slot, Values sums) const {
  for (int64_t term = 0; term < product.geometry.step; ++term) {
    Value columns = emitter.perLane(
        sides[1].part, [&](int64_t j) { return element(1, slot, j, term); });
    for (auto [i, sum] : llvm::enumerate(sums))
      sum = product.evaluator.multiplyAdd(
          stage, element(0, slot, static_cast<int64_t>(i), term), columns, sum);
  }
  return sums;
}

std::vector<RegisterTile::Row> ThreadTile::place(const Values &sums) const {
  std::vector<Row> placed;
  int64_t run =
      std::min(runLength(1), kWidestAccess / elementBytes(stage.elementType));
  for (int64_t i = 0; i < sides[0].part; ++i) {
    placed.push_back({position(0, i), {}});
    for (int64_t j = 0; j < sides[1].part; j += run)
      placed.back().runs.push_back(
          {position(1, j), emitter.perLane(run, [&](int64_t lane) {
             return emitter.laneOf(sums[i], j + lane);
           })});
  }
  return placed;
}

std::unique_ptr<RegisterTile>
RegisterTile::onThreads(const ProductTile &product, Operands operands) {
  return std::make_unique<ThreadTile>(product, operands);
}

} // namespace ingot
