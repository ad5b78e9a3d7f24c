// A sample is a weighted sum over the pixels around it, a gather for each:
//
//   y = gather(pixels, i0) * w0 + gather(pixels, i1) * w1 + ...
//
// Positions and weights are computed once for all channels. Every position is
// in range, whatever the coordinates are.

#include "Interpolation.h"

#include "Families.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace ingot::importer {

namespace {
/// One pixel of every sample. A weight of 0 drops it, whatever it holds.
struct Neighbour {
  Tensor position, weight;
};
} // namespace

static Scalar floor(Scalar x) { return x.apply<math::FloorOp>(); }

/// Folds `x` into the image. An infinity becomes NaN.
static Scalar mirror(Scalar x, Dim extent, Interpolation::Outside outside) {
  bool isAtEdges = outside == Interpolation::MirrorAtEdges;
  double low = isAtEdges ? -0.5 : 0;
  Scalar width = x.likeDim(isAtEdges ? extent : extent - 1);
  Scalar period = atLeast(width * 2.0, 1.0), distance = abs(x - low);
  Scalar phase = distance - floor(distance / period) * period;
  Scalar folded = atMost(atLeast(atMost(phase, period - phase), 0.0), width);
  return select((x >= low) & (x <= width + low), x, folded + low);
}

/// Brings a coordinate to the image or near it, without changing its sample.
static Scalar bringNear(Scalar x, Dim extent, Interpolation how) {
  if (how.filter == Interpolation::Nearest)
    x = x.apply<math::RoundEvenOp>();
  if (how.outside != Interpolation::Zeros &&
      how.outside != Interpolation::Border)
    return mirror(x, extent, how.outside);
  constexpr int64_t kReach = Interpolation::Cubic / 2;
  return atMost(atLeast(x, -1.0 * kReach), x.likeDim(extent - 1 + kReach));
}

static Scalar weightAt(Scalar distance, Interpolation::Filter filter) {
  constexpr double kA = -0.75;
  Scalar d = abs(distance);
  if (filter != Interpolation::Cubic)
    return 1 - d;
  return select(d < 1.0, (d * (kA + 2) - (kA + 3)) * d * d + 1.0,
                (d - 1.0) * (d - 2.0) * (d - 2.0) * kA);
}

/// The pixels around each coordinate, along one axis.
static SmallVector<Neighbour> neighboursAlong(TensorBuilder &b,
                                              Tensor coordinates, Dim extent,
                                              Interpolation how,
                                              ElementType index) {
  Tensor near =
      b.map(coordinates, [&](Scalar x) { return bringNear(x, extent, how); });
  SmallVector<Neighbour> neighbours;
  for (int tap = 0; tap < how.filter; ++tap) {
    int offset = tap - (how.filter - 1) / 2;
    auto place = [&](Scalar x) { return floor(x) + 1.0 * offset; };
    auto position = [&](Scalar x) {
      Scalar at = place(x);
      // The other filters reach no further than the pixel next to the image.
      if (how.filter == Interpolation::Cubic)
        at = bringNear(at, extent, how);
      Scalar whole = select(at > 0.0, at, at.like(0.0)).to(index);
      return atMost(whole, whole.likeDim(extent - 1));
    };
    auto weight = [&](Scalar x) {
      Scalar at = place(x), full = weightAt(at - x, how.filter);
      if (how.outside != Interpolation::Zeros)
        return full;
      return select((at < 0.0) | (at >= at.likeDim(extent)), x.like(0.0), full);
    };
    neighbours.push_back({b.map(near, position), b.map(near, weight)});
  }
  return neighbours;
}

/// The pixels around each sample, as positions among those of all the images.
static SmallVector<Neighbour> findNeighbours(TensorBuilder &b,
                                             ArrayRef<Dim> pixels, Tensor which,
                                             ArrayRef<Tensor> coordinates,
                                             Interpolation how) {
  constexpr size_t kMostNeighbours = 1024;
  ElementType index = b.int64();
  if (product(pixels).bounds().high < INT32_MAX / 2.0)
    index = {b.opBuilder().getI32Type()};
  SmallVector<Neighbour> all{{b.cast(which, index)}};
  for (auto [x, extent] : llvm::zip_equal(coordinates, pixels.drop_front())) {
    if (all.size() * how.filter > kMostNeighbours)
      refuse("a sample in {0} would have more than {1} terms",
             counted(coordinates.size(), "dimension"), kMostNeighbours);
    auto along = neighboursAlong(b, x, extent, how, index);
    auto descend = [&](Scalar outer, Scalar inner) {
      return outer * outer.likeDim(extent) + inner;
    };
    for (const Neighbour &outer : std::exchange(all, {}))
      for (const Neighbour &inner : along)
        all.push_back(
            {b.map(outer.position, inner.position, descend),
             outer.weight ? b.mul(outer.weight, inner.weight) : inner.weight});
  }
  return all;
}

/// A pixel unchanged, where the weight is 1. That of a NaN coordinate is NaN.
static Scalar pick(Scalar pixel, Scalar weight) {
  return select(weight == 1.0, pixel,
                pixel.type().isFloat() ? weight.to(pixel.type())
                                       : pixel.like(0.0));
}

static Scalar weigh(Scalar pixel, Scalar weight) {
  return select(weight == 0.0, weight, pixel.to(weight.type()) * weight);
}

Tensor sampleImages(TensorBuilder &b, Tensor images, Tensor which,
                    ArrayRef<Tensor> coordinates, Interpolation how) {
  ArrayRef<Dim> pixels = images.shape().drop_back();
  Dim count = product(pixels), channels = images.shape().back();
  if (llvm::any_of(pixels.drop_front(),
                   [&](Dim extent) { return !b.require(extent - 1); }))
    refuse("an image of {0} has no pixel to sample",
           listed(pixels.drop_front()));
  // Vectors run along the channels if these fill one, or else along samples.
  constexpr int64_t kFewestAlongChannels = 8;
  bool isPlanar = channels.typical() < kFewestAlongChannels;
  if (isPlanar) {
    Ints order = axisRange(-1, images.rank() - 1);
    order.front() = images.rank() - 1;
    images = b.reshape(b.transpose(images, order), {channels, count});
  } else {
    images = b.reshape(images, {count, channels});
  }

  Tensor sum;
  for (auto [position, weight] :
       findNeighbours(b, pixels, which, coordinates, how)) {
    Tensor values = b.gather(images, position, isPlanar ? 1 : 0);
    if (!isPlanar)
      weight = b.reshape(weight, joined({weight.shape(), Dim(1)}));
    if (sum)
      sum = b.map(sum, values, weight,
                  [](Scalar s, Scalar v, Scalar w) { return s + weigh(v, w); });
    else
      sum = b.map(values, weight,
                  how.filter == Interpolation::Nearest ? pick : weigh);
  }
  if (!isPlanar)
    return sum;
  return b.transpose(
      sum, joined<int64_t>({axisRange(1, sum.rank()), axisRange(0, 1)}));
}

} // namespace ingot::importer
