// How a scale moves from the result of each linear op to one of its operands.

#include "ingot/Dialect/Ingot/Transforms/Simplify/Scalable.h"

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Ingot/Transforms/Simplify/Passes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

#include "ingot/Dialect/Ingot/Transforms/Simplify/Scalable.cpp.inc"

namespace ingot {

using Moved = std::optional<ScaledOperand>;

template <typename Op>
static Value withShape(OpBuilder &builder, Value scale, ArrayRef<Dim> shape) {
  if (llvm::equal(shapeOf(scale), shape))
    return scale;
  return Op::create(builder, scale.getLoc(),
                    tensorType(shape, getElementTypeOrSelf(scale)), scale);
}

/// Moves a scale that varies along axis `from` alone to axis `to` of `operand`.
static Moved moveAlongAxis(OpBuilder &builder, Value scale, size_t from,
                           OpOperand &operand, size_t to) {
  Dim extent = shapeOf(scale)[from];
  if (product(shapeOf(scale)) != extent)
    return std::nullopt;
  Shape shape(shapeOf(operand.get()).size(), 1);
  shape[to] = extent;
  return {{&operand, withShape<ReshapeOp>(builder, scale, shape)}};
}

static Moved moveThrough(ConvOp op, OpBuilder &builder, Value scale) {
  // A narrow operand could hold neither the scale's range nor its digits.
  if (op.getAccumulator())
    return std::nullopt;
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
  if (op.getAccumulator())
    return std::nullopt;
  Shape whole = shapeOf(scale);
  ArrayRef<Dim> shape = whole;
  bool byRow = shape[shape.size() - 2] != 1;
  if (byRow && shape.back() != 1)
    return std::nullopt;
  OpOperand &operand = byRow ? op.getLhsMutable() : op.getRhsMutable();
  Shape target = shapeOf(operand.get());
  // Batches that share the operand must share the scale.
  if (product(shape.drop_back(target.size())) != 1)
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
  Shape from = shapeOf(op.getInput()), to = shapeOf(op.getType());
  if (product(from) != product(to) || product(to) == 0)
    return std::nullopt;
  Shape varying = shapeOf(scale), moved(from.size(), 1), spread(to.size(), 1);
  for (size_t i = 0, j = 0; i < from.size() && j < to.size();) {
    size_t firstFrom = i, firstTo = j;
    Dim inputs = from[i++], outputs = to[j++];
    while (inputs != outputs) {
      bool fewer =
          outputs.exactDiv(inputs) ||
          (!inputs.exactDiv(outputs) && inputs.typical() < outputs.typical());
      if (j == to.size() || (fewer && i < from.size()))
        inputs = inputs * from[i++];
      else
        outputs = outputs * to[j++];
    }
    if (product(ArrayRef(varying).slice(firstTo, j - firstTo)) == 1)
      continue;
    if (!inputs.isStatic())
      return std::nullopt;
    std::copy(&from[firstFrom], from.begin() + i, &moved[firstFrom]);
    std::copy(&to[firstTo], to.begin() + j, &spread[firstTo]);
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
