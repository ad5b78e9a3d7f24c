#include "Sampling.h"

#include "llvm/ADT/STLExtras.h"

#include <algorithm>
#include <cmath>

using namespace llvm;

namespace ingot::importer {

static double sourceCoordinate(StringRef mode, const ResizedAxis &axis,
                               double x) {
  auto from = static_cast<double>(axis.from.getStatic()),
       to = static_cast<double>(axis.to.getStatic());
  if (mode == "asymmetric")
    return x / axis.scale;
  if (mode == "align_corners")
    return to == 1 ? 0 : x * (from - 1) / (to - 1);
  if (mode == "tf_crop_and_resize") {
    double fraction = to == 1 ? 0.5 : x / (to - 1);
    return std::lerp(axis.cropStart, axis.cropEnd, fraction) * (from - 1);
  }
  if (mode == "tf_half_pixel_for_nn")
    return (x + 0.5) / axis.scale;
  if (mode == "pytorch_half_pixel" && to == 1)
    return 0;
  double centre = (x + 0.5) / axis.scale - 0.5;
  if (mode == "half_pixel_symmetric")
    return centre + (from - to / axis.scale) / 2;
  return centre;
}

std::vector<double> sourceCoordinates(const SamplingMode &mode,
                                      const ResizedAxis &axis) {
  std::vector<double> coordinates(axis.to.getStatic());
  for (auto [x, source] : enumerate(coordinates))
    source = sourceCoordinate(mode.coordinates, axis, static_cast<double>(x));
  return coordinates;
}

static int64_t clampIndex(double index, const ResizedAxis &axis) {
  return static_cast<int64_t>(
      std::clamp(index, 0.0, static_cast<double>(axis.from.getStatic() - 1)));
}

static double roundCoordinate(StringRef rounding, double exact) {
  // Scales are float32, so 3 / 0.6 must come out as 5 and not just below it.
  double x = static_cast<float>(exact + 0.5) - 0.5;
  if (rounding == "floor")
    return std::floor(x);
  if (rounding == "ceil")
    return std::ceil(x);
  return rounding == "round_prefer_ceil" ? std::floor(x + 0.5)
                                         : std::ceil(x - 0.5);
}

/// The weight of an element at `distance` from the coordinate.
static double filter(const SamplingMode &mode, double distance) {
  double d = std::abs(distance), a = mode.cubicCoefficient;
  if (mode.interpolation == "linear")
    return std::max(0.0, 1 - d);
  if (d < 1)
    return ((a + 2) * d - (a + 3)) * d * d + 1;
  return d < 2 ? a * (d - 1) * (d - 2) * (d - 2) : 0;
}

std::vector<Tap> computeTaps(const SamplingMode &mode,
                             const ResizedAxis &axis) {
  std::vector<double> coordinates = sourceCoordinates(mode, axis);
  if (mode.interpolation == "nearest") {
    Tap tap{.weights = std::vector<double>(axis.to.getStatic(), 1)};
    for (double x : coordinates)
      tap.indices.push_back(
          clampIndex(roundCoordinate(mode.rounding, x), axis));
    return {tap};
  }

  // Antialiasing stretches the filter by as much as the axis shrinks.
  double density = mode.antialiases ? std::min(axis.scale, 1.0) : 1;
  auto radius = static_cast<int64_t>(
      std::ceil((mode.interpolation == "linear" ? 1 : 2) / density));
  std::vector<Tap> taps(2 * radius);
  for (double x : coordinates) {
    double total = 0, index = std::floor(x) - static_cast<double>(radius);
    for (Tap &tap : taps) {
      index += 1;
      int64_t inside = clampIndex(index, axis);
      bool isExcluded =
          mode.excludesOutside && static_cast<double>(inside) != index;
      tap.indices.push_back(inside);
      tap.weights.push_back(isExcluded ? 0
                                       : filter(mode, (index - x) * density));
      total += tap.weights.back();
    }
    if (total != 0)
      for (Tap &tap : taps)
        tap.weights.back() /= total;
  }
  Tap first = taps.front();
  erase_if(taps, [](const Tap &tap) {
    return all_of(tap.weights, [](double weight) { return weight == 0; });
  });
  return taps.empty() ? std::vector{first} : taps;
}

} // namespace ingot::importer
