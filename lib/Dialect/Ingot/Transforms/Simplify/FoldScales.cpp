// Folds a constant scale into the weights that it follows, and merges constant
// adds. Together they fold BatchNorm into a convolution with a bias:
//
//   (conv(x, W) + b) * s + t   ->   conv(x, W * s) + (b * s + t)
//
// The scale moves up through adds and `Scalable` ops that have no other user,
// until it meets a constant. If it meets none, nothing changes. The products
// and sums of constants are left for `ingot-fold-constants`.
//
// Scalars that meet no constant and feed a product of two computed tensors, as
// in attention, move below it, where they need no pass over memory:
//
//   (q * s) · (k * s)   ->   (q · k) * s²

#include "ConstantValues.h"
#include "Term.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/Transforms/Simplify/Passes.h"
#include "ingot/Dialect/Ingot/Transforms/Simplify/Scalable.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cmath>

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_FOLDSCALESPASS
#include "ingot/Dialect/Ingot/Transforms/Simplify/Passes.h.inc"

/// How far a scale moves. It bounds the work for each op.
static constexpr int kMaximumSteps = 16;
/// How many nodes one op answers for. Each merge copies the list of them.
static constexpr size_t kMaximumNodes = 64;

/// Whether `a` broadcasts to `b`, which has its rank.
static bool fits(Value a, Value b) {
  return llvm::equal(shapeOf(a), shapeOf(b),
                     [](Dim x, Dim y) { return x == 1 || x == y; });
}

namespace {

/// Builds ops off to the side. They join the function only on `commit`.
class Draft : public OpBuilder {
public:
  Draft(MLIRContext *context, ConstantValues &constants)
      : OpBuilder(context), constants(constants) {
    setInsertionPointToEnd(&block);
  }

  void commit(Operation *before) {
    for (Operation &op : llvm::make_early_inc_range(block)) {
      op.moveBefore(before);
      constants.visit(&op);
    }
  }

private:
  Block block;
  ConstantValues &constants;
};

/// An op that a scale moves through. Either it has an operand to scale, or it
/// is an add.
struct Step {
  Operation *op;
  OpOperand *operand;
  Value scaledAddend;
};

} // namespace

/// Replaces `op` by `value`, whose op then answers for both in the report.
static void absorb(Operation *op, Value value) {
  value.getDefiningOp()->setLoc(
      FusedLoc::get(op->getContext(), {value.getLoc(), op->getLoc()}));
  op->getResult(0).replaceAllUsesWith(value);
  op->erase();
}

static bool canAbsorb(Value value) {
  auto nodes = dyn_cast<FusedLoc>(value.getLoc());
  return !nodes || nodes.getLocations().size() < kMaximumNodes;
}

static void foldScale(const Term &product, ConstantValues &constants) {
  Location loc = product.map->getLoc();
  Draft draft(loc.getContext(), constants);
  Value scale = product.buildConstant(draft);
  SmallVector<Step> steps;
  Value value = product.input;
  while (!constants.contains(value)) {
    Operation *op = value.getDefiningOp();
    if (!op || !value.hasOneUse() || steps.size() == kMaximumSteps ||
        op->getBlock() != product.map->getBlock())
      return;
    if (std::optional<Term> sum = Term::match(op, constants)) {
      Value addend = sum->buildConstant(draft);
      if (sum->multiplies || !(fits(scale, addend) || fits(addend, scale)))
        return;
      steps.push_back(
          {op, nullptr, elementwise<arith::MulFOp>(draft, loc, addend, scale)});
      value = sum->input;
      continue;
    }
    auto scalable = dyn_cast<Scalable>(op);
    std::optional<ScaledOperand> moved =
        scalable ? scalable.moveScale(draft, scale) : std::nullopt;
    if (!moved)
      return;
    steps.push_back({op, moved->operand});
    value = moved->operand->get();
    scale = moved->scale;
  }
  // Weights that others read too would be stored twice.
  if (!value.hasOneUse() || product.hasWildFactor())
    return;
  value = elementwise<arith::MulFOp>(draft, loc, value, scale);
  draft.commit(product.map);

  // The scale may be defined after these ops, so they move down to its use.
  OpBuilder builder(product.map);
  for (Step &step : llvm::reverse(steps)) {
    if (step.scaledAddend) {
      value = elementwise<arith::AddFOp>(builder, step.op->getLoc(), value,
                                         step.scaledAddend);
      step.op->getResult(0).replaceAllUsesWith(value);
      step.op->erase();
    } else {
      step.operand->set(value);
      step.op->moveBefore(product.map);
      value = step.op->getResult(0);
    }
  }
  absorb(product.map, value);
}

static void deferScales(MatmulOp matmul, const ConstantValues &constants) {
  // Further from 1, a scale may be what keeps the product finite.
  constexpr double kLimit = 256;
  if (llvm::any_of(matmul.getOperands(),
                   [&](Value operand) { return constants.contains(operand); }))
    return;
  double factor = 1;
  SmallVector<Location> locs;
  for (OpOperand &operand : matmul->getOpOperands()) {
    std::optional<Term> term =
        Term::match(operand.get().getDefiningOp(), constants);
    if (!term || !term->multiplies || !term->scalar || !term->map->hasOneUse())
      continue;
    double scalar = term->scalar.getValueAsDouble();
    if (std::isnan(scalar) || scalar < 1 / kLimit || scalar > kLimit)
      continue;
    factor = term->inverted ? factor / scalar : factor * scalar;
    locs.push_back(term->map.getLoc());
    operand.set(term->input);
    term->map.erase();
  }
  if (locs.empty())
    return;
  OpBuilder builder(matmul->getNextNode());
  auto scaled = MapOp::create(
      builder, builder.getFusedLoc(locs), matmul.getResult(),
      [&](OpBuilder &body, Location loc, ValueRange scalars) {
        Value constant = arith::ConstantOp::create(
            body, loc, body.getFloatAttr(scalars[0].getType(), factor));
        return arith::MulFOp::create(body, loc, scalars[0], constant);
      });
  matmul.getResult().replaceAllUsesExcept(scaled, scaled);
}

/// (x + a) + b  ->  x + (a + b)
static void mergeAdds(const Term &outer, ConstantValues &constants) {
  std::optional<Term> inner =
      Term::match(outer.input.getDefiningOp(), constants);
  if (!inner || inner->multiplies || !outer.input.hasOneUse())
    return;
  Draft draft(outer.map->getContext(), constants);
  Value a = inner->buildConstant(draft), b = outer.buildConstant(draft);
  // Adding a large scalar and taking it away again is a way to round.
  bool scalars =
      typeOf(a).getNumElements() == 1 && typeOf(b).getNumElements() == 1;
  if (scalars || !(fits(a, b) || fits(b, a)))
    return;
  Value both = elementwise<arith::AddFOp>(draft, outer.map->getLoc(), a, b);
  Value sum = elementwise<arith::AddFOp>(draft, inner->map->getLoc(),
                                         inner->input, both);
  draft.commit(outer.map);
  absorb(outer.map, sum);
  inner->map.erase();
}

namespace {

struct FoldScalesPass : impl::FoldScalesPassBase<FoldScalesPass> {
  void runOnOperation() override {
    ConstantValues constants;
    for (Operation *op : graphOps(getOperation())) {
      if (constants.visit(op))
        continue;
      if (auto matmul = dyn_cast<MatmulOp>(op))
        deferScales(matmul, constants);
      else if (std::optional<Term> term = Term::match(op, constants);
               term && canAbsorb(term->input))
        (term->multiplies ? foldScale : mergeAdds)(*term, constants);
    }
  }
};

} // namespace
} // namespace ingot
