// Resize and Upsample, one axis at a time, with tables that are computed here:
//
//   y = gather(x, i0) * w0 + gather(x, i1) * w1 + ...
//
// Axes on which every element is only repeated share one broadcast.

#include "Families.h"
#include "Sampling.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;

namespace ingot::importer {

using ResizedAxes = SmallVector<ResizedAxis>;

static SamplingMode readMode(const Node &node) {
  // The first versions have no attributes for these.
  bool isEarly = node.opset() < 11;
  return {
      .interpolation = node.getChoice("mode", {"nearest", "linear", "cubic"}),
      .coordinates =
          isEarly ? "asymmetric"
                  : node.getChoice("coordinate_transformation_mode",
                                   {"half_pixel", "half_pixel_symmetric",
                                    "pytorch_half_pixel", "align_corners",
                                    "asymmetric", "tf_half_pixel_for_nn",
                                    "tf_crop_and_resize"}),
      .rounding =
          node.getChoice("nearest_mode", {"floor", "ceil", "round_prefer_floor",
                                          "round_prefer_ceil"}),
      .cubicCoefficient = node.getFloat("cubic_coeff_a", -0.75),
      .excludesOutside = node.getInt("exclude_outside", 0) != 0,
      .antialiases = node.getInt("antialias", 0) != 0};
}

static void checkLength(const Node &node, StringRef what, size_t found,
                        size_t expected) {
  if (found != expected)
    refuse("{0} has {1}, but {2} of shape {3} needs {4}", what,
           counted(found, "value"), node.describeInput(0),
           listed(node.input(0).shape()), expected);
}

static void applyScales(const Node &node, ArrayRef<double> scales,
                        ArrayRef<int64_t> named, ResizedAxes &axes) {
  checkLength(node, "scales", scales.size(), named.size());
  for (auto [axis, scale] : llvm::zip_equal(named, scales)) {
    // In float32, where 10 * 0.7 is 7.
    float extent = static_cast<float>(axes[axis].from * scale);
    if (!(scale > 0 && extent < static_cast<float>(INT32_MAX)))
      refuse("the scale {0} for axis {1} is out of range", scale, axis);
    axes[axis].to = scale == 1 ? axes[axis].from : static_cast<int64_t>(extent);
    axes[axis].scale = scale;
  }
}

static void applySizes(const Node &node, ArrayRef<int64_t> sizes,
                       ArrayRef<int64_t> named, ResizedAxes &axes) {
  checkLength(node, "sizes", sizes.size(), named.size());
  checkedSize(sizes);
  SmallVector<double> scales;
  for (auto [axis, size] : llvm::zip_equal(named, sizes)) {
    if (axes[axis].from == 0 && size != 0)
      refuse("cannot resize axis {0}, which is empty, to {1}", axis, size);
    axes[axis].to = size;
    if (size != axes[axis].from)
      axes[axis].scale = static_cast<double>(size) / axes[axis].from;
    scales.push_back(axes[axis].scale);
  }
  StringRef policy = node.getChoice("keep_aspect_ratio_policy",
                                    {"stretch", "not_larger", "not_smaller"});
  if (policy == "stretch")
    return;
  for (int64_t axis : named) {
    axes[axis].scale = policy == "not_larger" ? *llvm::min_element(scales)
                                              : *llvm::max_element(scales);
    axes[axis].to = std::llround(axes[axis].scale * axes[axis].from);
  }
}

static ResizedAxes readAxes(const Node &node, const SamplingMode &mode) {
  Tensor x = node.input(0);
  ResizedAxes axes;
  for (int64_t extent : x.shape())
    axes.push_back({extent, extent, 1});
  Shape named = node.has("axes") ? normalizeAxes(node.getInts("axes"), x.rank())
                                 : axisRange(0, x.rank());
  auto isGiven = [&](size_t index) {
    return node.hasInput(index) && node.input(index).size() > 0;
  };
  if (node.has("scales"))
    applyScales(node, SmallVector<double>(node.getFloats("scales")), named,
                axes);
  else if (node.opset() < 11 || node.numInputs() == 2)
    applyScales(node, node.constantFloats(1), named, axes);
  else if (isGiven(2) == isGiven(3))
    refuse("exactly one of the inputs 'scales' and 'sizes' must be given");
  else if (isGiven(2))
    applyScales(node, node.constantFloats(2), named, axes);
  else
    applySizes(node, node.constantInts(3), named, axes);

  if (mode.coordinates == "tf_crop_and_resize") {
    std::vector<double> roi = node.constantFloats(1);
    checkLength(node, "roi", roi.size(), 2 * named.size());
    if (!llvm::all_of(roi, [](double at) { return std::isfinite(at); }))
      refuse("{0} must be finite", node.describeInput(1));
    for (auto [i, axis] : llvm::enumerate(named)) {
      axes[axis].cropStart = roi[i];
      axes[axis].cropEnd = roi[named.size() + i];
    }
  }
  return axes;
}

/// Whether the tap takes each of `from` elements the same number of times.
static bool onlyRepeats(const Tap &tap, int64_t from) {
  int64_t to = std::ssize(tap.indices);
  return to % from == 0 && llvm::all_of(llvm::seq(to), [&](int64_t i) {
           return tap.indices[i] == i / (to / from);
         });
}

static Tensor repeat(TensorBuilder &b, Tensor x, const ResizedAxes &axes) {
  Shape spaced, repeated, result;
  for (auto [extent, axis] : llvm::zip_equal(x.shape(), axes)) {
    spaced.push_back(extent);
    repeated.push_back(extent);
    if (axis.to != extent) {
      spaced.push_back(1);
      repeated.push_back(axis.to / extent);
    }
    result.push_back(axis.to);
  }
  return b.reshape(b.broadcast(b.reshape(x, spaced), repeated), result);
}

static Tensor alongAxis(TensorBuilder &b, ArrayRef<double> values, Tensor x,
                        int64_t axis) {
  Shape shape(x.rank(), 1);
  shape[axis] = std::ssize(values);
  return b.floats(shape, values, x.element());
}

static Tensor interpolate(TensorBuilder &b, Tensor x, int64_t axis,
                          ArrayRef<Tap> taps) {
  auto take = [&](const Tap &tap) {
    return b.gather(x, b.integers(std::ssize(tap.indices), tap.indices), axis);
  };
  if (taps.size() == 1)
    return take(taps.front());
  x = x.element().isFloat() ? b.widen(x) : b.cast(x, b.float32());
  SmallVector<Tensor> terms;
  for (const Tap &tap : taps)
    terms.append({take(tap), alongAxis(b, tap.weights, x, axis)});
  return b.mapAll(terms, [](ArrayRef<Scalar> in) {
    Scalar sum = in[0] * in[1];
    for (size_t i = 2; i < in.size(); i += 2)
      sum = sum + in[i] * in[i + 1];
    return sum;
  });
}

/// Rounds interpolated values to `type`. Integers saturate.
static Tensor narrow(TensorBuilder &b, Tensor x, ElementType type) {
  if (type.isFloat() || !x.element().isFloat())
    return b.cast(x, type);
  float end = std::ldexp(1.0F, int(type.bits()) - !type.isUnsigned);
  return b.map(x, [&](Scalar a) {
    Scalar whole = atLeast(a.apply<math::RoundEvenOp>(),
                           type.isUnsigned ? 0.0 : double(-end));
    return atMost(whole, std::floor(double(std::nextafter(end, 0.0F))))
        .to(type);
  });
}

/// Replaces what `tf_crop_and_resize` samples from outside the input.
static Tensor extrapolate(const Node &node, TensorBuilder &b, Tensor y,
                          const SamplingMode &mode, const ResizedAxes &axes) {
  double fill = node.getFloat("extrapolation_value");
  for (auto [index, axis] : llvm::enumerate(axes)) {
    SmallVector<double> isOutside;
    for (double at : sourceCoordinates(mode, axis))
      isOutside.push_back(at < 0 || at > static_cast<double>(axis.from - 1));
    if (llvm::is_contained(isOutside, 1))
      y = b.map(y, alongAxis(b, isOutside, y, index),
                [&](Scalar a, Scalar outside) {
                  return select(outside != 0.0, a.like(fill), a);
                });
  }
  return y;
}

static Tensor buildResize(const Node &node, TensorBuilder &b) {
  SamplingMode mode = readMode(node);
  ResizedAxes axes = readAxes(node, mode);
  Tensor x = node.input(0);
  ElementType type = x.element();
  auto shape = llvm::map_to_vector(axes, [](auto &axis) { return axis.to; });
  if (checkedSize(shape) == 0)
    return b.splat(shape, type, 0);

  // The last axis goes first, so that the larger gathers move whole rows.
  for (int64_t index : llvm::reverse(llvm::seq(x.rank()))) {
    const ResizedAxis &axis = axes[index];
    if (axis.scale == 1 && axis.cropStart == 0 && axis.cropEnd == 1)
      continue;
    if (node.opset() < 11)
      mode.rounding = axis.scale < 1 ? "ceil" : "floor";
    std::vector<Tap> taps = computeTaps(mode, axis);
    if (taps.size() > 1 || !onlyRepeats(taps.front(), axis.from))
      x = interpolate(b, x, index, taps);
  }
  x = repeat(b, narrow(b, x, type), axes);
  if (mode.coordinates == "tf_crop_and_resize")
    return extrapolate(node, b, x, mode, axes);
  return x;
}

void addResizeOps(OpRegistry &ops) {
  ops.add("Resize", buildResize);
  ops.add("Upsample", buildResize);
}

} // namespace ingot::importer
