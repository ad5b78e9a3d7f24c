// How a scale moves from the result of each linear op to one of its operands.

#include "ingot/Dialect/Ingot/Transforms/Simplify/Scalable.h"

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/Transforms/Simplify/Passes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

#include "ingot/Dialect/Ingot/Transforms/Simplify/Scalable.cpp.inc"

namespace ingot {

using Moved = std::optional<ScaledOperand>;

static ArrayRef<int64_t> shapeOf(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getShape();
}

template <typename Op>
static Value withShape(OpBuilder &builder, Value scale,
                       ArrayRef<int64_t> shape) {
  if (shapeOf(scale) == shape)
    return scale;
  return Op::create(builder, scale.getLoc(),
                    cast<ShapedType>(scale.getType()).clone(shape), scale);
}

/// Moves a scale that varies along axis `from` alone to axis `to` of `operand`.
static Moved moveAlongAxis(OpBuilder &builder, Value scale, size_t from,
                           OpOperand &operand, size_t to) {
  int64_t extent = shapeOf(scale)[from];
  if (ShapedType::getNumElements(shapeOf(scale)) != extent)
    return std::nullopt;
  SmallVector<int64_t> shape(shapeOf(operand.get()).size(), 1);
  shape[to] = extent;
  return {{&operand, withShape<ReshapeOp>(builder, scale, shape)}};
}

static Moved moveThrough(ConvOp op, OpBuilder &builder, Value scale) {
  size_t last = op.getType().getRank() - 1;
  if (op.getLayout() == Layout::Nhwc)
    return moveAlongAxis(builder, scale, last, op.getWeightsMutable(), last);
  return moveAlongAxis(builder, scale, 1, op.getWeightsMutable(), 0);
}

static Moved moveThrough(Col2imOp op, OpBuilder &builder, Value scale) {
  return moveAlongAxis(builder, scale, op.getType().getRank() - 1,
                       op.getInputMutable(), shapeOf(op.getInput()).size() - 1);
}

/// A scale of the columns goes to the rhs, and one of the rows to the lhs.
static Moved moveThrough(MatmulOp op, OpBuilder &builder, Value scale) {
  ArrayRef<int64_t> shape = shapeOf(scale);
  bool byRow = shape[shape.size() - 2] != 1;
  if (byRow && shape.back() != 1)
    return std::nullopt;
  OpOperand &operand = byRow ? op.getLhsMutable() : op.getRhsMutable();
  ArrayRef<int64_t> target = shapeOf(operand.get());
  // Batches that share the operand must share the scale.
  if (ShapedType::getNumElements(shape.drop_back(target.size())) != 1)
    return std::nullopt;
  shape = shape.take_back(target.size());
  for (auto [extent, available] : llvm::zip_equal(shape, target))
    if (extent != 1 && extent != available)
      return std::nullopt;
  return {{&operand, withShape<ReshapeOp>(builder, scale, shape)}};
}

static Moved moveThrough(TransposeOp op, OpBuilder &builder, Value scale) {
  return {{&op.getInputMutable(),
           TransposeOp::create(builder, scale.getLoc(), scale,
                               invertPermutationVector(op.getPermutation()))}};
}

/// A reshape turns runs of axes into other runs of as many elements. A scale
/// that varies anywhere in a run is spelt out over all of it.
static Moved moveThrough(ReshapeOp op, OpBuilder &builder, Value scale) {
  ArrayRef<int64_t> from = shapeOf(op.getInput()), to = op.getType().getShape();
  if (ShapedType::isDynamicShape(from) || ShapedType::isDynamicShape(to) ||
      llvm::is_contained(to, 0))
    return std::nullopt;
  SmallVector<int64_t> moved(from.size(), 1), spread(to.size(), 1);
  for (size_t i = 0, j = 0; i < from.size() && j < to.size();) {
    size_t firstFrom = i, firstTo = j;
    int64_t inputs = from[i++], outputs = to[j++];
    while (inputs != outputs) {
      if (inputs < outputs)
        inputs *= from[i++];
      else
        outputs *= to[j++];
    }
    ArrayRef<int64_t> run = shapeOf(scale).slice(firstTo, j - firstTo);
    if (ShapedType::getNumElements(run) == 1)
      continue;
    llvm::copy(from.slice(firstFrom, i - firstFrom), &moved[firstFrom]);
    llvm::copy(to.slice(firstTo, j - firstTo), &spread[firstTo]);
  }
  Value whole = withShape<BroadcastOp>(builder, scale, spread);
  return {{&op.getInputMutable(), withShape<ReshapeOp>(builder, whole, moved)}};
}

namespace {

template <typename Op>
struct Model : Scalable::ExternalModel<Model<Op>, Op> {
  Moved moveScale(Operation *op, OpBuilder &builder, Value scale) const {
    return moveThrough(cast<Op>(op), builder, scale);
  }
};

} // namespace

template <typename... Ops>
static void attach(MLIRContext &context) {
  (Ops::template attachInterface<Model<Ops>>(context), ...);
}

void registerSimplifyInterfaces(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, IngotDialect *) {
    attach<Col2imOp, ConvOp, MatmulOp, ReshapeOp, TransposeOp>(*context);
  });
}

} // namespace ingot
