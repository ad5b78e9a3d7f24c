// Convolution, and the pieces of its algorithms.

#include "ingot/Dialect/Ingot/IR/Ops.h"

#include "Inference.h"

#include <limits>

using namespace mlir;

namespace ingot {

/// `[N, spatial..., C]`, or `[N, C, spatial...]`.
static Shape imageShape(Dim batch, ArrayRef<Dim> spatial, Dim channels,
                        Layout layout = Layout::Nhwc) {
  Shape shape = {batch};
  llvm::append_range(shape, spatial);
  shape.insert(layout == Layout::Nhwc ? shape.end() : shape.begin() + 1,
               channels);
  return shape;
}

static LogicalResult checkImage(OptionalLoc loc, RankedTensorType input) {
  if (input.getRank() >= 3)
    return success();
  return emitOptionalError(loc, "expected an input of rank 3 or more, but got ",
                           input);
}

LogicalResult ConvOp::inferReturnTypes(MLIRContext *, OptionalLoc loc,
                                       Adaptor op,
                                       SmallVectorImpl<Type> &types) {
  RankedTensorType input = typeOf(op.getInput());
  RankedTensorType weights = typeOf(op.getWeights());
  if (failed(checkImage(loc, input)))
    return failure();
  FailureOr<Type> element =
      productType(loc, input, weights, op.getAccumulatorAttr(), op.getTf32());
  if (failed(element))
    return failure();
  if (weights.getRank() != input.getRank())
    return emitOptionalError(loc, "expected weights of rank ", input.getRank(),
                             ", but got ", weights);
  if (!weights.hasStaticShape())
    return emitOptionalError(loc, "expected static weights, but got ", weights);

  Shape shape = shapeOf(input);
  bool last = op.getLayout() == Layout::Nhwc;
  int64_t rank = input.getRank() - 2;
  Dim channels = shape[last ? rank + 1 : 1];
  int64_t perGroup = weights.getDimSize(last ? rank : 1);
  int64_t outputs = weights.getDimSize(last ? rank + 1 : 0);
  auto groups = static_cast<int64_t>(op.getGroups());
  if (failed(checkEntries(loc, "groups", groups, 1, 1)))
    return failure();
  if (channels != Dim(groups) * perGroup)
    return emitOptionalError(loc, "the input has ", channels.str(),
                             " channels, but the weights read ",
                             groups * perGroup, " (", perGroup, " in each of ",
                             groups, " groups)");
  if (outputs % groups != 0)
    return emitOptionalError(loc, outputs,
                             " output channels do not divide into ", groups,
                             " groups");

  FailureOr<Shape> positions =
      Window::of(op, weights.getShape().slice(last ? 0 : 2, rank))
          .positions(loc, ArrayRef(shape).slice(last ? 1 : 2, rank));
  if (failed(positions))
    return failure();
  types.push_back(
      tensorType(imageShape(shape.front(), *positions, outputs, op.getLayout()),
                 *element));
  return success();
}

LogicalResult Im2colOp::inferReturnTypes(MLIRContext *, OptionalLoc loc,
                                         Adaptor op,
                                         SmallVectorImpl<Type> &types) {
  RankedTensorType input = typeOf(op.getInput());
  if (failed(checkImage(loc, input)))
    return failure();
  Shape shape = shapeOf(input);
  FailureOr<Shape> positions =
      Window::of(op, op.getWindow())
          .positions(loc, ArrayRef(shape).drop_front().drop_back());
  if (failed(positions))
    return failure();
  Dim row = product(toShape(op.getWindow())) * shape.back();
  types.push_back(withShape(input, imageShape(shape.front(), *positions, row)));
  return success();
}

LogicalResult Col2imOp::inferReturnTypes(MLIRContext *, OptionalLoc loc,
                                         Adaptor op,
                                         SmallVectorImpl<Type> &types) {
  RankedTensorType input = typeOf(op.getInput());
  if (input.getRank() < 4 || input.getRank() % 2 != 0)
    return emitOptionalError(
        loc, "expected an input of even rank, 4 or more, but got ", input);
  int64_t rank = input.getRank() / 2 - 1;
  constexpr int64_t lowest = std::numeric_limits<int32_t>::min();
  if (failed(checkEntries(loc, "strides", op.getStrides(), rank, 1)) ||
      failed(checkEntries(loc, "dilations", op.getDilations(), rank, 1)) ||
      failed(checkEntries(loc, "low", op.getLow(), rank, lowest)) ||
      failed(checkEntries(loc, "high", op.getHigh(), rank, lowest)))
    return failure();

  Shape shape = shapeOf(input), spatial(rank);
  for (int64_t axis = 0; axis < rank; ++axis) {
    Dim positions = shape[1 + axis], taps = shape[1 + rank + axis];
    Dim whole = (positions - 1) * op.getStrides()[axis] +
                (taps - 1) * op.getDilations()[axis] + 1;
    int64_t cropped = op.getLow()[axis] + op.getHigh()[axis];
    if (isNegative(whole - cropped))
      return emitOptionalError(loc, "cannot crop ", cropped,
                               " elements from an axis of ", whole.str());
    spatial[axis] = whole - cropped;
  }
  types.push_back(
      withShape(input, imageShape(shape.front(), spatial, shape.back())));
  return success();
}

static LogicalResult checkWinograd(OptionalLoc loc, RankedTensorType image,
                                   int64_t tile) {
  if (image.getRank() != 4 || !isa<FloatType>(image.getElementType()))
    return emitOptionalError(
        loc, "expected an image of rank 4 that holds floats, but got ", image);
  if (tile != 2 && tile != 4)
    return emitOptionalError(loc, "expected a tile of 2 or 4, but got ", tile);
  return success();
}

/// `[P, P, N, TH, TW, C]`, for an output image of extents `spatial`.
static RankedTensorType tilesOf(RankedTensorType image, ArrayRef<Dim> spatial,
                                int64_t tile) {
  Shape shape = {tile + 2, tile + 2, shapeOf(image).front()};
  for (Dim extent : spatial)
    shape.push_back(extent.ceilDiv(tile));
  shape.push_back(shapeOf(image).back());
  return withShape(image, shape);
}

LogicalResult WinogradInputOp::inferReturnTypes(MLIRContext *, OptionalLoc loc,
                                                Adaptor op,
                                                SmallVectorImpl<Type> &types) {
  RankedTensorType input = typeOf(op.getInput());
  if (failed(checkWinograd(loc, input, op.getTile())))
    return failure();
  static constexpr int64_t taps[] = {3, 3}, ones[] = {1, 1};
  FailureOr<Shape> positions =
      Window{taps, ones, ones, op.getLow(), op.getHigh()}.positions(
          loc, ArrayRef<Dim>(shapeOf(input)).slice(1, 2));
  if (failed(positions))
    return failure();
  types.push_back(tilesOf(input, *positions, op.getTile()));
  return success();
}

LogicalResult WinogradFilterOp::inferReturnTypes(MLIRContext *, OptionalLoc loc,
                                                 Adaptor op,
                                                 SmallVectorImpl<Type> &types) {
  RankedTensorType input = typeOf(op.getInput());
  auto tile = static_cast<int64_t>(op.getTile());
  if (input.getRank() != 4 || !input.hasStaticShape() ||
      input.getDimSize(1) != 3 || input.getDimSize(2) != 3)
    return emitOptionalError(
        loc, "expected filters of a static shape [C, 3, 3, O], but got ",
        input);
  if (failed(checkWinograd(loc, input, tile)))
    return failure();
  types.push_back(input.clone(
      {tile + 2, tile + 2, 1, 1, input.getDimSize(0), input.getDimSize(3)}));
  return success();
}

LogicalResult WinogradOutputOp::verify() {
  RankedTensorType input = typeOf(getInput());
  if (input.getRank() != 6 || input.isDynamicDim(0))
    return emitOpError() << "expected an input of rank 6, whose first extent "
                            "is static, but got "
                         << input;
  int64_t tile = input.getDimSize(0) - 2;
  if (failed(checkWinograd(getLoc(), getType(), tile)))
    return failure();
  RankedTensorType expected =
      tilesOf(getType(), ArrayRef<Dim>(shapeOf(getType())).slice(1, 2), tile);
  if (input != expected)
    return emitOpError() << "expected an input of " << expected << ", but got "
                         << input;
  return success();
}

} // namespace ingot
