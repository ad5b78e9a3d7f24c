// Resize and Upsample, one axis at a time, with tables that are computed here:
//
//   y = gather(x, i0) * w0 + gather(x, i1) * w1 + ...
//
// Axes on which every element is only repeated share one broadcast.

#include "../Budget.h"
#include "Families.h"
#include "RunTimeOperands.h"
#include "Sampling.h"
#include "ingot/Support/LateSymbols.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;

namespace ingot::importer {

using ResizedAxes = SmallVector<ResizedAxis>;

/// Upsample and Resize 10 are early: they have few attributes, and no 'roi'.
static SamplingMode readMode(const Node &node, bool isEarly) {
  // Where a scale gives a fractional length, ONNX's tests align the corners to
  // the fraction, and its text, PyTorch and ONNX Runtime to the real length.
  if (!isEarly &&
      node.getString("coordinate_transformation_mode") == "align_corners" &&
      node.hasInput(2) && !node.isConstant(2) && node.input(2).size() != 0)
    refuse("with align_corners, {0} must be known at compile time, since "
           "implementations disagree on a fractional length; give 'sizes' "
           "instead",
           node.describeInput(2));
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

/// `extent * scale`, rounded down. The product is in float32, where 10 * 0.7
/// is 7.
static int64_t scaleExtent(int64_t extent, double scale) {
  return static_cast<int64_t>(
      static_cast<float>(static_cast<double>(extent) * scale));
}

/// Looks for a fraction that scales every plausible extent as `scale` does.
static Dim scaleDynamicExtent(Dim extent, double scale) {
  constexpr int64_t kLargestDenominator = 1024, kLargestChecked = 1 << 14;
  for (int64_t below = 1; below <= kLargestDenominator; ++below) {
    int64_t above = std::llround(scale * static_cast<double>(below));
    if (llvm::all_of(llvm::seq(kLargestChecked), [&](int64_t n) {
          return scaleExtent(n, scale) == n * above / below;
        }))
      return (extent * above).floorDiv(below);
  }
  refuseDynamic(extent,
                llvm::formatv("with the scale {0}, the extent", scale).str());
}

static void applyScales(const Node &node, ArrayRef<double> scales,
                        ArrayRef<int64_t> named, ResizedAxes &axes) {
  checkLength(node, "scales", scales.size(), named.size());
  for (auto [axis, scale] : llvm::zip_equal(named, scales)) {
    Dim from = axes[axis].from;
    if (!(scale > 0 && scale * static_cast<double>(from.typical()) < INT32_MAX))
      refuse("the scale {0} for axis {1} is out of range", scale, axis);
    if (scale != 1)
      axes[axis].to = from.isStatic() ? scaleExtent(from.getStatic(), scale)
                                      : scaleDynamicExtent(from, scale);
    axes[axis].scale = scale;
  }
}

/// The elements of an input, as a vector of float64.
static Tensor wideInput(const Node &node, TensorBuilder &b, size_t index) {
  Tensor list = node.input(index);
  return b.reshape(b.cast(list, {b.opBuilder().getF64Type()}), list.size());
}

static Tensor elementAt(TensorBuilder &b, Tensor list, size_t position) {
  return b.reshape(b.slice(list, 0, static_cast<int64_t>(position), 1), {});
}

static Tensor extentsOf(TensorBuilder &b, ArrayRef<int64_t> named,
                        const ResizedAxes &axes, Dim ResizedAxis::*which) {
  Shape extents;
  for (int64_t axis : named)
    extents.push_back(axes[axis].*which);
  return b.cast(b.dims(Dim(std::ssize(named)), extents, b.int64()),
                {b.opBuilder().getF64Type()});
}

/// Gives each of the axes `named` its scale from the vector `scales`, and the
/// extent that `round` makes of the product, unless `known` has that.
static void bindScales(TensorBuilder &b, Tensor scales, const SomeDims &known,
                       ArrayRef<int64_t> named, ResizedAxes &axes,
                       function_ref<Scalar(Scalar)> round, StringRef operand,
                       SmallVector<ValueRule> rules = {}) {
  constexpr double kLongest = Dim::kMaxSymbol;
  Tensor lengths =
      b.map(extentsOf(b, named, axes, &ResizedAxis::from), scales,
            [&](Scalar from, Scalar scale) {
              return select(scale >= 0.0, round(from * scale), from.like(0.0));
            });
  rules.push_back(
      {b.map(lengths, [&](Scalar length) { return ~(length <= kLongest); }),
       "long_axes",
       llvm::formatv("{0} makes an axis longer than the limit of {1}", operand,
                     Dim::kMaxSymbol)});
  Tensor extents = b.map(lengths, [&](Scalar length) {
    return select(length <= kLongest, length, length.like(0.0)).to(b.int64());
  });
  SmallVector<std::string> names;
  Ints usual;
  for (int64_t axis : named) {
    names.push_back("size_" + std::to_string(axis));
    usual.push_back(axes[axis].from.typical());
  }
  Shape bound = bindRest(b, extents, known, names, usual, rules);
  for (auto [i, axis] : llvm::enumerate(named)) {
    if (known[i])
      continue;
    axes[axis].to = bound[i];
    axes[axis].scale = 0;
    axes[axis].givenScale = elementAt(b, scales, scales.size() == 1 ? 0 : i);
  }
}

static void readScales(const Node &node, TensorBuilder &b, size_t index,
                       ArrayRef<int64_t> named, ResizedAxes &axes) {
  if (node.isConstant(index))
    return applyScales(node, node.constantFloats(index), named, axes);
  SomeDims known = someDims(node, b, index);
  checkLength(node, "scales", known.size(), named.size());
  for (auto [extent, axis] : llvm::zip_equal(known, named))
    extent = extent == Dim(1) ? std::optional(axes[axis].from) : std::nullopt;
  Tensor scales = wideInput(node, b, index);
  ValueRule positive{b.map(scales, [](Scalar scale) { return ~(scale > 0.0); }),
                     "bad_scales",
                     node.describeInput(index) + " must be above 0"};
  auto round = [&](Scalar x) {
    return x.to(b.float32()).to(x.type()).apply<math::FloorOp>();
  };
  bindScales(b, scales, known, named, axes, round, node.describeInput(index),
             {positive});
}

/// Scales all the axes `named` alike, by the least or the most that any asks.
static void keepRatioAtRunTime(TensorBuilder &b, Combiner choice,
                               ArrayRef<int64_t> named, ResizedAxes &axes) {
  Tensor asked = b.map(extentsOf(b, named, axes, &ResizedAxis::to),
                       extentsOf(b, named, axes, &ResizedAxis::from),
                       [](Scalar to, Scalar from) {
                         return select(to == from, to.like(1.0), to / from);
                       });
  bindScales(
      b, b.reduce(asked, choice, 0), SomeDims(named.size()), named, axes,
      [](Scalar x) { return (x + 0.5).apply<math::FloorOp>(); },
      "keeping the aspect ratio");
}

static void readCrop(const Node &node, TensorBuilder &b,
                     ArrayRef<int64_t> named, ResizedAxes &axes) {
  checkLength(node, "roi", fixed(node.input(1).size(), "the length of roi"),
              2 * named.size());
  if (!node.isConstant(1)) {
    Tensor roi = wideInput(node, b, 1);
    for (auto [i, axis] : llvm::enumerate(named)) {
      axes[axis].givenStart = elementAt(b, roi, i);
      axes[axis].givenEnd = elementAt(b, roi, named.size() + i);
    }
    return;
  }
  std::vector<double> roi = node.constantFloats(1);
  if (!llvm::all_of(roi, [](double at) { return std::isfinite(at); }))
    refuse("{0} must be finite", node.describeInput(1));
  for (auto [i, axis] : llvm::enumerate(named)) {
    axes[axis].cropStart = roi[i];
    axes[axis].cropEnd = roi[named.size() + i];
  }
}

static void applySizes(const Node &node, TensorBuilder &b, ArrayRef<Dim> sizes,
                       ArrayRef<int64_t> named, ResizedAxes &axes) {
  checkLength(node, "sizes", sizes.size(), named.size());
  b.checkedExtents(sizes);
  SmallVector<double> scales;
  for (auto [axis, size] : llvm::zip_equal(named, sizes)) {
    Dim from = axes[axis].from;
    if (size != from && size != 0 && !isLate(size) && !b.require(from - 1))
      refuse("cannot resize axis {0}, which is empty, to {1}", axis, size);
    axes[axis].to = size;
    if (size != from) {
      bool isProportional =
          from.typical() > 0 && size * from.typical() == from * size.typical();
      axes[axis].scale = isProportional
                             ? static_cast<double>(size.typical()) /
                                   static_cast<double>(from.typical())
                             : 0;
    }
    scales.push_back(axes[axis].scale);
  }
  StringRef policy = node.getChoice("keep_aspect_ratio_policy",
                                    {"stretch", "not_larger", "not_smaller"});
  if (policy == "stretch")
    return;
  if (llvm::any_of(named, [&](int64_t axis) {
        return isLate({axes[axis].from, axes[axis].to});
      }))
    return keepRatioAtRunTime(
        b, policy == "not_larger" ? Combiner::Min : Combiner::Max, named, axes);
  for (int64_t axis : named) {
    if (!axes[axis].isStatic())
      refuseDynamic({axes[axis].from, axes[axis].to}, "the aspect ratio");
    axes[axis].scale = policy == "not_larger" ? *llvm::min_element(scales)
                                              : *llvm::max_element(scales);
    axes[axis].to = std::llround(
        axes[axis].scale * static_cast<double>(axes[axis].from.getStatic()));
  }
}

static ResizedAxes readAxes(const Node &node, TensorBuilder &b,
                            const SamplingMode &mode, bool isEarly) {
  Tensor x = node.input(0);
  ResizedAxes axes;
  for (Dim extent : x.shape())
    axes.push_back({extent, extent, 1});
  Ints named = node.has("axes") ? normalizeAxes(node.getInts("axes"), x.rank())
                                : axisRange(0, x.rank());
  auto isGiven = [&](size_t index) {
    return node.hasInput(index) && node.input(index).size() != 0;
  };
  if (node.has("scales"))
    applyScales(node, SmallVector<double>(node.getFloats("scales")), named,
                axes);
  else if (isEarly)
    readScales(node, b, 1, named, axes);
  else if (isGiven(2) == isGiven(3))
    refuse("exactly one of the inputs 'scales' and 'sizes' must be given");
  else if (isGiven(2))
    readScales(node, b, 2, named, axes);
  else
    applySizes(node, b, node.dims(3), named, axes);

  if (mode.coordinates == "tf_crop_and_resize")
    readCrop(node, b, named, axes);
  return axes;
}

/// Whether the tap takes each of `from` elements the same number of times.
static bool onlyRepeats(const Tap &tap, int64_t from) {
  int64_t to = std::ssize(tap.indices);
  return to % from == 0 && llvm::all_of(llvm::seq(to), [&](int64_t i) {
           return tap.indices[i] == i / (to / from);
         });
}

/// The same of a dynamic axis. Where the scale is whole, each element's samples
/// lie alike around it, so a short axis tells.
static bool onlyRepeats(const SamplingMode &mode, const ResizedAxis &axis) {
  constexpr int64_t kProbe = 3, kLargestScale = 1024;
  auto times = static_cast<int64_t>(axis.scale);
  return mode.interpolation == "nearest" &&
         mode.coordinates != "align_corners" &&
         mode.coordinates != "tf_crop_and_resize" && times > 0 &&
         times <= kLargestScale && axis.scale == static_cast<double>(times) &&
         onlyRepeats(
             computeTaps(mode, {kProbe, kProbe * times, axis.scale}).front(),
             kProbe);
}

static Tensor repeat(TensorBuilder &b, Tensor x, const ResizedAxes &axes) {
  Shape spaced, repeated, result;
  for (auto [extent, axis] : llvm::zip_equal(x.shape(), axes)) {
    spaced.push_back(extent);
    repeated.push_back(extent);
    if (axis.to != extent) {
      spaced.push_back(1);
      repeated.push_back(*axis.to.exactDiv(extent));
    }
    result.push_back(axis.to);
  }
  return b.reshape(b.broadcast(b.reshape(x, spaced), repeated), result);
}

static Tensor alongAxis(TensorBuilder &b, ArrayRef<double> values, Tensor x,
                        int64_t axis) {
  Ints shape(x.rank(), 1);
  shape[axis] = std::ssize(values);
  return b.floats(shape, values, x.element());
}

static Tensor asFloat(TensorBuilder &b, Tensor x) {
  return x.element().isFloat() ? b.widen(x) : b.cast(x, b.float32());
}

/// `terms` alternates between values and their weights.
static Tensor weightedSum(TensorBuilder &b, ArrayRef<Tensor> terms) {
  return b.mapAll(terms, [](ArrayRef<Scalar> in) {
    Scalar sum = in[0] * in[1];
    for (size_t i = 2; i < in.size(); i += 2)
      sum = sum + in[i] * in[i + 1];
    return sum;
  });
}

static Tensor interpolate(TensorBuilder &b, Tensor x, int64_t axis,
                          ArrayRef<RunTimeTap> taps) {
  if (taps.size() == 1)
    return b.gather(x, taps.front().indices, axis);
  x = asFloat(b, x);
  Shape line(x.rank(), 1);
  line[axis] = taps.front().indices.dim(0);
  SmallVector<Tensor> terms;
  for (const RunTimeTap &tap : taps)
    terms.append({b.gather(x, tap.indices, axis),
                  b.reshape(b.cast(tap.weights, x.element()), line)});
  return weightedSum(b, terms);
}

static Tensor interpolate(TensorBuilder &b, Tensor x, int64_t axis,
                          ArrayRef<Tap> taps) {
  auto take = [&](const Tap &tap) {
    return b.gather(x, b.integers(std::ssize(tap.indices), tap.indices), axis);
  };
  if (taps.size() == 1)
    return take(taps.front());
  x = asFloat(b, x);
  SmallVector<Tensor> terms;
  for (const Tap &tap : taps)
    terms.append({take(tap), alongAxis(b, tap.weights, x, axis)});
  return weightedSum(b, terms);
}

static Tensor antialias(TensorBuilder &b, Tensor x, int64_t axis,
                        const RunTimeTap &taps) {
  x = asFloat(b, x);
  Shape plane(x.rank() + 1, 1), shape(x.shape());
  shape[axis] = plane[axis] = taps.weights.dim(0);
  plane[axis + 1] = taps.weights.dim(1);
  Tensor terms = b.mul(b.gather(x, taps.indices, axis),
                       b.reshape(b.cast(taps.weights, x.element()), plane));
  return b.reshape(b.reduce(terms, Combiner::Sum, axis + 1), shape);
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

static bool isKept(const ResizedAxis &axis) {
  return axis.scale == 1 && axis.cropStart == 0 && axis.cropEnd == 1 &&
         !axis.givenStart;
}

/// Whether the taps are computed here, and not by each run.
static bool isTabulated(TensorBuilder &b, const SamplingMode &mode,
                        const ResizedAxis &axis) {
  constexpr double kMostTaps = 1024;
  double taps = mode.interpolation == "nearest" ? 1 : 4;
  if (taps > 1 && mode.antialiases && axis.scale < 1)
    taps /= axis.scale;
  return axis.isStatic() && taps <= kMostTaps &&
         Budget::of(b).prefersTable(axis.to * std::llround(taps));
}

/// Replaces what `tf_crop_and_resize` samples from outside the input.
static Tensor extrapolate(const Node &node, TensorBuilder &b, Tensor y,
                          const SamplingMode &mode, const ResizedAxes &axes) {
  double fill = node.getFloat("extrapolation_value");
  for (auto [index, axis] : llvm::enumerate(axes)) {
    if (!isTabulated(b, mode, axis)) {
      if (isKept(axis))
        continue;
      Shape line(y.rank(), 1);
      line[index] = axis.to;
      Dim last = axis.from - 1;
      y = b.map(y, b.reshape(sourceCoordinates(b, mode, axis), line),
                [&](Scalar a, Scalar at) {
                  return select((at >= 0.0) & (at <= at.likeDim(last)), a,
                                a.like(fill));
                });
      continue;
    }
    SmallVector<double> isOutside;
    for (double at : sourceCoordinates(mode, axis))
      isOutside.push_back(at < 0 ||
                          at > static_cast<double>(axis.from.getStatic() - 1));
    if (llvm::is_contained(isOutside, 1))
      y = b.map(y, alongAxis(b, isOutside, y, index),
                [&](Scalar a, Scalar outside) {
                  return select(outside != 0.0, a.like(fill), a);
                });
  }
  return y;
}

static Tensor resize(const Node &node, TensorBuilder &b, bool isEarly) {
  SamplingMode mode = readMode(node, isEarly);
  ResizedAxes axes = readAxes(node, b, mode, isEarly);
  Tensor x = node.input(0);
  ElementType type = x.element();
  auto shape = llvm::map_to_vector(axes, [](auto &axis) { return axis.to; });
  if (checkedSize(shape) == 0)
    return b.splat(shape, type, 0);

  // The last axis goes first, so that the larger gathers move whole rows.
  for (int64_t index : llvm::reverse(llvm::seq(x.rank()))) {
    const ResizedAxis &axis = axes[index];
    if (isKept(axis))
      continue;
    if (isEarly)
      mode.rounding = axis.givenScale  ? StringRef(kRoundsByScale)
                      : axis.scale < 1 ? "ceil"
                                       : "floor";
    if (!isTabulated(b, mode, axis)) {
      if (mode.antialiases && mode.interpolation != "nearest" && axis.scale < 1)
        x = antialias(b, x, index, computeWideTaps(b, mode, axis));
      else if (!onlyRepeats(mode, axis))
        x = interpolate(b, x, index, computeTaps(b, mode, axis));
      continue;
    }
    std::vector<Tap> taps = computeTaps(mode, axis);
    if (taps.size() > 1 || !onlyRepeats(taps.front(), axis.from.getStatic()))
      x = interpolate(b, x, index, taps);
  }
  x = repeat(b, narrow(b, x, type), axes);
  if (mode.coordinates == "tf_crop_and_resize")
    return extrapolate(node, b, x, mode, axes);
  return x;
}

void addResizeOps(OpRegistry &ops) {
  ops.add("Resize", [](const Node &node, TensorBuilder &b) {
    return resize(node, b, /*isEarly=*/node.opset() < 11);
  });
  ops.add("Upsample", [](const Node &node, TensorBuilder &b) {
    return resize(node, b, /*isEarly=*/true);
  });
}

} // namespace ingot::importer
