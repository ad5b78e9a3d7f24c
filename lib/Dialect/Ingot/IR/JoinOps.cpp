// Ops that put a tensor together from pieces: concat, pad and gather.

#include "Folding.h"
#include "Inference.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"

using namespace mlir;

namespace ingot {

LogicalResult ConcatOp::inferReturnTypes(MLIRContext *, OptionalLoc loc,
                                         Adaptor op,
                                         SmallVectorImpl<Type> &types) {
  if (op.getInputs().empty())
    return emitOptionalError(loc, "expected at least 1 input, but got 0");
  RankedTensorType first = typeOf(op.getInputs().front());
  if (failed(checkAxis(loc, op.getAxis(), first.getRank())))
    return failure();
  Shape shape = shapeOf(first);
  for (Value input : op.getInputs().drop_front()) {
    RankedTensorType type = typeOf(input);
    if (failed(checkSameElementType(loc, first, type)))
      return failure();
    if (type.getRank() != first.getRank())
      return emitOptionalError(loc, "expected an input of rank ",
                               first.getRank(), ", but got ", type);
    for (auto [axis, extent] : llvm::enumerate(shapeOf(type))) {
      if (axis == op.getAxis())
        shape[axis] = shape[axis] + extent;
      else if (shape[axis] != extent)
        return emitOptionalError(loc, "expected extent ", shape[axis].str(),
                                 " on axis ", axis, ", but got ", extent.str());
    }
  }
  types.push_back(withShape(first, shape));
  return success();
}

OpFoldResult ConcatOp::fold(FoldAdaptor adaptor) {
  uint64_t axis = getAxis();
  SmallVector<Value> filled = llvm::filter_to_vector(
      getInputs(), [&](Value input) { return shapeOf(input)[axis] != 0; });
  if (filled.size() <= 1)
    return filled.empty() ? getInputs().front() : filled.front();

  if (isSmall(getType())) {
    auto length = [&](Value input) { return typeOf(input).getDimSize(axis); };
    if (auto inputs = Elements::ofAll(adaptor.getInputs()))
      return tabulate(getType(), [&](Index index) {
        SmallVector<int64_t> source(index);
        size_t piece = 0;
        while (source[axis] >= length(getInputs()[piece]))
          source[axis] -= length(getInputs()[piece++]);
        return (*inputs)[piece].at(source);
      });
  }

  if (filled.size() == getInputs().size())
    return {};
  getInputsMutable().assign(filled);
  return getResult();
}

/// Checks the amounts that are static.
static LogicalResult checkAmounts(OptionalLoc loc, StringRef name,
                                  ArrayRef<Dim> amounts, int64_t rank) {
  auto known = llvm::map_to_vector(amounts, [](Dim amount) {
    return amount.isStatic() ? amount.getStatic() : 0;
  });
  return checkEntries(loc, name, known, rank, 0);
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
  if (failed(checkAmounts(loc, "low", op.getLow(), input.getRank())) ||
      failed(checkAmounts(loc, "high", op.getHigh(), input.getRank())) ||
      failed(checkPadValue(loc, op.getMode(), op.getValueAttr(),
                           input.getElementType())))
    return failure();
  Shape shape;
  for (auto [axis, extent, low, high] :
       llvm::enumerate(shapeOf(input), op.getLow(), op.getHigh())) {
    if (extent == 0 && (low + high - 1).isNonNegative() &&
        op.getMode() != PadMode::Constant)
      return emitOptionalError(loc, "'", stringifyPadMode(op.getMode()),
                               "' padding needs elements on axis ", axis,
                               ", but it is empty");
    shape.push_back(extent + low + high);
  }
  types.push_back(withShape(input, shape));
  return success();
}

OpFoldResult PadOp::fold(FoldAdaptor) {
  auto isZero = [](Dim amount) { return amount == 0; };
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
  Shape shape = shapeOf(input), picked = shapeOf(indices);
  shape.insert(shape.erase(shape.begin() + op.getAxis()), picked.begin(),
               picked.end());
  types.push_back(withShape(input, shape));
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
