#include "Flatten.h"

#include "ingot/Dialect/Ingot/IR/Ops.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::layout;

/// The first of the input's axes that make up the result's last axis, if whole
/// axes do.
static std::optional<int64_t> firstMergedAxis(Operation *reshape) {
  Shape from = shapeOf(reshape->getOperand(0));
  Shape to = shapeOf(reshape->getResult(0));
  if (to.empty() || !to.back().isStatic() || llvm::is_contained(from, 0))
    return std::nullopt;
  for (int64_t axis = 0; axis < std::ssize(from); ++axis)
    if (product(ArrayRef(from).drop_front(axis)) == to.back())
      return axis;
  return std::nullopt;
}

bool layout::isFlatten(Operation *op, const DenseSet<Operation *> &constants) {
  auto timesWeights = [&](Operation *user) {
    auto matmul = dyn_cast<MatmulOp>(user);
    return matmul && shapeOf(matmul.getRhs()).size() == 2 &&
           constants.contains(matmul.getRhs().getDefiningOp());
  };
  return isa<ReshapeOp>(op) && firstMergedAxis(op) &&
         llvm::all_of(op->getUsers(), timesWeights);
}

bool layout::canFoldIntoWeights(Operation *flatten, const AxisOrder &order) {
  Shape shape = shapeOf(flatten->getOperand(0));
  AxisOrder kept =
      withoutUnitAxes(identityOrder(firstMergedAxis(flatten).value()), shape);
  AxisOrder stored = withoutUnitAxes(order, shape);
  return ArrayRef(stored).take_front(kept.size()) == ArrayRef(kept);
}

void layout::foldIntoWeights(Operation *flatten, const AxisOrder &order) {
  int64_t first = firstMergedAxis(flatten).value();
  Shape merged = shapeOf(flatten->getOperand(0));
  merged.erase(merged.begin(), merged.begin() + first);
  AxisOrder permutation;
  for (int64_t axis : order)
    if (axis >= first)
      permutation.push_back(axis - first);
  permutation.push_back(std::ssize(merged));

  for (Operation *user : flatten->getUsers()) {
    auto matmul = cast<MatmulOp>(user);
    OpBuilder builder(matmul);
    Location loc = matmul.getLoc();
    RankedTensorType type = matmul.getRhs().getType();
    Shape split = merged;
    split.push_back(shapeOf(type).back());
    Value weights = ReshapeOp::create(builder, loc,
                                      tensorType(split, type.getElementType()),
                                      matmul.getRhs());
    weights = TransposeOp::create(builder, loc, weights, permutation);
    matmul.getRhsMutable().assign(
        ReshapeOp::create(builder, loc, type, weights));
  }
}
