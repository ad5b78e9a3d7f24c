// Ops whose reads are not an affine function of the position, and so compute
// their indices in the stage's body.

#include "Families.h"

#include "ingot/Support/Location.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace ingot;

/// The position along `axis` that a padded position takes its value from.
static Value paddedIndex(ImplicitLocOpBuilder &b, StageBuilder &stages,
                         PadOp op, size_t axis) {
  auto evaluate = [&](AffineExpr index) { return stages.evaluate(b, index); };
  Dim low = op.getLow()[axis], extent = shapeOf(op.getInput())[axis];
  if (low == 0 && op.getHigh()[axis] == 0)
    return evaluate(stages.loop(axis));
  if (extent == 0 || extent == 1)
    return evaluate(stages.dim(0));

  // Whole periods keep a dynamic dividend from being negative.
  auto phase = [&](Dim period) {
    Dim start = isStatic({low, period}) ? 0 - low : low * (period - 1);
    return (stages.loop(axis) + stages.dim(start)) % stages.dim(period);
  };
  if (op.getMode() == PadMode::Wrap)
    return evaluate(phase(Dim::max(extent, 1)));
  if (op.getMode() == PadMode::Reflect) {
    Dim period = Dim::max(2 * (extent - 1), 1);
    Value forward = evaluate(phase(period));
    return arith::MinSIOp::create(b, forward,
                                  evaluate(stages.dim(period) - phase(period)));
  }
  Value index = evaluate(stages.loop(axis) - stages.dim(low));
  index = arith::MaxSIOp::create(b, index, evaluate(stages.dim(0)));
  return arith::MinSIOp::create(b, index, evaluate(stages.dim(extent - 1)));
}

/// Refuses a run in which `result` has elements but a dynamic axis that they
/// come from is empty, since no position on it is safe to read.
static void requireElements(StageBuilder &stages, Dim extent, Value result,
                            StringRef message) {
  if (!extent.isStatic())
    stages.require(extent - Dim::min(product(shapeOf(result)), 1),
                   aboutNode(stages.getLoc(), message));
}

/// An empty tensor has no element to give.
static Value elementOrZero(ImplicitLocOpBuilder &b, Value tensor,
                           ValueRange indices) {
  auto type = cast<RankedTensorType>(tensor.getType());
  if (llvm::is_contained(type.getShape(), 0))
    return arith::ConstantOp::create(b, b.getZeroAttr(type.getElementType()));
  return tensor::ExtractOp::create(b, tensor, indices);
}

/// A `tensor.pad` starts with a static amount. So where that is dynamic, it
/// puts one element in front, and a second stage repeats it.
static Value lowerConstantPad(PadOp op, StageBuilder &stages) {
  ArrayRef<Dim> low = op.getLow();
  auto fixed = llvm::map_to_vector(low, [](Dim amount) {
    return amount.isStatic() ? amount.getStatic() : 1;
  });
  Value padded =
      stages.pad("pad", op.getInput(), fixed, op.getHigh(), op.getValueAttr());
  if (isStatic(low))
    return padded;
  return stages.compute(
      "shift", op.getType().getElementType(), loopsOver(shapeOf(op)), {},
      [&](ImplicitLocOpBuilder &b, ValueRange) {
        SmallVector<Value> indices;
        for (auto [axis, amount] : llvm::enumerate(low)) {
          Value index = stages.evaluate(
              b, stages.loop(axis) - stages.dim(amount - fixed[axis]));
          if (!amount.isStatic())
            index = arith::MaxSIOp::create(
                b, index, arith::ConstantIndexOp::create(b, 0));
          indices.push_back(index);
        }
        return elementOrZero(b, padded, indices);
      });
}

static Value lowerPad(PadOp op, StageBuilder &stages) {
  if (op.getMode() == PadMode::Constant)
    return lowerConstantPad(op, stages);
  for (auto [from, to] : llvm::zip_equal(shapeOf(op.getInput()), shapeOf(op)))
    if (from != to)
      requireElements(stages, from, op, "an empty axis has nothing to repeat");
  return stages.compute(
      "pad", op.getType().getElementType(), loopsOver(shapeOf(op)), {},
      [&](ImplicitLocOpBuilder &b, ValueRange) {
        SmallVector<Value> indices;
        for (size_t axis = 0; axis < op.getLow().size(); ++axis)
          indices.push_back(paddedIndex(b, stages, op, axis));
        return elementOrZero(b, op.getInput(), indices);
      });
}

static constexpr StringLiteral kEmptyAxis =
    "an index points into an empty axis";

static std::string outOfRangeMessage(Location loc, Dim extent) {
  if (extent == 0)
    return aboutNode(loc, kEmptyAxis);
  return aboutNode(loc, "an index is outside [" + (0 - extent).str() + ", " +
                            (extent - 1).str() + "]");
}

/// Counts a negative index from the end. One out of range fails the run, which
/// carries on until its end, and so reads position 0 instead.
static Value checkedIndex(ImplicitLocOpBuilder &b, Value index, Dim extent) {
  if (index.getType().getIntOrFloatBitWidth() < 64)
    index = arith::ExtSIOp::create(b, b.getI64Type(), index);
  Value zero = arith::ConstantOp::create(b, b.getI64IntegerAttr(0));
  Value size;
  if (extent.isStatic())
    size =
        arith::ConstantOp::create(b, b.getI64IntegerAttr(extent.getStatic()));
  else
    size =
        arith::IndexCastOp::create(b, b.getI64Type(), DimOp::create(b, extent));
  Value negative =
      arith::CmpIOp::create(b, arith::CmpIPredicate::slt, index, zero);
  index = arith::SelectOp::create(b, negative,
                                  arith::AddIOp::create(b, index, size), index);
  Value inRange =
      arith::CmpIOp::create(b, arith::CmpIPredicate::ult, index, size);
  cf::AssertOp::create(b, inRange, outOfRangeMessage(b.getLoc(), extent));
  index = arith::SelectOp::create(b, inRange, index, zero);
  return arith::IndexCastOp::create(b, b.getIndexType(), index);
}

static Value lowerGather(GatherOp op, StageBuilder &stages) {
  size_t axis = op.getAxis(), rank = shapeOf(op).size();
  size_t afterIndices = axis + shapeOf(op.getIndices()).size();
  requireElements(stages, shapeOf(op.getInput())[axis], op, kEmptyAxis);
  StageAccess picks{op.getIndices(), {}};
  for (size_t loop = axis; loop < afterIndices; ++loop)
    picks.indices.push_back(stages.loop(loop));
  return stages.compute("gather", op.getType().getElementType(),
                        loopsOver(shapeOf(op)), picks,
                        [&](ImplicitLocOpBuilder &b, ValueRange elements) {
                          SmallVector<Value> indices;
                          for (size_t loop = 0; loop < axis; ++loop)
                            indices.push_back(linalg::IndexOp::create(b, loop));
                          indices.push_back(checkedIndex(
                              b, elements[0], shapeOf(op.getInput())[axis]));
                          for (size_t loop = afterIndices; loop < rank; ++loop)
                            indices.push_back(linalg::IndexOp::create(b, loop));
                          return elementOrZero(b, op.getInput(), indices);
                        });
}

void ingot::attachIndexingLowerings(MLIRContext &context) {
  attachLowering<lowerPad>(context);
  attachLowering<lowerGather>(context);
}
