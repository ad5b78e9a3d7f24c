// Ops that pool each of a list of boxes into a grid of bins. How many pixels a
// bin covers depends on its box, so they are routines:
//
//   parallel box, bin, block of channels
//     for the bin's rows, columns
//       combine each channel of the block, in registers
//
// They read the image with its channels last, where a block is contiguous.

#include "Families.h"
#include "ingot/Import/Routine.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <array>
#include <cmath>

using namespace mlir;

namespace ingot::importer {

static Scalar floor(Scalar x) { return x.apply<math::FloorOp>(); }
static Scalar ceil(Scalar x) { return x.apply<math::CeilOp>(); }

/// `x` within `[0, last]`, where NaN counts as 0.
static Scalar confine(Scalar x, const Scalar::Operand &last) {
  return atMost(select(x > 0.0, x, x.like(0.0)), last);
}

static Scalar larger(Scalar a, Scalar b) {
  return select((b > a) | (b != b), b, a);
}

namespace {

/// The loops that these ops share.
class Pooling {
public:
  /// An iteration's work: a bin of a box, for a block of channels.
  struct Bin {
    Scalar box;
    std::array<Scalar, 2> place;
    Scalar firstChannel;
  };

  /// Input 1 has a row of `columns` for each box.
  Pooling(const Node &node, TensorBuilder &b, StringRef algorithm,
          int64_t columns, ArrayRef<int64_t> grid);

  /// `body` gives a result for each channel of the block.
  Tensor run(function_ref<SmallVector<Scalar>(const Bin &)> body);
  SmallVector<Variable> accumulators(double initial);

  /// Fails the run if there is no such image, and then gives the first.
  Scalar checkImage(Scalar index);
  Scalar field(const Bin &bin, int64_t column) {
    return boxes.at({bin.box, r.index(column)}).to(real);
  }
  Scalar corner(const Bin &bin, int64_t column) {
    return field(bin, column) * scale;
  }
  Scalar pixel(const Bin &bin, Scalar image, Scalar y, Scalar x,
               size_t channel) {
    Scalar at = bin.firstChannel + static_cast<double>(channel);
    return images.at({image, y, x, at}).to(real);
  }
  Dim extent(int axis) const { return shape[2 + axis]; }

  Routine r;
  ElementType real;

private:
  ArrayRef<Dim> shape;
  Shape pooled;
  double scale;
  int64_t block = 16;
  Buffer images, boxes;
};

/// A bilinear sample along one axis.
struct Sample {
  std::array<Scalar, 2> pixels, weights;
  Scalar isInside;
};

/// The samples of a bin along one axis.
struct SampleLine {
  Scalar start, size, count;
  /// Those that are worth taking.
  Scalar begin, end;
  Dim extent;

  Sample at(Scalar index) const;
};

} // namespace

static Tensor readImages(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  if (x.rank() != 4 || !b.require(x.dim(0) - 1) || !b.require(x.dim(2) - 1) ||
      !b.require(x.dim(3) - 1))
    refuse("{0} has the shape {1}, but must have 4 dimensions and a pixel",
           node.describeInput(0), listed(x.shape()));
  return b.transpose(x, {0, 2, 3, 1});
}

Pooling::Pooling(const Node &node, TensorBuilder &b, StringRef algorithm,
                 int64_t columns, ArrayRef<int64_t> grid)
    : r(b, algorithm), real(node.input(0).element().widened()),
      shape(node.input(0).shape()), scale(node.getFloat("spatial_scale")),
      images(r.input(readImages(node, b))), boxes(r.input(node.input(1))) {
  Tensor list = node.input(1);
  if (list.rank() != 2 || !b.equate(list.dim(1), columns))
    refuse("{0} has the shape {1}, but must have a row of {2} for each box",
           node.describeInput(1), listed(list.shape()), columns);
  if (grid.size() != 2 || grid[0] < 1 || grid[1] < 1)
    refuse("the pooled shape {0} must have 2 positive extents", listed(grid));
  pooled = {list.dim(0), shape[1], grid[0], grid[1]};
  checkedSize(pooled);
  while (shape[1].mod(block) != 0)
    --block;
}

Tensor Pooling::run(function_ref<SmallVector<Scalar>(const Bin &)> body) {
  Buffer y = r.output(pooled, images.element());
  r.parallel({pooled[0], pooled[1].floorDiv(block), pooled[2], pooled[3]},
             [&](ArrayRef<Scalar> at) {
               Bin bin{at[0], {at[2], at[3]}, at[1] * r.index(block)};
               for (auto [i, value] : llvm::enumerate(body(bin)))
                 y.set({bin.box, bin.firstChannel + static_cast<double>(i),
                        at[2], at[3]},
                       value);
             });
  return r.finish().front();
}

SmallVector<Variable> Pooling::accumulators(double initial) {
  SmallVector<Variable> all;
  while (std::ssize(all) < block)
    all.push_back(r.variable(r.constant(real, initial)));
  return all;
}

Scalar Pooling::checkImage(Scalar index) {
  Scalar exists = (index >= 0.0) & (index < index.likeDim(shape[0]));
  r.check(exists,
          "a box's batch index is outside [0, " + (shape[0] - 1).str() + "]");
  return select(exists, index, index.like(0.0)).to(r.index(0).type());
}

Sample SampleLine::at(Scalar index) const {
  Scalar given = start + (index.to(start.type()) + 0.5) * size / count;
  Scalar x = confine(given, given.likeDim(extent - 1)), past = x - floor(x);
  Scalar last = index.likeDim(extent - 1);
  Scalar low = atMost(x.to(index.type()), last);
  return {{low, atMost(low + 1.0, last)},
          {1 - past, past},
          (given >= -1.0) & (given <= given.likeDim(extent))};
}

/// With `ratio` 0, samples are from a half to one pixel apart. A box may be far
/// larger than the image, and so its samples are cut to those near the image,
/// which include one outside on each side that has any.
static SampleLine placeSamples(Routine &r, Scalar start, Scalar size,
                               int64_t ratio, Dim extent) {
  if (ratio > 0)
    return {start,      size,           start.likeDim(ratio),
            r.index(0), r.index(ratio), extent};
  constexpr double kMostSamples = 1 << 30;
  constexpr int64_t kMargin = 4;
  Scalar count = confine(ceil(size), kMostSamples);
  Scalar before = floor((-1.0 * kMargin - start) / size * count);
  Scalar begin = confine(before, atLeast(count - 1.0, 0.0));
  Scalar first = begin.to(r.index(0).type());
  return {start,
          size,
          count,
          first,
          atMost(count.to(first.type()),
                 first + r.index((extent + 2 * kMargin) * 2)),
          extent};
}

/// The maximum is that of a sample's four weighted terms, as ONNX has it.
static void addSample(Pooling &pooling, const Pooling::Bin &bin, Scalar image,
                      const Sample &y, const Sample &x, bool takesMaximum,
                      ArrayRef<Variable> totals) {
  auto combine = [&](Scalar a, Scalar b) {
    return takesMaximum ? larger(a, b) : a + b;
  };
  auto inside = [&] {
    for (int row : {0, 1})
      for (int column : {0, 1}) {
        Scalar weight = y.weights[row] * x.weights[column];
        for (auto [i, total] : llvm::enumerate(totals))
          total.set(
              combine(*total, weight * pooling.pixel(bin, image, y.pixels[row],
                                                     x.pixels[column], i)));
      }
  };
  pooling.r.when(y.isInside & x.isInside, inside, [&] {
    if (takesMaximum)
      for (const Variable &total : totals)
        total.set(atLeast(*total, 0.0));
  });
}

static Tensor buildRoiAlign(const Node &node, TensorBuilder &b) {
  bool takesMaximum = node.getChoice("mode", {"avg", "max"}) == "max";
  bool isHalfPixel =
      node.getChoice("coordinate_transformation_mode",
                     {"output_half_pixel", "half_pixel"}) == "half_pixel";
  int64_t ratio = node.getInt("sampling_ratio");
  if (ratio < 0)
    refuse("attribute 'sampling_ratio' is {0}, but must not be negative",
           ratio);
  Ints grid{node.getInt("output_height"), node.getInt("output_width")};
  Pooling pooling(node, b, "roi_align", /*columns=*/4, grid);
  if (!b.equateAll(node.input(2).shape(), node.input(1).dim(0)))
    refuse("{0} has the shape {1}, but must be [{2}], an entry for each box",
           node.describeInput(2), listed(node.input(2).shape()),
           node.input(1).dim(0));
  Routine &r = pooling.r;
  Buffer batchIndices = r.input(node.input(2));

  return pooling.run([&](const Pooling::Bin &bin) {
    auto along = [&](int axis) {
      double shift = isHalfPixel ? 0.5 : 0;
      Scalar low = pooling.corner(bin, 1 - axis) - shift;
      Scalar whole = pooling.corner(bin, 3 - axis) - shift - low;
      Scalar size = (isHalfPixel ? whole : atLeast(whole, 1.0)) /
                    whole.likeDim(grid[axis]);
      return placeSamples(r, low + bin.place[axis].to(pooling.real) * size,
                          size, ratio, pooling.extent(axis));
    };
    Scalar image = pooling.checkImage(batchIndices.at(bin.box));
    SampleLine rows = along(0), columns = along(1);
    auto totals = pooling.accumulators(takesMaximum ? -HUGE_VAL : 0);
    r.loop(rows.begin, rows.end, [&](Scalar row) {
      Sample y = rows.at(row);
      r.loop(columns.begin, columns.end, [&](Scalar column) {
        addSample(pooling, bin, image, y, columns.at(column), takesMaximum,
                  totals);
      });
    });
    Scalar count = rows.count * columns.count;
    Scalar share = 1 / atLeast(count, 1.0), zero = count.like(0.0);
    return llvm::map_to_vector(totals, [&](const Variable &total) {
      return takesMaximum ? select(count > 0.0, *total, zero) : *total * share;
    });
  });
}

static Tensor buildMaxRoiPool(const Node &node, TensorBuilder &b) {
  ArrayRef<int64_t> grid = node.getInts("pooled_shape");
  Pooling pooling(node, b, "max_roi_pool", /*columns=*/5, grid);
  Routine &r = pooling.r;
  return pooling.run([&](const Pooling::Bin &bin) {
    auto along = [&](int axis) {
      Scalar low = pooling.corner(bin, 2 - axis).apply<math::RoundOp>();
      Scalar high = pooling.corner(bin, 4 - axis).apply<math::RoundOp>();
      Scalar size = atLeast(high - low + 1.0, 1.0) / low.likeDim(grid[axis]);
      auto toPixel = [&](Scalar offset) {
        Dim extent = pooling.extent(axis);
        return atMost(confine(low + offset, low.likeDim(extent)).to(b.int64()),
                      r.index(extent));
      };
      Scalar place = bin.place[axis].to(pooling.real);
      return std::pair(toPixel(floor(place * size)),
                       toPixel(ceil((place + 1.0) * size)));
    };
    Scalar image = pooling.checkImage(pooling.field(bin, 0));
    auto [top, bottom] = along(0);
    auto [left, right] = along(1);
    auto maxima = pooling.accumulators(-HUGE_VAL);
    r.loop(top, bottom, [&](Scalar y) {
      r.loop(left, right, [&](Scalar x) {
        for (auto [i, most] : llvm::enumerate(maxima))
          most.set(larger(*most, pooling.pixel(bin, image, y, x, i)));
      });
    });
    Scalar hasPixels = (top < bottom) & (left < right);
    return llvm::map_to_vector(maxima, [&](const Variable &most) {
      return select(hasPixels, *most, r.constant(pooling.real, 0));
    });
  });
}

void addRegionOps(OpRegistry &ops) {
  ops.add("MaxRoiPool", buildMaxRoiPool);
  ops.add("RoiAlign", buildRoiAlign);
}

} // namespace ingot::importer
