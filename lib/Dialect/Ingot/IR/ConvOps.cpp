// Convolution, and the pieces of its algorithms.

#include "ingot/Dialect/Ingot/IR/Ops.h"

#include "Inference.h"

#include <limits>

using namespace mlir;

namespace ingot {

/// `[N, spatial..., C]`, or `[N, C, spatial...]`.
static SmallVector<int64_t> imageShape(int64_t batch, ArrayRef<int64_t> spatial,
                                       int64_t channels,
                                       Layout layout = Layout::Nhwc) {
  SmallVector<int64_t> shape = {batch};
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
  if (failed(checkImage(loc, input)) ||
      failed(checkSameElementType(loc, input, weights)))
    return failure();
  if (weights.getRank() != input.getRank())
    return emitOptionalError(loc, "expected weights of rank ", input.getRank(),
                             ", but got ", weights);

  bool last = op.getLayout() == Layout::Nhwc;
  int64_t rank = input.getRank() - 2;
  int64_t channels = input.getDimSize(last ? rank + 1 : 1);
  int64_t perGroup = weights.getDimSize(last ? rank : 1);
  int64_t outputs = weights.getDimSize(last ? rank + 1 : 0);
  auto groups = static_cast<int64_t>(op.getGroups());
  if (failed(checkEntries(loc, "groups", groups, 1, 1)))
    return failure();
  if (!mayEqual(channels, productOf({groups, perGroup})))
    return emitOptionalError(
        loc, "the input has ", channels, " channels, but the weights read ",
        groups * perGroup, " (", perGroup, " in each of ", groups, " groups)");
  if (ShapedType::isStatic(outputs) && outputs % groups != 0)
    return emitOptionalError(loc, outputs,
                             " output channels do not divide into ", groups,
                             " groups");

  FailureOr<SmallVector<int64_t>> positions =
      Window::of(op, weights.getShape().slice(last ? 0 : 2, rank))
          .positions(loc, input.getShape().slice(last ? 1 : 2, rank));
  if (failed(positions))
    return failure();
  types.push_back(input.clone(
      imageShape(input.getDimSize(0), *positions, outputs, op.getLayout())));
  return success();
}

LogicalResult Im2colOp::inferReturnTypes(MLIRContext *, OptionalLoc loc,
                                         Adaptor op,
                                         SmallVectorImpl<Type> &types) {
  RankedTensorType input = typeOf(op.getInput());
  if (failed(checkImage(loc, input)))
    return failure();
  ArrayRef<int64_t> shape = input.getShape();
  FailureOr<SmallVector<int64_t>> positions =
      Window::of(op, op.getWindow())
          .positions(loc, shape.drop_front().drop_back());
  if (failed(positions))
    return failure();
  int64_t row = productOf({productOf(op.getWindow()), shape.back()});
  types.push_back(input.clone(imageShape(shape.front(), *positions, row)));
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

  SmallVector<int64_t> spatial(rank, ShapedType::kDynamic);
  for (int64_t axis = 0; axis < rank; ++axis) {
    int64_t positions = input.getDimSize(1 + axis);
    int64_t taps = input.getDimSize(1 + rank + axis);
    if (ShapedType::isDynamicShape({positions, taps}))
      continue;
    int64_t whole = (positions - 1) * op.getStrides()[axis] +
                    (taps - 1) * op.getDilations()[axis] + 1;
    int64_t cropped = op.getLow()[axis] + op.getHigh()[axis];
    if (cropped > whole)
      return emitOptionalError(loc, "cannot crop ", cropped,
                               " elements from an axis of ", whole);
    spatial[axis] = whole - cropped;
  }
  types.push_back(input.clone(
      imageShape(input.getDimSize(0), spatial, input.getShape().back())));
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
static RankedTensorType tilesOf(RankedTensorType image,
                                ArrayRef<int64_t> spatial, int64_t tile) {
  SmallVector<int64_t> shape = {tile + 2, tile + 2, image.getDimSize(0)};
  for (int64_t extent : spatial)
    shape.push_back(ShapedType::isDynamic(extent)
                        ? extent
                        : llvm::divideCeilSigned(extent, tile));
  shape.push_back(image.getDimSize(3));
  return image.clone(shape);
}

LogicalResult WinogradInputOp::inferReturnTypes(MLIRContext *, OptionalLoc loc,
                                                Adaptor op,
                                                SmallVectorImpl<Type> &types) {
  RankedTensorType input = typeOf(op.getInput());
  if (failed(checkWinograd(loc, input, op.getTile())))
    return failure();
  static constexpr int64_t taps[] = {3, 3}, ones[] = {1, 1};
  FailureOr<SmallVector<int64_t>> positions =
      Window{taps, ones, ones, op.getLow(), op.getHigh()}.positions(
          loc, input.getShape().slice(1, 2));
  if (failed(positions))
    return failure();
  types.push_back(tilesOf(input, *positions, op.getTile()));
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
      tilesOf(getType(), getType().getShape().slice(1, 2), tile);
  if (!llvm::equal(input.getShape(), expected.getShape(), mayEqual) ||
      input.getElementType() != expected.getElementType())
    return emitOpError() << "expected an input of " << expected << ", but got "
                         << input;
  return success();
}

} // namespace ingot
