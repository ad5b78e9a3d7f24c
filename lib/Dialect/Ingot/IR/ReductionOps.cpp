// Ops that combine elements: reduce, pool and matmul.

#include "Folding.h"
#include "Inference.h"
#include "ingot/Dialect/Ingot/IR/Combiner.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace ingot {

static LogicalResult checkCombiner(OptionalLoc loc, Combiner combiner,
                                   Type element) {
  bool integersOnly = combiner == Combiner::Umax || combiner == Combiner::Umin;
  if (isa<IntegerType>(element) || (!integersOnly && isa<FloatType>(element)))
    return success();
  return emitOptionalError(loc, "expected integers",
                           integersOnly ? "" : " or floats", " for '",
                           stringifyCombiner(combiner), "', but got ", element);
}

LogicalResult ReduceOp::inferReturnTypes(MLIRContext *, OptionalLoc loc,
                                         Adaptor op,
                                         SmallVectorImpl<Type> &types) {
  RankedTensorType input = typeOf(op.getInput());
  if (failed(checkCombiner(loc, op.getCombiner(), input.getElementType())))
    return failure();
  Shape shape = shapeOf(input);
  int64_t previous = -1;
  for (int64_t axis : op.getAxes()) {
    if (failed(checkAxis(loc, axis, input.getRank())))
      return failure();
    if (axis <= previous)
      return emitOptionalError(loc, "expected ascending axes, but got [",
                               op.getAxes(), "]");
    shape[axis] = 1;
    previous = axis;
  }
  types.push_back(withShape(input, shape));
  return success();
}

OpFoldResult ReduceOp::fold(FoldAdaptor adaptor) {
  RankedTensorType type = typeOf(getInput());
  if (type == getType())
    return getInput();
  if (!isSmall(type))
    return {};
  std::optional<Elements> input = Elements::of(adaptor.getInput());
  if (!input)
    return {};

  Type element = type.getElementType();
  Block step;
  step.addArguments({element, element}, {getLoc(), getLoc()});
  OpBuilder builder(getContext());
  builder.setInsertionPointToStart(&step);
  Value combined = combine(builder, getLoc(), getCombiner(),
                           step.getArgument(0), step.getArgument(1));

  SmallVector<int64_t> extents = llvm::map_to_vector(
      getAxes(), [&](int64_t axis) { return type.getDimSize(axis); });
  return tabulate(getType(), [&](Index index) {
    Attribute total = identityOf(getCombiner(), element);
    SmallVector<int64_t> source(index);
    for (int64_t i = 0; total && i < ShapedType::getNumElements(extents); ++i) {
      for (auto [axis, position] :
           llvm::zip_equal(getAxes(), delinearize(i, computeStrides(extents))))
        source[axis] = position;
      total = evaluateScalars(step, {total, input->at(source)}, combined);
    }
    return total;
  });
}

LogicalResult PoolOp::inferReturnTypes(MLIRContext *, OptionalLoc loc,
                                       Adaptor op,
                                       SmallVectorImpl<Type> &types) {
  RankedTensorType input = typeOf(op.getInput());
  if (failed(checkCombiner(loc, op.getCombiner(), input.getElementType())) ||
      failed(checkEntries(loc, "window", op.getWindow(), input.getRank(), 1)))
    return failure();
  FailureOr<Shape> shape =
      Window::of(op, op.getWindow()).positions(loc, shapeOf(input));
  if (failed(shape))
    return failure();
  types.push_back(withShape(input, *shape));
  return success();
}

OpFoldResult PoolOp::fold(FoldAdaptor) {
  auto all = [](ArrayRef<int64_t> values, int64_t value) {
    return llvm::count(values, value) == std::ssize(values);
  };
  if (all(getWindow(), 1) && all(getStrides(), 1) && all(getLow(), 0) &&
      all(getHigh(), 0))
    return getInput();
  return {};
}

LogicalResult MatmulOp::inferReturnTypes(MLIRContext *, OptionalLoc loc,
                                         Adaptor op,
                                         SmallVectorImpl<Type> &types) {
  RankedTensorType lhs = typeOf(op.getLhs()), rhs = typeOf(op.getRhs());
  FailureOr<Type> element =
      productType(loc, lhs, rhs, op.getAccumulatorAttr(), op.getTf32());
  if (failed(element))
    return failure();
  if (lhs.getRank() < 2)
    return emitOptionalError(loc, "expected an lhs of rank 2 or more, but got ",
                             lhs);
  if (rhs.getRank() != 2 && rhs.getRank() != lhs.getRank())
    return emitOptionalError(loc, "expected an rhs of rank 2, or of rank ",
                             lhs.getRank(), " like the lhs, but got ", rhs);
  Shape shape = shapeOf(lhs), other = shapeOf(rhs);
  Dim columns = shape.back(), rows = other[other.size() - 2];
  if (columns != rows)
    return emitOptionalError(loc, "the lhs has ", columns.str(),
                             " columns, but the rhs has ", rows.str(), " rows");

  shape.back() = other.back();
  for (auto [axis, extent] : llvm::enumerate(ArrayRef(other).drop_back(2))) {
    std::optional<Dim> batch = broadcastExtent(shape[axis], extent);
    if (!batch)
      return emitOptionalError(loc, "batch extents ", shape[axis].str(),
                               " and ", extent.str(), " on axis ", axis,
                               " do not broadcast");
    shape[axis] = *batch;
  }
  types.push_back(tensorType(shape, *element));
  return success();
}

} // namespace ingot
