// Ops that put a tensor together from pieces: concat, pad and gather.

#include "Folding.h"
#include "Inference.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"

using namespace mlir;

namespace ingot {

static int64_t addExtents(int64_t a, int64_t b) {
  return ShapedType::isDynamic(a) || ShapedType::isDynamic(b)
             ? ShapedType::kDynamic
             : a + b;
}

LogicalResult ConcatOp::inferReturnTypes(MLIRContext *, OptionalLoc loc,
                                         Adaptor op,
                                         SmallVectorImpl<Type> &types) {
  if (op.getInputs().empty())
    return emitOptionalError(loc, "expected at least 1 input, but got 0");
  RankedTensorType first = typeOf(op.getInputs().front());
  if (failed(checkAxis(loc, op.getAxis(), first.getRank())))
    return failure();
  SmallVector<int64_t> shape(first.getShape());
  for (Value input : op.getInputs().drop_front()) {
    RankedTensorType type = typeOf(input);
    if (failed(checkSameElementType(loc, first, type)))
      return failure();
    if (type.getRank() != first.getRank())
      return emitOptionalError(loc, "expected an input of rank ",
                               first.getRank(), ", but got ", type);
    for (auto [axis, extent] : llvm::enumerate(type.getShape())) {
      if (axis == op.getAxis())
        shape[axis] = addExtents(shape[axis], extent);
      else if (!mayEqual(shape[axis], extent))
        return emitOptionalError(loc, "expected extent ", shape[axis],
                                 " on axis ", axis, ", but got ", extent);
      else if (ShapedType::isStatic(extent))
        shape[axis] = extent;
    }
  }
  types.push_back(first.clone(shape));
  return success();
}

OpFoldResult ConcatOp::fold(FoldAdaptor adaptor) {
  if (getInputs().size() == 1)
    return getInputs().front();
  if (!getType().hasStaticShape())
    return {};
  uint64_t axis = getAxis();
  auto length = [&](Value input) { return typeOf(input).getDimSize(axis); };
  SmallVector<Value> filled = llvm::filter_to_vector(
      getInputs(), [&](Value input) { return length(input) != 0; });
  if (filled.size() == 1 && filled.front().getType() == getType())
    return filled.front();

  if (isSmall(getType())) {
    if (auto inputs = Elements::ofAll(adaptor.getInputs()))
      return tabulate(getType(), [&](Index index) {
        SmallVector<int64_t> source(index);
        size_t piece = 0;
        while (source[axis] >= length(getInputs()[piece]))
          source[axis] -= length(getInputs()[piece++]);
        return (*inputs)[piece].at(source);
      });
  }

  auto isStatic = [](Value input) { return typeOf(input).hasStaticShape(); };
  if (filled.size() == getInputs().size() || llvm::none_of(filled, isStatic))
    return {};
  getInputsMutable().assign(filled);
  return getResult();
}

static LogicalResult checkPadValue(OptionalLoc loc, PadMode mode,
                                   TypedAttr value, Type element) {
  if (mode != PadMode::Constant)
    return value ? emitOptionalError(loc, "expected no value in '",
                                     stringifyPadMode(mode), "' mode, but got ",
                                     value)
                 : success();
  if (!value)
    return emitOptionalError(loc, "expected a value in 'constant' mode");
  if (!isa<IntegerAttr, FloatAttr>(value) || value.getType() != element)
    return emitOptionalError(loc, "expected a value of type ", element,
                             ", but got ", value);
  return success();
}

LogicalResult PadOp::inferReturnTypes(MLIRContext *, OptionalLoc loc,
                                      Adaptor op,
                                      SmallVectorImpl<Type> &types) {
  RankedTensorType input = typeOf(op.getInput());
  if (failed(checkEntries(loc, "low", op.getLow(), input.getRank(), 0)) ||
      failed(checkEntries(loc, "high", op.getHigh(), input.getRank(), 0)) ||
      failed(checkPadValue(loc, op.getMode(), op.getValueAttr(),
                           input.getElementType())))
    return failure();
  SmallVector<int64_t> shape;
  for (auto [axis, extent, low, high] :
       llvm::enumerate(input.getShape(), op.getLow(), op.getHigh())) {
    if (extent == 0 && low + high > 0 && op.getMode() != PadMode::Constant)
      return emitOptionalError(loc, "'", stringifyPadMode(op.getMode()),
                               "' padding needs elements on axis ", axis,
                               ", but it is empty");
    shape.push_back(addExtents(extent, low + high));
  }
  types.push_back(input.clone(shape));
  return success();
}

OpFoldResult PadOp::fold(FoldAdaptor) {
  auto isZero = [](int64_t amount) { return amount == 0; };
  if (llvm::all_of(getLow(), isZero) && llvm::all_of(getHigh(), isZero))
    return getInput();
  return {};
}

LogicalResult GatherOp::inferReturnTypes(MLIRContext *, OptionalLoc loc,
                                         Adaptor op,
                                         SmallVectorImpl<Type> &types) {
  RankedTensorType input = typeOf(op.getInput());
  RankedTensorType indices = typeOf(op.getIndices());
  if (failed(checkAxis(loc, op.getAxis(), input.getRank())))
    return failure();
  if (!isa<IntegerType>(indices.getElementType()))
    return emitOptionalError(loc, "expected integer indices, but got ",
                             indices.getElementType());
  SmallVector<int64_t> shape(input.getShape().take_front(op.getAxis()));
  llvm::append_range(shape, indices.getShape());
  llvm::append_range(shape, input.getShape().drop_front(op.getAxis() + 1));
  types.push_back(input.clone(shape));
  return success();
}

OpFoldResult GatherOp::fold(FoldAdaptor adaptor) {
  if (!isSmall(getType()) || !adaptor.getIndices())
    return {};
  std::optional<Elements> input = Elements::of(adaptor.getInput());
  std::optional<Elements> indices = Elements::of(adaptor.getIndices());
  if (!input || !indices)
    return {};
  uint64_t axis = getAxis();
  int64_t rank = typeOf(getIndices()).getRank();
  int64_t extent = typeOf(getInput()).getDimSize(axis);
  return tabulate(getType(), [&](Index index) -> Attribute {
    int64_t position = cast<IntegerAttr>(indices->at(index.slice(axis, rank)))
                           .getValue()
                           .getSExtValue();
    if (position < -extent || position >= extent)
      return {};
    SmallVector<int64_t> source(index.take_front(axis));
    source.push_back(position < 0 ? position + extent : position);
    llvm::append_range(source, index.drop_front(axis + rank));
    return input->at(source);
  });
}

} // namespace ingot
