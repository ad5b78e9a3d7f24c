// What each algorithm's kernels hold. All but `direct` read channels last, so
// for an NCHW convolution they begin and end with a transpose.

#include "Kernels.h"

#include "ingot/Dialect/Ingot/IR/MixedTypes.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Ingot/IR/Winograd.h"
#include "ingot/Dialect/Ingot/Transforms/Conv/Algorithms.h"
#include "ingot/Support/Constant.h"
#include "ingot/Support/Notes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace ingot {
namespace {

class KernelBuilder : public ImplicitLocOpBuilder {
public:
  KernelBuilder(ConvOp conv, ConvAlgorithm algorithm)
      : ImplicitLocOpBuilder(conv.getLoc(), conv), conv(conv),
        shape(convShapeOf(conv)), name(algorithmName(conv, algorithm)) {}

  Value direct();
  Value pointwise();
  Value im2col();
  Value implicit();
  Value winograd(int64_t tile, bool isLean = false);

private:
  Value kernel(StringRef kind, ValueRange inputs,
               function_ref<Value(ValueRange)> buildBody);

  /// `[N, spatial..., C]` from the convolution's layout, and back.
  Value toChannelsLast(Value image);
  Value fromChannelsLast(Value image);
  Value transposeImage(Value image, ArrayRef<int64_t> permutation);
  /// The weights `[window..., C, O]`, reshaped.
  Value weightsAs(ArrayRef<int64_t> extents);
  /// The weights as `[window... * C, O]`.
  Value weightMatrix();
  /// G g Gᵀ of each filter g, as `[P, P, 1, 1, C, O]`.
  Value winogradWeights(int64_t tile);
  /// The weights as `[C, 3, 3, O]`.
  Value filtersByChannel();

  Value columns(Value image);
  Value multiply(Value rows, Value matrix);
  /// Notes how much of the convolution's arithmetic `result` stands for.
  Value standingFor(double flops, Value result);

  SmallVector<int64_t> channelsLastOrder() const;
  /// `[N, out..., channels]`.
  Shape outputShape(int64_t channels);
  Value reshape(Value tensor, ArrayRef<int64_t> extents);
  /// Winograd's transforms would amplify the error of a narrow type.
  Value widen(Value tensor) {
    return createCast(*this, getLoc(), tensor, getF32Type());
  }

  ConvOp conv;
  /// For the channels and the window, which are static.
  ConvShape shape;
  StringRef name;
};

} // namespace

Value KernelBuilder::kernel(StringRef kind, ValueRange inputs,
                            function_ref<Value(ValueRange)> buildBody) {
  Region body;
  Value result;
  {
    InsertionGuard guard(*this);
    Block *block = createBlock(&body, {}, inputs.getTypes(),
                               SmallVector<Location>(inputs.size(), getLoc()));
    result = buildBody(block->getArguments());
    YieldOp::create(*this, result);
  }
  auto op = KernelOp::create(*this, result.getType(), inputs, kind, name,
                             describeProblem(conv));
  SmallVector<Location> locations;
  for (Operation &inner : llvm::reverse(body.front()))
    locations.push_back(inner.getLoc());
  op->setLoc(getFusedLoc(locations));
  op.getBody().takeBody(body);
  return op.getResult(0);
}

SmallVector<int64_t> KernelBuilder::channelsLastOrder() const {
  auto order = llvm::to_vector(llvm::seq<int64_t>(shape.window.size() + 2));
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

Shape KernelBuilder::outputShape(int64_t channels) {
  Shape extents = shapeOf(conv.getType());
  if (conv.getLayout() == Layout::Nchw)
    extents = applyPermutation(extents, channelsLastOrder());
  extents.back() = channels;
  return extents;
}

Value KernelBuilder::reshape(Value tensor, ArrayRef<int64_t> extents) {
  return ReshapeOp::create(
      *this, cast<ShapedType>(tensor.getType()).clone(extents), tensor);
}

Value KernelBuilder::transposeImage(Value image,
                                    ArrayRef<int64_t> permutation) {
  Location noted = withTransposeNote(
      getLoc(), image.getType(), permutation,
      {{"algorithm", "The convolution has its channels first, and its "
                     "algorithm, " +
                         name.str() + ", needs them last."}});
  return TransposeOp::create(*this, noted, image, permutation);
}

Value KernelBuilder::toChannelsLast(Value image) {
  if (conv.getLayout() == Layout::Nhwc)
    return image;
  return transposeImage(image, channelsLastOrder());
}

Value KernelBuilder::fromChannelsLast(Value image) {
  if (conv.getLayout() == Layout::Nhwc)
    return image;
  return transposeImage(image, invertPermutationVector(channelsLastOrder()));
}

Value KernelBuilder::weightsAs(ArrayRef<int64_t> extents) {
  Value weights = conv.getWeights();
  if (conv.getLayout() == Layout::Nchw) {
    auto order =
        llvm::to_vector(llvm::seq<int64_t>(2, shape.window.size() + 2));
    order.append({1, 0});
    weights = TransposeOp::create(*this, weights, order);
  }
  return reshape(weights, extents);
}

Value KernelBuilder::weightMatrix() {
  int64_t taps = ShapedType::getNumElements(shape.window);
  return weightsAs({taps * shape.inputChannels, shape.outputChannels});
}

/// With each filter flattened into a column, G g Gᵀ is one product with the
/// Kronecker product of G and G.
Value KernelBuilder::winogradWeights(int64_t tile) {
  constexpr int64_t taps = kWinogradTaps;
  int64_t points = tile + taps - 1;
  ArrayRef<double> g = winogradMatrices(tile).filter;
  SmallVector<float> kronecker;
  for (int64_t row = 0; row < points * points; ++row)
    for (int64_t column = 0; column < taps * taps; ++column)
      kronecker.push_back(
          static_cast<float>(g[row / points * taps + column / taps] *
                             g[row % points * taps + column % taps]));
  Value table = ConstantOp::create(
      *this,
      makeConstant(
          RankedTensorType::get({points * points, taps * taps}, getF32Type()),
          [&](MutableArrayRef<char> bytes) {
            std::memcpy(bytes.data(), kronecker.data(), bytes.size());
          }));
  int64_t inputs = shape.inputChannels, outputs = shape.outputChannels;
  Value filters = widen(weightsAs({taps * taps, inputs * outputs}));
  return reshape(MatmulOp::create(*this, table, filters),
                 {points, points, 1, 1, inputs, outputs});
}

Value KernelBuilder::filtersByChannel() {
  Value filters = widen(weightsAs({kWinogradTaps, kWinogradTaps,
                                   shape.inputChannels, shape.outputChannels}));
  return TransposeOp::create(*this, filters, ArrayRef<int64_t>{2, 0, 1, 3});
}

Value KernelBuilder::columns(Value image) {
  return Im2colOp::create(*this, toChannelsLast(image), shape.window,
                          conv.getStrides(), conv.getDilations(), conv.getLow(),
                          conv.getHigh());
}

Value KernelBuilder::multiply(Value rows, Value matrix) {
  return fromChannelsLast(MatmulOp::create(
      *this, rows, matrix, conv.getAccumulatorAttr(), conv.getTf32()));
}

Value KernelBuilder::direct() {
  return kernel(name == "depthwise" ? name : "conv", conv.getOperands(),
                [&](ValueRange inputs) {
                  Operation *copy = clone(*conv);
                  copy->setOperands(inputs);
                  copy->removeDiscardableAttr(kAlgorithmAttr);
                  return copy->getResult(0);
                });
}

Value KernelBuilder::pointwise() {
  return kernel(
      "matmul", {conv.getInput(), weightMatrix()}, [&](ValueRange inputs) {
        Value image = toChannelsLast(inputs[0]);
        Shape taken = outputShape(shape.inputChannels);
        if (taken != shapeOf(image)) {
          SmallVector<int64_t> steps = {1};
          llvm::append_range(steps, conv.getStrides());
          steps.push_back(1);
          image =
              SliceOp::create(*this, image, Shape(steps.size()), taken, steps);
        }
        return multiply(image, inputs[1]);
      });
}

Value KernelBuilder::im2col() {
  Value matrix = weightMatrix();
  Value rows = kernel("elementwise", conv.getInput(),
                      [&](ValueRange inputs) { return columns(inputs[0]); });
  return kernel("matmul", {rows, matrix}, [&](ValueRange inputs) {
    return multiply(inputs[0], inputs[1]);
  });
}

Value KernelBuilder::implicit() {
  return kernel("matmul", {conv.getInput(), weightMatrix()},
                [&](ValueRange inputs) {
                  return multiply(columns(inputs[0]), inputs[1]);
                });
}

Value KernelBuilder::standingFor(double flops, Value result) {
  result.getDefiningOp()->setDiscardableAttr(kNominalFlopsAttr,
                                             getF64FloatAttr(flops));
  return result;
}

Value KernelBuilder::winograd(int64_t tile, bool isLean) {
  Shape extents = outputShape(shape.outputChannels);
  Type image = tensorType(extents, conv.getType().getElementType());
  double flops = 2.0 * kWinogradTaps * kWinogradTaps *
                 static_cast<double>(shape.inputChannels) *
                 static_cast<double>(product(extents).typical());
  auto buildBody = [&](ValueRange inputs) {
    Value tiles = standingFor(
        0, WinogradInputOp::create(*this, widen(toChannelsLast(inputs[0])),
                                   tile, conv.getLow(), conv.getHigh()));
    Value weights = inputs[1];
    if (isLean)
      weights = standingFor(0, WinogradFilterOp::create(*this, weights, tile));
    Value products =
        standingFor(flops, MatmulOp::create(*this, tiles, weights));
    return fromChannelsLast(standingFor(
        0, WinogradOutputOp::create(*this, image, products, isLean)));
  };
  Value weights = isLean ? filtersByChannel() : winogradWeights(tile);
  return kernel("winograd", {conv.getInput(), weights}, buildBody);
}

Value buildConvKernels(ConvOp conv, ConvAlgorithm algorithm) {
  KernelBuilder builder(conv, algorithm);
  switch (algorithm) {
  case ConvAlgorithm::Pointwise:
    return builder.pointwise();
  case ConvAlgorithm::Im2col:
    return builder.im2col();
  case ConvAlgorithm::Implicit:
    return builder.implicit();
  case ConvAlgorithm::Direct:
    return builder.direct();
  case ConvAlgorithm::Winograd2:
    return builder.winograd(2);
  case ConvAlgorithm::Winograd4:
    return builder.winograd(4);
  case ConvAlgorithm::Winograd4Lean:
    return builder.winograd(4, /*isLean=*/true);
  }
  llvm_unreachable("unknown algorithm");
}

} // namespace ingot
