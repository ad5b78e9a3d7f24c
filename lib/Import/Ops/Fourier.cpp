// DFT, STFT and the mel filters that follow them.

#include "Families.h"
#include "FourierTransform.h"
#include "Window.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <numeric>

using namespace mlir;

namespace ingot::importer {

/// Input 0, whose last axis holds a number's real and maybe imaginary part.
static Tensor readSignal(const Node &node, TensorBuilder &b) {
  Tensor x = inputOfRank(node, 0, 2);
  int64_t parts = fixed(x.shape().back(), "the last extent of a signal");
  if (parts != 1 && parts != 2)
    refuse("{0} has the shape {1}, but its last extent must be 1 for real "
           "numbers or 2 for complex ones",
           node.describeInput(0), listed(x.shape()));
  return b.widen(x);
}

static Dim positive(TensorBuilder &b, Dim value, StringRef what) {
  if (!b.require(value - 1) ||
      (value.isStatic() && value.getStatic() > INT32_MAX))
    refuse("{0} is {1}, but must be from 1 to {2}", what, value, INT32_MAX);
  return value;
}

/// In half of a spectrum a bin also stands for its mirror image, unless it is
/// its own.
static Tensor countMirrorImages(TensorBuilder &b, Tensor x, Dim length) {
  return b.map(x, b.iota(x.shape(), 1), [&](Scalar a, Scalar bin) {
    Scalar isAlone = (bin == 0.0) | (bin * 2.0 == bin.likeDim(length));
    return select(isAlone, a, a * 2.0);
  });
}

static Tensor buildDft(const Node &node, TensorBuilder &b) {
  Tensor x = readSignal(node, b);
  int64_t given = node.hasInput(2) ? node.constantInt(2)
                                   : node.getInt("axis", /*fallback=*/-2);
  int64_t axis = normalizeAxis(given, x.rank());
  if (axis == x.rank() - 1)
    refuse("axis {0} holds the parts of a number, and cannot be transformed",
           given);
  bool isInverse = node.getInt("inverse"), isHalf = node.getInt("onesided");
  bool givesReal = isInverse && isHalf;
  Dim length = positive(b,
                        node.hasInput(1) ? node.dim(1)
                        : givesReal      ? (x.dim(axis) - 1) * 2
                                         : x.dim(axis),
                        "the length of the transform");
  Dim half = length.floorDiv(2) + 1;
  FourierTransform transform{length, isHalf && !isInverse ? half : length,
                             isInverse, givesReal ? 1 : 2};

  Dim used = b.min(x.dim(axis), givesReal ? half : length);
  Ints order = axisRange(0, x.rank());
  std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end() - 1);
  x = b.transpose(b.slice(x, axis, 0, used), order);
  ArrayRef<Dim> others = x.shape().drop_back(2);
  x = b.reshape(x, {product(others), used, x.shape().back()});
  if (givesReal)
    x = countMirrorImages(b, x, length);
  Tensor y = applyTransform(node, b, x, transform);
  y = b.reshape(y, joined({others, y.shape().drop_front()}));
  return b.cast(b.transpose(y, invertPermutationVector(order)),
                node.input(0).element());
}

/// `[batch, samples, parts] -> [batch, frames, length, parts]`
static Tensor cutFrames(TensorBuilder &b, Tensor x, Dim length, Dim step) {
  Dim spare = x.dim(1) - length;
  if (!b.require(spare))
    refuse("a frame has {0}, but the signal has only {1}",
           counted(length, "sample"), x.dim(1));
  // Frames are made of whole pieces, which a gather moves as vectors.
  int64_t piece = isStatic({length, step})
                      ? std::gcd(length.getStatic(), step.getStatic())
                      : 1;
  Dim batch = x.dim(0), pieces = x.dim(1).floorDiv(piece), parts = x.dim(2);
  x = b.reshape(b.slice(x, 1, 0, pieces * piece),
                {batch, pieces, parts * piece});
  Shape shape{quotient(b, spare, step, "steps") + 1, length.floorDiv(piece)};
  Tensor positions =
      b.map(b.iota(shape, 0), b.iota(shape, 1), [&](Scalar frame, Scalar i) {
        return frame * frame.likeDim(step.floorDiv(piece)) + i;
      });
  return b.reshape(b.gather(x, positions, 1),
                   {batch, shape.front(), length, parts});
}

static Tensor buildStft(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  // PyTorch's exporter leaves the last axis of a real signal out.
  x = x.rank() == 2 ? b.widen(b.reshape(x, {x.dim(0), x.dim(1), 1}))
                    : readSignal(node, b);
  if (x.rank() != 3)
    refuse("{0} has the shape {1}, but must have 3 dimensions",
           node.describeInput(0), listed(x.shape()));
  Dim length = node.hasInput(2)   ? inputOfRank(node, 2, 1).dim(0)
               : node.hasInput(3) ? node.dim(3)
                                  : x.dim(1);
  if (node.hasInput(2) &&
      (node.input(2).rank() != 1 ||
       (node.hasInput(3) && !b.equate(length, node.dim(3)))))
    refuse("{0} has the shape {1}, but must be a vector as long as a frame",
           node.describeInput(2), listed(node.input(2).shape()));
  Tensor frames = cutFrames(b, x, positive(b, length, "the length of a frame"),
                            positive(b, node.dim(1), node.describeInput(1)));
  if (node.hasInput(2))
    frames = b.mul(frames, b.widen(b.reshape(node.input(2), {length, 1})));
  Dim bins = node.getInt("onesided") ? length.floorDiv(2) + 1 : length;
  Dim batch = frames.dim(0), count = frames.dim(1);
  Tensor y = applyTransform(
      node, b, b.reshape(frames, {batch * count, length, x.dim(2)}),
      {length, bins});
  return b.cast(b.reshape(y, {batch, count, bins, 2}), node.input(0).element());
}

/// Triangles between corners that are evenly spaced in mels, and are then
/// rounded down to bins.
static Tensor buildMelWeightMatrix(const Node &node, TensorBuilder &b) {
  constexpr double kBreakHertz = 700;
  ElementType real{b.opBuilder().getF64Type()};
  ElementType type = ElementType::fromOnnx(b.opBuilder().getContext(),
                                           node.getInt("output_datatype"));
  Dim filters = node.dim(0), length = node.dim(1);
  b.checkedExtents({filters, length});
  auto scalar = [&](size_t i) { return b.cast(scalarInput(node, b, i), real); };
  Tensor corners = b.mapAll(
      {b.iota(filters + 2, 0), scalar(2), scalar(3), scalar(4)},
      [&](ArrayRef<Scalar> in) {
        Scalar rate = in[1], low = in[2], high = in[3];
        Scalar share = in[0].to(real) / rate.likeDim(filters + 2);
        Scalar ratio = (high + kBreakHertz) / (low + kBreakHertz);
        Scalar hertz =
            low + (low + kBreakHertz) * (exp(log(ratio) * share) - 1.0);
        return (hertz * rate.likeDim(length + 1) / rate).apply<math::FloorOp>();
      });
  auto corner = [&](int64_t i) { return b.slice(corners, 0, i, filters); };
  Tensor bins = b.iota({length.floorDiv(2) + 1, 1}, 0);
  return b.mapAll(
      {bins, corner(0), corner(1), corner(2)}, [&](ArrayRef<Scalar> in) {
        Scalar bin = in[0].to(real), peak = in[2];
        Scalar foot = select(bin < peak, in[1], in[3]);
        Scalar slope = select(foot == peak, bin.like(0.0),
                              atLeast((bin - foot) / (peak - foot), 0.0));
        return select(bin == peak, bin.like(1.0), slope).to(type);
      });
}

void addFourierOps(OpRegistry &ops) {
  ops.add("DFT", buildDft);
  ops.add("MelWeightMatrix", buildMelWeightMatrix);
  ops.add("STFT", buildStft);
}

} // namespace ingot::importer
