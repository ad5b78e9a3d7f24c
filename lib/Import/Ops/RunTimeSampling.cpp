// What Sampling.cpp tabulates, as maps over the positions of a dynamic axis.

#include "Sampling.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace ingot::importer {

static Scalar sourceCoordinate(StringRef mode, const ResizedAxis &axis,
                               Scalar x) {
  Scalar from = x.likeDim(axis.from), to = x.likeDim(axis.to);
  Scalar scale = axis.scale == 0 ? to / from : x.like(axis.scale);
  if (mode == "asymmetric")
    return x / scale;
  if (mode == "align_corners")
    return x * (from - 1.0) / atLeast(to - 1.0, 1.0);
  if (mode == "tf_half_pixel_for_nn")
    return (x + 0.5) / scale;
  Scalar centre = (x + 0.5) / scale - 0.5;
  if (mode == "pytorch_half_pixel")
    return select(to == 1.0, x.like(0.0), centre);
  if (mode == "half_pixel_symmetric")
    return centre + (from - to / scale) / 2.0;
  return centre;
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
  Tensor coordinates = b.map(b.iota(axis.to, 0), [&](Scalar i) {
    return sourceCoordinate(mode.coordinates, axis,
                            i.to({b.opBuilder().getF64Type()}));
  });
  auto clamp = [&](Scalar index) {
    return atMost(atLeast(index, 0.0), index.likeDim(axis.from - 1));
  };
  if (mode.interpolation == "nearest")
    return {{b.map(coordinates, [&](Scalar x) {
      return clamp(roundCoordinate(mode.rounding, x, b.float32()))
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

} // namespace ingot::importer
