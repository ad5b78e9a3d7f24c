// Convolutions. A bias is a map of its own, and a transposed convolution is
//
//   transpose(col2im(matmul(transpose(x), W)))

#include "Families.h"
#include "Quantization.h"
#include "Window.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace ingot::importer {

Window readConvWindow(const Node &node, size_t index) {
  Tensor x = inputOfRank(node, 0, 3), weights = node.input(index);
  if (weights.rank() != x.rank())
    refuse("{0} has the shape {1} and {2} has {3}, but they must have the same "
           "number of dimensions",
           node.describeInput(0), listed(x.shape()), node.describeInput(index),
           listed(weights.shape()));
  Ints extents = allFixed(weights.shape(), "the shape of the weights");
  ArrayRef<int64_t> kernel = ArrayRef(extents).drop_front(2);
  if (node.has("kernel_shape") && node.getInts("kernel_shape") != kernel)
    refuse("attribute 'kernel_shape' is {0}, but {1} has the shape {2}",
           listed(node.getInts("kernel_shape")), node.describeInput(index),
           listed(weights.shape()));
  return {node, kernel};
}

int64_t readConvGroups(const Node &node, size_t index) {
  int64_t groups = node.getInt("group"),
          rows = node.input(index).dim(0).getStatic();
  if (groups < 1 || groups > INT32_MAX || rows % groups)
    refuse("attribute 'group' is {0}, but must divide the first dimension of "
           "{1}, which is {2}",
           groups, node.describeInput(index), rows);
  return groups;
}

Tensor readConvImage(const Node &node, TensorBuilder &b, Dim expected,
                     size_t index) {
  Shape shape(node.input(0).shape());
  if (Dim channels = std::exchange(shape[1], expected);
      !b.equate(channels, expected))
    refuse("{0} of shape {1} has {2}, but {3} of shape {4} in {5} needs {6}",
           node.describeInput(0), listed(node.input(0).shape()),
           counted(channels, "channel"), node.describeInput(index),
           listed(node.input(index).shape()),
           counted(node.getInt("group"), "group"), expected);
  return b.restate(node.input(0), shape);
}

static Tensor addBias(const Node &node, TensorBuilder &b, Tensor y) {
  return node.hasInput(2) ? b.add(y, channelInput(node, b, 2, y)) : y;
}

static Tensor buildConv(const Node &node, TensorBuilder &b) {
  Window window = readConvWindow(node);
  int64_t groups = readConvGroups(node);
  Tensor weights = node.input(1);
  Tensor x = readConvImage(node, b, weights.dim(1) * groups);
  window.slideOver(b, x.shape().drop_front(2), /*roundsUp=*/false);
  x = window.padExtra(b, x, x.element().attr(0));
  return addBias(node, b,
                 b.create<ConvOp>(x, weights.value, Layout::Nchw,
                                  window.strides, window.dilations, window.low,
                                  window.high, groups, TypeAttr()));
}

Tensor integerConv(const Node &node, TensorBuilder &b, size_t weights,
                   Tensor imageZero, Tensor weightsZero) {
  Window window = readConvWindow(node, weights);
  int64_t groups = readConvGroups(node, weights);
  Tensor filters = toSigned(b, node.input(weights));
  Tensor x =
      toSigned(b, readConvImage(node, b, filters.dim(1) * groups, weights));
  window.slideOver(b, x.shape().drop_front(2), /*roundsUp=*/false);
  ImplicitLocOpBuilder ops = opsOf(b);
  x.value =
      createPadWith(ops, x.value, joined({Shape(2, 0), window.extraLow}),
                    joined({Shape(2, 0), window.extraHigh}), imageZero.value);
  // This convolution only checks the shapes and holds the window.
  Tensor like = b.create<ConvOp>(x, filters.value, Layout::Nchw, window.strides,
                                 window.dilations, window.low, window.high,
                                 groups, TypeAttr());
  return {createIntegerConv(
      ops, cast<ConvOp>(like.value.getDefiningOp()),
      {.values = x.value, .zeroPoint = imageZero.value},
      {.values = filters.value, .zeroPoint = weightsZero.value})};
}

/// Sets how much of the full result is cropped at each end.
static void cropTransposed(const Node &node, TensorBuilder &b,
                           ArrayRef<Dim> extents, Window &window) {
  size_t rank = extents.size();
  Ints extra = spatialAttribute(node, "output_padding", rank, 0);
  ArrayRef<int64_t> asked;
  if (node.has("output_shape"))
    asked = node.getInts("output_shape");
  // Some converters put the batch and the channels in front.
  if (!asked.empty() && asked.size() != rank && asked.size() != rank + 2)
    refuse("attribute 'output_shape' is {0}, but must have {1}", listed(asked),
           counted(rank, "value"));
  checkedSize(toShape(asked));

  for (auto [axis, extent] : llvm::enumerate(extents)) {
    int64_t stride = window.strides[axis];
    Dim full = (extent - 1) * stride + window.span(axis);
    Dim size = full + extra[axis] - window.low[axis] - window.high[axis];
    if (!asked.empty() || window.padsToSame()) {
      size = asked.empty() ? extent * stride : asked.take_back(rank)[axis];
      window.distribute(
          axis,
          std::max<int64_t>(0, fixed(full + extra[axis] - size,
                                     "with 'output_shape', the padding")));
    }
    if (!b.require(size - 1))
      refuse("the result would have the extent {0} along axis {1}", size,
             axis + 2);
    window.high[axis] = (full - window.low[axis] - size).getStatic();
  }
}

/// `[N, in..., C] x [C, window..., O / groups]`, in any shape that has the
/// elements in the order `[N, in..., window..., O]`.
static Tensor multiplyGroups(TensorBuilder &b, Tensor x, Tensor weights,
                             int64_t groups) {
  Dim depth = weights.dim(0).floorDiv(groups), width = weights.shape().back();
  Dim taps = checkedSize(weights.shape().drop_front().drop_back());
  if (groups == 1)
    return b.create<MatmulOp>(
        x, b.reshape(weights, {depth, taps * width}).value, TypeAttr());
  Dim pixels = checkedSize(x.shape().drop_back());
  Tensor product = b.create<MatmulOp>(
      b.transpose(b.reshape(x, {pixels, groups, depth}), {1, 0, 2}),
      b.reshape(weights, {groups, depth, taps * width}).value, TypeAttr());
  return b.transpose(b.reshape(product, {groups, pixels, taps, width}),
                     {1, 2, 0, 3});
}

static Tensor buildConvTranspose(const Node &node, TensorBuilder &b) {
  Window window = readConvWindow(node);
  int64_t groups = readConvGroups(node);
  Tensor weights = node.input(1);
  Tensor x = readConvImage(node, b, weights.dim(0));
  ArrayRef<Dim> extents = x.shape().drop_front(2);
  cropTransposed(node, b, extents, window);

  Ints order = channelsLast(x.rank());
  Tensor pixels = b.transpose(x, order);
  Tensor columns =
      b.reshape(multiplyGroups(b, pixels, b.transpose(weights, order), groups),
                joined({x.dim(0), extents, toShape(window.kernel),
                        weights.dim(1) * groups}));
  Tensor image = b.create<Col2imOp>(columns, window.strides, window.dilations,
                                    window.low, window.high);
  return addBias(node, b, b.transpose(image, invertPermutationVector(order)));
}

void addConvOps(OpRegistry &ops) {
  ops.add("Conv", buildConv);
  ops.add("ConvTranspose", buildConvTranspose);
}

} // namespace ingot::importer
