// What Sampling.cpp tabulates, as maps over the positions of a dynamic axis.

#include "RunTimeOperands.h"
#include "Sampling.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace ingot::importer {

static Scalar sourceCoordinate(StringRef mode, const ResizedAxis &axis,
                               Scalar x, Scalar scale) {
  Scalar from = x.likeDim(axis.from), to = x.likeDim(axis.to);
  if (mode == "asymmetric")
    return x / scale;
  if (mode == "align_corners")
    return x * (from - 1.0) / atLeast(to - 1.0, 1.0);
  if (mode == "tf_half_pixel_for_nn")
    return select(scale == 1.0, x, (x + 0.5) / scale);
  Scalar centre = (x + 0.5) / scale - 0.5;
  if (mode == "pytorch_half_pixel")
    return select(to == 1.0, x.like(0.0), centre);
  if (mode == "half_pixel_symmetric")
    return centre + (from - to / scale) / 2.0;
  return centre;
}

static Tensor float64(TensorBuilder &b, double value) {
  return b.splat({}, {b.opBuilder().getF64Type()}, value);
}

/// `body` also gets the axis' scale.
static Tensor mapWithScale(TensorBuilder &b, Tensor x, const ResizedAxis &axis,
                           function_ref<Scalar(Scalar, Scalar)> body) {
  if (axis.givenScale)
    return b.map(x, axis.givenScale, body);
  return b.map(x, [&](Scalar element) {
    Scalar wide = element.to({b.opBuilder().getF64Type()});
    return body(element, axis.scale == 0
                             ? wide.likeDim(axis.to) / wide.likeDim(axis.from)
                             : wide.like(axis.scale));
  });
}

Tensor sourceCoordinates(TensorBuilder &b, const SamplingMode &mode,
                         const ResizedAxis &axis) {
  Tensor positions = b.iota(axis.to, 0);
  if (mode.coordinates != "tf_crop_and_resize")
    return mapWithScale(b, positions, axis, [&](Scalar i, Scalar scale) {
      return sourceCoordinate(mode.coordinates, axis, i.to(scale.type()),
                              scale);
    });
  return b.map(
      positions, axis.givenStart ? axis.givenStart : float64(b, axis.cropStart),
      axis.givenEnd ? axis.givenEnd : float64(b, axis.cropEnd),
      [&](Scalar i, Scalar start, Scalar end) {
        // In this order, the whole axis maps onto itself exactly.
        Scalar last = start.likeDim(axis.from - 1);
        Scalar steps = start.likeDim(axis.to - 1);
        Scalar at = i.to(start.type());
        return select(steps == 0.0, (start + end) * last / 2.0,
                      (start * (steps - at) + end * at) * last / steps);
      });
}

/// A coordinate that is NaN becomes 0.
static Scalar clampIndex(Scalar index, const ResizedAxis &axis) {
  return atMost(select(index > 0.0, index, index.like(0.0)),
                index.likeDim(axis.from - 1));
}

static Scalar roundCoordinate(StringRef rounding, Scalar exact,
                              ElementType float32) {
  Scalar x = (exact + 0.5).to(float32).to(exact.type()) - 0.5;
  if (rounding == "floor")
    return x.apply<math::FloorOp>();
  if (rounding == "ceil")
    return x.apply<math::CeilOp>();
  return rounding == "round_prefer_ceil" ? (x + 0.5).apply<math::FloorOp>()
                                         : (x - 0.5).apply<math::CeilOp>();
}

/// `distance` is within the filter's reach.
static Scalar filter(const SamplingMode &mode, Scalar distance) {
  Scalar d = abs(distance);
  double a = mode.cubicCoefficient;
  if (mode.interpolation == "linear")
    return 1 - d;
  return select(d < 1.0, (d * (a + 2) - (a + 3)) * d * d + 1.0,
                (d - 1.0) * (d - 2.0) * (d - 2.0) * a);
}

std::vector<RunTimeTap> computeTaps(TensorBuilder &b, const SamplingMode &mode,
                                    const ResizedAxis &axis) {
  Tensor coordinates = sourceCoordinates(b, mode, axis);
  auto clamp = [&](Scalar index) { return clampIndex(index, axis); };
  if (mode.interpolation == "nearest")
    return {{mapWithScale(b, coordinates, axis, [&](Scalar x, Scalar scale) {
      auto round = [&](StringRef how) {
        return roundCoordinate(how, x, b.float32());
      };
      return clamp(mode.rounding == kRoundsByScale
                       ? select(scale < 1.0, round("ceil"), round("floor"))
                       : round(mode.rounding))
          .to(b.int64());
    })}};

  int radius = mode.interpolation == "linear" ? 1 : 2;
  std::vector<RunTimeTap> taps;
  for (int offset = 1 - radius; offset <= radius; ++offset) {
    auto place = [&](Scalar x) {
      return x.apply<math::FloorOp>() + 1.0 * offset;
    };
    auto index = [&](Scalar x) { return clamp(place(x)).to(b.int64()); };
    auto weight = [&](Scalar x) {
      Scalar at = place(x), full = filter(mode, at - x);
      return mode.excludesOutside ? select(clamp(at) == at, full, x.like(0.0))
                                  : full;
    };
    taps.push_back({b.map(coordinates, index), b.map(coordinates, weight)});
  }
  if (mode.excludesOutside) {
    Tensor total = taps.front().weights;
    for (const RunTimeTap &tap : llvm::drop_begin(taps))
      total = b.add(total, tap.weights);
    for (RunTimeTap &tap : taps)
      tap.weights = b.map(tap.weights, total, [](Scalar weight, Scalar sum) {
        return select(sum == 0.0, weight, weight / sum);
      });
  }
  return taps;
}

RunTimeTap computeWideTaps(TensorBuilder &b, const SamplingMode &mode,
                           const ResizedAxis &axis) {
  double reach = mode.interpolation == "linear" ? 1 : 2;
  // The filter stretches by as much as the axis shrinks, if anything is left.
  Tensor density =
      mapWithScale(b, float64(b, 1), axis, [&](Scalar one, Scalar scale) {
        return select(one.likeDim(axis.to) == 0.0, one, atMost(scale, one));
      });
  Tensor furthest = b.map(density, [&](Scalar d) {
    return toExtent((reach / d).apply<math::CeilOp>(), b.int64());
  });
  Dim radius = b.bindExtents(furthest, "radius", 2 * std::llround(reach))[0];

  Tensor coordinates =
      b.reshape(sourceCoordinates(b, mode, axis), {axis.to, 1});
  Tensor places =
      b.map(coordinates, b.iota(2 * radius, 0), [&](Scalar x, Scalar tap) {
        return x.apply<math::FloorOp>() + tap.to(x.type()) +
               x.likeDim(1 - radius);
      });
  Tensor weights =
      b.map(places, coordinates, density, [&](Scalar at, Scalar x, Scalar d) {
        Scalar distance = (at - x) * d, counts = abs(distance) < reach;
        if (mode.excludesOutside)
          counts = counts & (clampIndex(at, axis) == at);
        return select(counts, filter(mode, distance), x.like(0.0));
      });
  return {b.map(places,
                [&](Scalar at) { return clampIndex(at, axis).to(b.int64()); }),
          b.map(weights, b.reduce(weights, Combiner::Sum, 1),
                [](Scalar weight, Scalar sum) {
                  return select(sum == 0.0, weight, weight / sum);
                })};
}

} // namespace ingot::importer
