// Ops whose reads are not an affine function of the position, and so compute
// their indices in the stage's body.

#include "Families.h"

#include "ingot/Support/Location.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace ingot;

/// The position along `axis` that a padded position takes its value from.
static Value paddedIndex(ImplicitLocOpBuilder &b, PadOp op, size_t axis) {
  Value position = linalg::IndexOp::create(b, axis);
  int64_t low = op.getLow()[axis].getStatic(),
          extent = shapeOf(op.getInput())[axis];
  if (low == 0 && op.getHigh()[axis] == 0)
    return position;
  auto constant = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(b, value);
  };
  if (extent <= 1)
    return constant(0);
  auto apply = [&](AffineExpr expr) -> Value {
    return affine::AffineApplyOp::create(b, AffineMap::get(1, 0, expr),
                                         ValueRange(position));
  };

  AffineExpr shifted = b.getAffineDimExpr(0) - low;
  if (op.getMode() == PadMode::Wrap)
    return apply(shifted % extent);
  if (op.getMode() == PadMode::Reflect) {
    int64_t period = 2 * (extent - 1);
    Value forward = apply(shifted % period);
    return arith::MinSIOp::create(b, forward, apply(period - shifted % period));
  }
  Value index = apply(shifted);
  index = arith::MaxSIOp::create(b, index, constant(0));
  return arith::MinSIOp::create(b, index, constant(extent - 1));
}

/// An empty tensor has no element to give.
static Value elementOrZero(ImplicitLocOpBuilder &b, Value tensor,
                           ValueRange indices) {
  auto type = cast<RankedTensorType>(tensor.getType());
  if (type.getNumElements() == 0)
    return arith::ConstantOp::create(b, b.getZeroAttr(type.getElementType()));
  return tensor::ExtractOp::create(b, tensor, indices);
}

static Value lowerPad(PadOp op, StageBuilder &stages) {
  if (op.getMode() == PadMode::Constant)
    return stages.pad("pad", op.getInput(), getStatic(op.getLow()),
                      getStatic(op.getHigh()), op.getValueAttr());
  return stages.compute(
      "pad", op.getType().getElementType(), loopsOver(shapeOf(op)), {},
      [&](ImplicitLocOpBuilder &b, ValueRange) {
        SmallVector<Value> indices;
        for (size_t axis = 0; axis < op.getLow().size(); ++axis)
          indices.push_back(paddedIndex(b, op, axis));
        return elementOrZero(b, op.getInput(), indices);
      });
}

static std::string outOfRangeMessage(Location loc, int64_t extent) {
  std::vector<std::string> nodes = nodeNames(loc);
  std::string prefix = nodes.empty() ? "" : "node '" + nodes.front() + "': ";
  if (extent == 0)
    return prefix + "an index points into an empty axis";
  return llvm::formatv("{0}an index is outside [{1}, {2}]", prefix, -extent,
                       extent - 1);
}

/// Counts a negative index from the end. One out of range fails the run, which
/// carries on until its end, and so reads position 0 instead.
static Value checkedIndex(ImplicitLocOpBuilder &b, Value index,
                          int64_t extent) {
  if (index.getType().getIntOrFloatBitWidth() < 64)
    index = arith::ExtSIOp::create(b, b.getI64Type(), index);
  Value zero = arith::ConstantOp::create(b, b.getI64IntegerAttr(0));
  Value size = arith::ConstantOp::create(b, b.getI64IntegerAttr(extent));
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
