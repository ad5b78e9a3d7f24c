// Moves a reshape below a map, so that the map can join the reshape's producer.
//
//   map(reshape(matmul), b)   ->   reshape(map(matmul, reshape(b)))
//
// Each broadcast must have a counterpart in the producer's shape, and no
// operand may come from later work, which the map would rather join.

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Ingot/Transforms/Fusion/Interfaces.h"
#include "ingot/Dialect/Ingot/Transforms/Fusion/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot {
#define GEN_PASS_DEF_SINKRESHAPESPASS
#include "ingot/Dialect/Ingot/Transforms/Fusion/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

static RankedTensorType withShape(Value value, ArrayRef<Dim> shape) {
  return tensorType(shape, cast<ShapedType>(value.getType()).getElementType());
}

/// The shape in which `operand`, which broadcasts to `from`, broadcasts to the
/// same elements of `to`. There is none if an axis of `to` is part repeated.
static std::optional<Shape> rebroadcast(ArrayRef<Dim> operand,
                                        ArrayRef<Dim> from, ArrayRef<Dim> to) {
  Shape shape;
  // The current run of axes that are all repeated or all kept, and how much of
  // it is left.
  size_t next = 0;
  Dim left = 1;
  bool repeated = false;
  for (Dim extent : to) {
    while (left == 1 && next < from.size()) {
      repeated = operand[next] != from[next];
      for (; next < from.size() &&
             (from[next] == 1 || repeated == (operand[next] != from[next]));
           ++next)
        left = left * from[next];
    }
    std::optional<Dim> rest = left.exactDiv(extent);
    if (!rest)
      return std::nullopt;
    left = *rest;
    shape.push_back(repeated ? 1 : extent);
  }
  return shape;
}

namespace {

class Sinker {
public:
  void run(Block &block);

private:
  bool isWorthSinking(ReshapeOp reshape, Operation *map) const;
  bool sink(ReshapeOp reshape, Operation *map);

  /// For each value, the number of the last op in its past that is the core of
  /// a kernel.
  DenseMap<Value, size_t> origins;
};

} // namespace

void Sinker::run(Block &block) {
  size_t number = 0;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    FusionRole role = fusionRole(&op);
    size_t origin = 0;
    for (Value operand : op.getOperands())
      origin = std::max(origin, origins.lookup(operand));
    bool isCore = role == FusionRole::Anchor || role == FusionRole::Reduction ||
                  role == FusionRole::Opaque || role == FusionRole::Outside;
    if (isCore && op.getNumOperands() != 0)
      origin = ++number;
    for (Value result : op.getResults())
      origins[result] = origin;

    if (role != FusionRole::Map)
      continue;
    for (Value operand : op.getOperands()) {
      auto reshape = operand.getDefiningOp<ReshapeOp>();
      if (reshape && isWorthSinking(reshape, &op) && sink(reshape, &op))
        break;
    }
  }
}

bool Sinker::isWorthSinking(ReshapeOp reshape, Operation *map) const {
  Value source = reshape.getInput();
  Shape shape = shapeOf(map->getResult(0));
  if (!isa<OpResult>(source) || shape != shapeOf(reshape.getResult()) ||
      product(shape) == 0 || product(shape) != product(shapeOf(source)) ||
      origins.lookup(source) != origins.lookup(map->getResult(0)))
    return false;
  // The square in a norm is better off in the reduction's kernel.
  auto reduces = [](Operation *user) {
    return fusionRole(user) == FusionRole::Reduction;
  };
  auto isMap = [&](Operation *user) { return user == map; };
  if (llvm::all_of(map->getUsers(), reduces) &&
      !llvm::all_of(reshape->getUsers(), isMap))
    return false;
  FusionRole role = fusionRole(source.getDefiningOp());
  return role == FusionRole::Anchor || role == FusionRole::Map ||
         role == FusionRole::Reduction;
}

bool Sinker::sink(ReshapeOp reshape, Operation *map) {
  Value result = map->getResult(0);
  Type type = result.getType();
  Shape shape = shapeOf(reshape.getInput());
  SmallVector<RankedTensorType> types;
  for (Value operand : map->getOperands()) {
    auto reshaped = rebroadcast(shapeOf(operand), shapeOf(type), shape);
    if (!reshaped)
      return false;
    types.push_back(withShape(operand, *reshaped));
  }

  OpBuilder builder(map);
  Location loc = reshape.getLoc();
  for (auto [operand, wanted] : llvm::zip_equal(map->getOpOperands(), types)) {
    auto view = operand.get().getDefiningOp<ReshapeOp>();
    Value source = view ? view.getInput() : operand.get();
    if (source.getType() != wanted) {
      size_t origin = origins.lookup(source);
      source = builder.createOrFold<ReshapeOp>(loc, wanted, source);
      origins[source] = origin;
    }
    operand.set(source);
    if (view && view.use_empty())
      view.erase();
  }
  builder.setInsertionPointAfter(map);
  result.setType(withShape(result, shape));
  auto sunk = ReshapeOp::create(builder, loc, type, result);
  result.replaceAllUsesExcept(sunk, sunk);
  origins[sunk] = origins.lookup(result);
  return true;
}

namespace {

struct SinkReshapesPass : ingot::impl::SinkReshapesPassBase<SinkReshapesPass> {
  void runOnOperation() override {
    for (Block &block : getOperation().getBody())
      Sinker().run(block);
  }
};

} // namespace
