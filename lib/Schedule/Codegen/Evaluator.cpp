#include "Evaluator.h"

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace ingot {

static Point atLane(IndexSpace &space, const Point &point, int64_t lane) {
  Point result;
  for (const Index &x : point)
    result.push_back(space.atLane(x, lane));
  return result;
}

static int64_t widthOf(const IndexSpace &space, const Point &point) {
  int64_t width = 1;
  for (const Index &x : point)
    width = std::max(width, space.width(x));
  return width;
}

/// One run of a stage's body. Values are generated when they are asked for.
class Evaluator::Body {
public:
  Body(Evaluator &evaluator, const Node &stage, const Point &loops)
      : evaluator(evaluator), emitter(evaluator.emitter), space(emitter.space),
        stage(stage), loops(loops) {
    if (stage.body)
      for (auto check : stage.body->getOps<cf::AssertOp>())
        assertAllLanes(check);
  }

  Value result(unsigned i) {
    return stage.body ? get(stage.values[i]) : read(stage.reads[0]);
  }

  Value get(Value value) {
    if (Value known = values.lookup(value))
      return known;
    Value generated = generate(value);
    return values[value] = generated;
  }

private:
  Value read(const Node::Read &operand) {
    return evaluator.element(operand.node, space.apply(operand.map, loops));
  }

  const Node::Read &readOf(Value value) {
    return *llvm::find_if(stage.reads, [&](const Node::Read &operand) {
      return operand.value == value;
    });
  }

  Value generate(Value value) {
    if (TypedAttr known; matchPattern(value, m_Constant(&known)))
      return emitter.constant(known);
    if (isa<BlockArgument>(value))
      return read(readOf(value));
    if (std::optional<Index> x = symbolic(value))
      return emitter.materialize(*x);
    Operation *op = value.getDefiningOp();
    if (auto extract = dyn_cast<tensor::ExtractOp>(op))
      return lookUp(extract);
    Values operands;
    for (Value operand : op->getOperands())
      operands.push_back(get(operand));
    return emitter.apply(op, operands)[cast<OpResult>(value).getResultNumber()];
  }

  /// An `index` value that follows from the loops alone.
  std::optional<Index> symbolic(Value value) {
    if (auto index = value.getDefiningOp<linalg::IndexOp>())
      return space.apply(stage.bodyIndices.getResult(index.getDim()), loops);
    if (auto constant = value.getDefiningOp<arith::ConstantIndexOp>())
      return constant.value();
    if (auto dim = value.getDefiningOp<DimOp>())
      return space.of(dim.getValue());
    Operation *op = value.getDefiningOp();
    if (!value.getType().isIndex() ||
        !isa_and_nonnull<affine::AffineApplyOp, arith::AddIOp, arith::SubIOp,
                         arith::MulIOp>(op))
      return std::nullopt;
    Point operands;
    for (Value operand : op->getOperands()) {
      std::optional<Index> x = symbolic(operand);
      if (!x)
        return std::nullopt;
      operands.push_back(*x);
    }
    if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
      return space.apply(apply.getAffineMap().getResult(0), operands,
                         apply.getAffineMap().getNumDims());
    if (isa<arith::MulIOp>(op))
      return space.multiply(operands[0], operands[1]);
    return isa<arith::AddIOp>(op) ? operands[0] + operands[1]
                                  : operands[0] - operands[1];
  }

  Value lookUp(tensor::ExtractOp extract) {
    unsigned id = readOf(extract.getTensor()).node;
    int64_t width = 1;
    for (Value index : extract.getIndices())
      if (!symbolic(index))
        width = std::max(width, widthOf(get(index)));
    // Where the computed indices differ between lanes, each reads on its own.
    return emitter.perLane(width, [&](int64_t lane) {
      Point point;
      for (auto [index, extent] : llvm::zip(
               extract.getIndices(), evaluator.algorithm.nodes[id].shape)) {
        std::optional<Index> x = symbolic(index);
        if (!x)
          x = emitter.variable(emitter.laneOf(get(index), lane),
                               {0, space.range(space.of(extent)).max - 1});
        point.push_back(width > 1 ? space.atLane(*x, lane) : *x);
      }
      return evaluator.element(id, point);
    });
  }

  void assertAllLanes(cf::AssertOp check) {
    Value holds = get(check.getArg());
    if (widthOf(holds) > 1)
      holds = emitter.create<vector::ReductionOp>(vector::CombiningKind::AND,
                                                  holds);
    emitter.create<cf::AssertOp>(holds, check.getMsgAttr());
  }

  Evaluator &evaluator;
  Emitter &emitter;
  IndexSpace &space;
  const Node &stage;
  const Point &loops;
  DenseMap<Value, Value> values;
};

Value Evaluator::element(unsigned id, const Point &point) {
  const Node &node = algorithm.nodes[id];
  Emitter::Key key{&node, point};
  if (Value known = emitter.recall(key))
    return known;
  Value value = loadTransposed(id, point);
  if (value)
    return value;
  if (buffers[id])
    value = buffers[id]->load(emitter, point);
  else if (node.kind == Node::Table)
    value = tableElement(node, point);
  else if (node.isReduction())
    value = reduceInline(node, point);
  else
    value = evaluate(node, point)[0];
  return emitter.remember(std::move(key), value);
}

/// Reads a vector that runs across an argument's contiguous axis as part of a
/// square block, whose other vectors an unrolled loop is about to read. Returns
/// null if the block's place along that axis is not known at compile time.
Value Evaluator::loadTransposed(unsigned id, const Point &point) {
  constexpr int64_t kMinWidth = 4;
  IndexSpace &space = emitter.space;
  const Node &node = algorithm.nodes[id];
  int64_t width = widthOf(space, point);
  if (node.kind != Node::Argument || node.panels || node.rank() < 2 ||
      node.strides.back() != 1 || width < kMinWidth ||
      !llvm::isPowerOf2_64(width) || space.width(point.back()) > 1)
    return nullptr;
  Index position = space.mod(point.back(), width),
        start = point.back() - position;
  if (!position.isConstant() ||
      space.isAtMost(start + width, space.of(node.shape.back())) != true)
    return nullptr;

  Values rows;
  for (int64_t lane = 0; lane < width; ++lane) {
    Point row = atLane(space, point, lane);
    row.back() = start + space.lane(width);
    rows.push_back(buffers[id]->load(emitter, row));
  }
  emitter.transpose(rows);
  Point neighbour = point;
  for (auto [i, column] : llvm::enumerate(rows)) {
    neighbour.back() = start + static_cast<int64_t>(i);
    emitter.remember({&node, neighbour}, column);
  }
  return rows[position.constant];
}

Value Evaluator::tableElement(const Node &node, const Point &point) {
  Index at;
  for (auto [x, extent] : llvm::zip(point, node.shape))
    at = at * extent.getStatic() + x;
  DenseElementsAttr table = node.table;
  return emitter.perLane(emitter.space.width(at), [&](int64_t lane) -> Value {
    Index position = emitter.space.atLane(at, lane);
    if (position.isConstant())
      return emitter.constant(
          cast<TypedAttr>(table.getValues<Attribute>()[position.constant]));
    auto flat = VectorType::get(table.getNumElements(), node.elementType);
    return emitter.create<vector::ExtractOp>(
        emitter.constant(cast<TypedAttr>(table.reshape(flat))),
        OpFoldResult(emitter.materialize(position)));
  });
}

Value Evaluator::reduceInline(const Node &stage, const Point &point) {
  SmallVector<int64_t> extents =
      typical(ArrayRef(stage.extents).drop_front(stage.rank()));
  SmallVector<int64_t> strides = computeStrides(extents);
  Value accumulator;
  for (int64_t term = 0; term < computeProduct(extents); ++term) {
    Point loops = point;
    for (int64_t position : delinearize(term, strides))
      loops.emplace_back(position);
    accumulator = accumulate(stage, loops, accumulator);
  }
  return accumulator ? accumulator : emitter.constant(stage.identity);
}

Value Evaluator::guarded(const Node &stage, const Point &loops, size_t first) {
  IndexSpace &space = emitter.space;
  Value fill = emitter.constant(stage.otherwise);
  std::optional<size_t> open;
  for (size_t i = stage.guards.size(); i-- > first;) {
    auto [expr, limit] = stage.guards[i];
    std::optional<bool> holds =
        space.isWithin(space.apply(expr, loops), space.of(limit));
    if (holds == false)
      return fill;
    if (!holds)
      open = i;
  }
  if (!open)
    return Body(*this, stage, loops).result(0);

  Index limit = space.of(stage.guards[*open].limit);
  Index x = space.apply(stage.guards[*open].expr, loops);
  if (space.width(x) > 1) {
    auto lanes = [&] {
      return emitter.perLane(space.width(x), [&](int64_t lane) {
        return guarded(stage, atLane(space, loops, lane), *open);
      });
    };
    Index first = space.atLane(x, 0), end = first + space.width(x);
    if (!space.isContiguous(x) || space.isAtMost(0, first) == false ||
        space.isAtMost(end, limit) == false)
      return lanes();
    Value startsInside = emitter.isAtMost(0, first);
    // Most vectors lie wholly inside.
    return emitter.branch(
        emitter.create<arith::AndIOp>(startsInside,
                                      emitter.isAtMost(end, limit)),
        [&]() -> Values {
          IndexSpace::Assumptions known(space);
          known.within(x, limit);
          return {emitter.broadcast(guarded(stage, loops, *open + 1),
                                    widthOf(space, loops))};
        },
        [&]() -> Values { return {lanes()}; })[0];
  }

  int64_t width = 1;
  return emitter.branch(
      emitter.isWithin(x, limit),
      [&]() -> Values {
        IndexSpace::Assumptions known(space);
        known.within(x, limit);
        Value value = guarded(stage, loops, *open + 1);
        width = widthOf(value);
        return {value};
      },
      [&]() -> Values { return {emitter.broadcast(fill, width)}; })[0];
}

Values Evaluator::evaluate(const Node &stage, const Point &loops) {
  if (!stage.guards.empty())
    return {guarded(stage, loops, 0)};
  Body body(*this, stage, loops);
  Values results;
  for (size_t i = 0; i < std::max<size_t>(stage.values.size(), 1); ++i)
    results.push_back(body.result(i));
  return results;
}

Value Evaluator::combine(const Node &stage, Value a, Value b) {
  if (!a)
    return b;
  Value result = emitter.apply(stage.combiner, {a, b})[0];
  // Ordering the two zeros would triple the cost of a maximum.
  if (Operation *op = result.getDefiningOp();
      isa<arith::MaximumFOp, arith::MinimumFOp>(op))
    op->setAttr("fastmath", arith::FastMathFlagsAttr::get(
                                op->getContext(), arith::FastMathFlags::nsz));
  return result;
}

Value Evaluator::multiplyAdd(const Node &stage, Value a, Value b,
                             Value accumulator) {
  Operation *multiply = stage.values[0].getDefiningOp();
  for (const Node::Read &read : stage.reads) {
    if (algorithm.nodes[read.node].kind != Node::Table)
      continue;
    if (read.value == multiply->getOperand(1))
      std::swap(a, b);
    if (matchPattern(a, m_AnyZeroFloat()))
      return accumulator;
    if (matchPattern(a, m_OneFloat()))
      return combine(stage, accumulator, b);
  }
  int64_t width = accumulator ? widthOf(accumulator) : 1;
  if (width == 1 || !isa<arith::MulFOp>(multiply))
    return combine(stage, accumulator, emitter.apply(multiply, {a, b})[0]);
  return emitter.create<vector::FMAOp>(
      emitter.broadcast(a, width), emitter.broadcast(b, width), accumulator);
}

Value Evaluator::accumulate(const Node &stage, const Point &loops,
                            Value accumulator) {
  if (!stage.isContraction() || !stage.guards.empty())
    return combine(stage, accumulator, evaluate(stage, loops)[0]);
  Body body(*this, stage, loops);
  Operation *multiply = stage.values[0].getDefiningOp();
  Value a = body.get(multiply->getOperand(0));
  Value b = body.get(multiply->getOperand(1));
  return multiplyAdd(stage, a, b, accumulator);
}

} // namespace ingot
