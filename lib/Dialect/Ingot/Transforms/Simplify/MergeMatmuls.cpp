// Runs the products of one lhs with several constant matrices as one.
//
//   q = x · Wq + bq          y = x · concat(Wq, Wk) + concat(bq, bk)
//   k = x · Wk + bk    ->    q = slice(y), k = slice(y)
//
// Scales are in the weights by now. A product stays apart if another map reads
// it, which would no longer be its epilogue, if it is returned, which would
// take a copy, or if its matrix is used elsewhere, and so would be stored
// twice.

#include "ConstantValues.h"
#include "Term.h"
#include "ingot/Dialect/Ingot/Transforms/Simplify/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_MERGEMATMULSPASS
#include "ingot/Dialect/Ingot/Transforms/Simplify/Passes.h.inc"

namespace {

struct Projection {
  MatmulOp matmul;
  std::optional<Term> bias;

  Value result() { return bias ? bias->map.getResult() : matmul.getResult(); }
  int64_t columns() { return matmul.getType().getShape().back(); }
};

class Merger {
public:
  void run(func::FuncOp function);

private:
  std::optional<Projection> match(MatmulOp matmul) const;
  void hoist(Value constant, Operation *before);
  Value buildBias(OpBuilder &builder, Projection &projection);
  void merge(MutableArrayRef<Projection> projections);

  ConstantValues constants;
  DenseMap<Operation *, size_t> positions;
};

} // namespace

std::optional<Projection> Merger::match(MatmulOp matmul) const {
  Value matrix = matmul.getRhs();
  if (constants.contains(matmul.getLhs()) || !constants.contains(matrix) ||
      constants.blowsUp(matrix) || typeOf(matrix).getRank() != 2 ||
      !matrix.hasOneUse())
    return std::nullopt;
  Projection projection{matmul};
  if (matmul->hasOneUse()) {
    std::optional<Term> sum = Term::match(*matmul->user_begin(), constants);
    if (sum && !sum->multiplies && sum->map->getBlock() == matmul->getBlock() &&
        (!sum->tensor ||
         product(ArrayRef<Dim>(shapeOf(sum->tensor)).drop_back()) == 1))
      projection.bias = sum;
  }
  if (llvm::any_of(projection.result().getUsers(), [](Operation *user) {
        return isa<MapOp>(user) || user->hasTrait<OpTrait::IsTerminator>();
      }))
    return std::nullopt;
  return projection;
}

/// Moves the ops that compute `constant` up. Each call's `before` is no earlier
/// than the last one's.
void Merger::hoist(Value constant, Operation *before) {
  size_t limit = positions.lookup(before);
  SmallVector<std::pair<size_t, Operation *>> late;
  SmallVector<Value> pending = {constant};
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val().getDefiningOp();
    if (op->getBlock() != before->getBlock() || positions.lookup(op) <= limit)
      continue;
    late.emplace_back(std::exchange(positions[op], limit), op);
    llvm::append_range(pending, op->getOperands());
  }
  llvm::sort(late, llvm::less_first());
  for (auto [position, op] : late)
    op->moveBefore(before);
}

/// With an element for each column.
Value Merger::buildBias(OpBuilder &builder, Projection &projection) {
  RankedTensorType result = projection.matmul.getType();
  Shape shape(result.getRank(), 1);
  shape.back() = projection.columns();
  RankedTensorType type = tensorType(shape, result.getElementType());
  Location loc = projection.result().getLoc();
  if (!projection.bias)
    return ConstantOp::create(
        builder, loc,
        DenseElementsAttr::get(type,
                               FloatAttr::get(type.getElementType(), -0.0)));
  if (projection.bias->tensor)
    hoist(projection.bias->tensor, &*builder.getInsertionPoint());
  return builder.createOrFold<BroadcastOp>(
      loc, type, projection.bias->buildConstant(builder));
}

void Merger::merge(MutableArrayRef<Projection> projections) {
  MatmulOp first = projections.front().matmul;
  OpBuilder builder(first);
  bool hasBias = llvm::any_of(
      projections, [](const Projection &one) { return one.bias.has_value(); });
  SmallVector<Value> matrices, biases;
  SmallVector<Location> products, sums;
  for (Projection &projection : projections) {
    hoist(projection.matmul.getRhs(), first);
    matrices.push_back(projection.matmul.getRhs());
    products.push_back(projection.matmul.getLoc());
    if (hasBias)
      biases.push_back(buildBias(builder, projection));
    if (projection.bias)
      sums.push_back(projection.bias->map.getLoc());
  }

  int64_t rank = first.getType().getRank();
  Location loc = builder.getFusedLoc(products);
  Value all = MatmulOp::create(builder, loc, first.getLhs(),
                               ConcatOp::create(builder, loc, matrices, 1),
                               first.getAccumulatorAttr(), first.getTf32());
  if (hasBias) {
    loc = builder.getFusedLoc(sums);
    all = elementwise<arith::AddFOp>(
        builder, loc, all, ConcatOp::create(builder, loc, biases, rank - 1));
  }

  Shape starts(rank, 0);
  for (Projection &projection : projections) {
    Value result = projection.result();
    result.replaceAllUsesWith(SliceOp::create(builder, result.getLoc(), all,
                                              starts, shapeOf(result),
                                              SmallVector<int64_t>(rank, 1)));
    starts.back() = starts.back() + projection.columns();
  }
  for (Projection &projection : projections) {
    if (projection.bias)
      projection.bias->map.erase();
    projection.matmul.erase();
  }
}

void Merger::run(func::FuncOp function) {
  SmallVector<Operation *> ops = graphOps(function);
  for (auto [position, op] : llvm::enumerate(ops)) {
    positions[op] = position;
    constants.visit(op);
  }
  // Products merge if they also agree in the rhs's type and in how they sum.
  using Key = std::tuple<Value, Block *, Type, Attribute>;
  llvm::MapVector<Key, SmallVector<Projection, 3>> byLhs;
  for (Operation *op : ops)
    if (auto matmul = dyn_cast<MatmulOp>(op))
      if (std::optional<Projection> projection = match(matmul))
        byLhs[{matmul.getLhs(), op->getBlock(),
               matmul.getRhs().getType().getElementType(),
               op->getPropertiesAsAttribute()}]
            .push_back(*projection);
  for (auto &[lhs, projections] : byLhs)
    if (projections.size() > 1)
      merge(projections);
}

namespace {

struct MergeMatmulsPass : impl::MergeMatmulsPassBase<MergeMatmulsPass> {
  void runOnOperation() override { Merger().run(getOperation()); }
};

} // namespace
} // namespace ingot
