// Ops that read an image at places that another input gives, and AffineGrid,
// which makes such places. A deformable convolution is a matrix product of
// samples:
//
//   matmul(sample(x, window + offset) * mask, W)

#include "Families.h"
#include "Interpolation.h"
#include "Window.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <cmath>

using namespace mlir;

namespace ingot::importer {

static Interpolation readInterpolation(const Node &node) {
  // Opset 20 renamed the modes, and converters keep the old names.
  StringRef mode = node.getChoice(
      "mode", {"linear", "nearest", "cubic", "bilinear", "bicubic"});
  StringRef padding =
      node.getChoice("padding_mode", {"zeros", "border", "reflection"});
  return {mode == "nearest"         ? Interpolation::Nearest
          : mode.ends_with("cubic") ? Interpolation::Cubic
                                    : Interpolation::Linear,
          padding == "zeros"             ? Interpolation::Zeros
          : padding == "border"          ? Interpolation::Border
          : node.getInt("align_corners") ? Interpolation::MirrorAtCentres
                                         : Interpolation::MirrorAtEdges};
}

/// Interpolated integers are truncated, and saturate.
static Scalar narrow(Scalar x, ElementType type) {
  if (type.isFloat() || type.isBool())
    return x.to(type);
  double end = std::ldexp(1.0, int(type.bits()) - !type.isUnsigned);
  x = select(x == x, x, x.like(0.0));
  return atMost(atLeast(x, type.isUnsigned ? 0 : -end),
                std::floor(std::nextafter(end, 0.0)))
      .to(type);
}

static Tensor buildGridSample(const Node &node, TensorBuilder &b) {
  Tensor x = inputOfRank(node, 0, 3), grid = node.input(1);
  int64_t rank = x.rank() - 2;
  if (grid.rank() != x.rank() || !b.equate(grid.dim(0), x.dim(0)) ||
      !b.equate(grid.shape().back(), rank))
    refuse("{0} has the shape {1}, but {2} of shape {3} needs {4} dimensions, "
           "of which the first is {5} and the last is {6}",
           node.describeInput(1), listed(grid.shape()), node.describeInput(0),
           listed(x.shape()), x.rank(), x.dim(0), rank);
  Interpolation how = readInterpolation(node);
  ElementType type = x.element(), real = grid.element().widened();
  if (how.filter != Interpolation::Nearest &&
      (!type.isFloat() || type.bits() > real.bits()))
    real = {b.opBuilder().getF64Type()};

  bool alignsCorners = node.getInt("align_corners");
  ArrayRef<Dim> samples = grid.shape().drop_back();
  SmallVector<Tensor> coordinates;
  for (auto [axis, extent] : llvm::enumerate(x.shape().drop_front(2))) {
    // The grid starts with the last axis.
    Tensor along =
        b.slice(grid, rank + 1, rank - 1 - static_cast<int64_t>(axis), 1);
    coordinates.push_back(b.map(b.reshape(along, samples), [&](Scalar given) {
      Scalar at = given.to(real) + 1.0;
      return alignsCorners ? at * 0.5 * at.likeDim(extent - 1)
                           : (at * at.likeDim(extent) - 1.0) * 0.5;
    }));
  }
  Ints order = channelsLast(x.rank());
  Tensor y = sampleImages(b, b.transpose(x, order), b.iota(samples, 0),
                          coordinates, how);
  if (y.element() != type)
    y = b.map(y, [&](Scalar a) { return narrow(a, type); });
  return b.transpose(y, invertPermutationVector(order));
}

/// ONNX's body for this branches on the sizes, and so needs their values.
static Tensor buildAffineGrid(const Node &node, TensorBuilder &b) {
  Tensor theta = b.widen(node.input(0));
  Shape size = node.dims(1);
  int64_t sides = std::ssize(size) - 2;
  if ((sides != 2 && sides != 3) ||
      !b.equateAll(theta.shape(), {size[0], sides, sides + 1}))
    refuse("{0} has the shape {1}, which does not fit the size {2}",
           node.describeInput(0), listed(theta.shape()), listed(size));
  Shape shape =
      joined({theta.dim(0), ArrayRef(size).drop_front(2), Dim(sides)});
  b.checkedExtents(shape);
  Shape column(shape.size(), 1);
  column.front() = shape.front();
  column.back() = sides;
  theta = b.restate(theta, {shape.front(), sides, sides + 1});
  auto factors = [&](int64_t i) {
    return b.reshape(b.slice(theta, 2, i, 1), column);
  };

  bool alignsCorners = node.getInt("align_corners") != 0;
  Tensor grid = factors(sides);
  // The first coordinate is that of the last axis.
  for (int64_t i = 0; i < sides; ++i) {
    Dim extent = shape[sides - i];
    grid = b.map(grid, factors(i), b.iota(shape, sides - i),
                 [&](Scalar sum, Scalar factor, Scalar position) {
                   Scalar at = position.to(sum.type()), n = at.likeDim(extent);
                   at = alignsCorners ? at / atLeast(n - 1.0, 1.0)
                                      : (at + 0.5) / n;
                   return sum + factor * (at * 2.0 - 1.0);
                 });
  }
  return b.cast(grid, node.input(0).element());
}

namespace {
/// The shapes of a DeformConv.
struct Deformation {
  Window window;
  Dim batch;
  /// The groups of channels that share offsets.
  int64_t sets;
  Shape positions;

  int64_t rank() const { return std::ssize(positions); }
  Dim taps() const { return product(toShape(window.kernel)); }
  /// A sample for each of these makes up the rows of the product.
  Shape samples() const { return joined({batch, positions, {taps(), sets}}); }
};
} // namespace

/// An input with `count` values for each sample, as `[samples..., count]`.
static Tensor readPerSample(const Node &node, TensorBuilder &b, size_t index,
                            const Deformation &d, int64_t count) {
  Tensor x = node.input(index);
  Shape expected = joined({{d.batch, d.taps() * d.sets * count}, d.positions});
  if (!b.equateAll(x.shape(), expected))
    refuse("{0} has the shape {1}, but must have {2}",
           node.describeInput(index), listed(x.shape()), listed(expected));
  x = b.restate(b.widen(x),
                joined({{d.batch, d.sets, d.taps(), count}, d.positions}));
  return b.transpose(
      x, joined<int64_t>({axisRange(0, 1), axisRange(4, x.rank()), {2, 1, 3}}));
}

/// `[batch, positions..., taps, sets, channels of a set]`
static Tensor sampleWindows(const Node &node, TensorBuilder &b, Tensor x,
                            const Deformation &d) {
  Shape samples = d.samples();
  int64_t rank = d.rank();
  Tensor offsets = readPerSample(node, b, 2, d, rank);
  Ints tapStrides = computeStrides(d.window.kernel);
  SmallVector<Tensor> coordinates;
  for (int64_t axis = 0; axis < rank; ++axis)
    coordinates.push_back(b.map(
        b.reshape(b.slice(offsets, rank + 3, axis, 1), samples),
        b.iota(samples, 1 + axis), b.iota(samples, 1 + rank),
        [&](Scalar offset, Scalar position, Scalar tap) {
          auto of = [&](const Ints &list) { return tap.likeDim(list[axis]); };
          Scalar at = position * of(d.window.strides) - of(d.window.low) +
                      tap / of(tapStrides) % of(d.window.kernel) *
                          of(d.window.dilations);
          return offset + at.to(offset.type());
        }));

  Shape split = joined(
      {{d.batch * d.sets, x.dim(1).floorDiv(d.sets)}, x.shape().drop_front(2)});
  Tensor images = b.transpose(b.reshape(x, split), channelsLast(x.rank()));
  Tensor which =
      b.map(b.iota(samples, 0), b.iota(samples, rank + 2),
            [&](Scalar n, Scalar set) { return n * n.likeDim(d.sets) + set; });
  Tensor columns = sampleImages(b, images, which, coordinates, {});
  if (node.hasInput(4))
    columns = b.mul(columns, readPerSample(node, b, 4, d, 1));
  return b.cast(columns, x.element());
}

static Tensor buildDeformConv(const Node &node, TensorBuilder &b) {
  Window window = readConvWindow(node);
  int64_t groups = readConvGroups(node), sets = node.getInt("offset_group");
  Tensor weights = node.input(1);
  Dim depth = weights.dim(1), width = weights.dim(0).floorDiv(groups);
  Tensor x = readConvImage(node, b, depth * groups);
  if (sets < 1 || x.dim(1).mod(sets) != 0)
    refuse("attribute 'offset_group' is {0}, but must divide the {1}", sets,
           counted(x.dim(1), "channel"));
  Shape positions =
      window.slideOver(b, x.shape().drop_front(2), /*roundsUp=*/false);
  Deformation d{window, x.dim(0), sets, positions};

  Dim rows = d.batch * product(positions), taps = d.taps();
  Tensor columns = b.transpose(
      b.reshape(sampleWindows(node, b, x, d), {rows, taps, groups, depth}),
      {2, 0, 1, 3});
  weights = b.transpose(b.reshape(weights, {groups, width, depth, taps}),
                        {0, 3, 2, 1});
  Tensor y = b.matmul(b.reshape(columns, {groups, rows, taps * depth}),
                      b.reshape(weights, {groups, taps * depth, width}));
  y = b.reshape(b.transpose(y, {1, 0, 2}),
                joined({d.batch, positions, width * groups}));
  y = b.transpose(y, invertPermutationVector(channelsLast(y.rank())));
  return node.hasInput(3) ? b.add(y, channelInput(node, b, 3, y)) : y;
}

void addGridOps(OpRegistry &ops) {
  ops.add("AffineGrid", buildAffineGrid);
  ops.add("DeformConv", buildDeformConv);
  ops.add("GridSample", buildGridSample);
}

} // namespace ingot::importer
