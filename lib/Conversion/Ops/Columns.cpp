// From an image to the windows in it, and back: im2col and col2im.

#include "Families.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

#include <numeric>

using namespace mlir;
using namespace ingot;

/// Loops over `[N, spatial..., last]`.
static SmallVector<StageLoop> imageLoops(ArrayRef<Dim> shape, StringRef last) {
  ArrayRef<Dim> spatial = shape.drop_front().drop_back();
  SmallVector<StageLoop> loops = {{"n", shape.front()}};
  for (auto [axis, extent] : llvm::enumerate(spatial))
    loops.push_back({spatialName(axis, spatial.size()), extent});
  loops.push_back({last.str(), shape.back()});
  return loops;
}

/// Position `k` in a row has the taps and then the channel as its digits.
static Value lowerIm2col(Im2colOp op, StageBuilder &stages) {
  size_t rank = shapeOf(op).size();
  SmallVector<AffineExpr> indices = stages.loops(rank);
  SmallVector<int64_t> low(rank), high(rank);
  AffineExpr k = indices.back();
  // Without channels, the stage never runs.
  Dim place = Dim::max(shapeOf(op.getInput()).back(), 1);
  indices.back() = k % stages.dim(place);
  for (size_t i : llvm::reverse(llvm::seq(rank - 2))) {
    AffineExpr tap = k.floorDiv(stages.dim(place));
    if (i > 0)
      tap = tap % op.getWindow()[i];
    place = place * op.getWindow()[i];
    indices[i + 1] =
        indices[i + 1] * op.getStrides()[i] + tap * op.getDilations()[i];
    low[i + 1] = op.getLow()[i];
    high[i + 1] = op.getHigh()[i];
  }
  Value padded = stages.pad("pad", op.getInput(), low, high,
                            stages.getZeroAttr(op.getType().getElementType()));
  return stages.copy("im2col", imageLoops(shapeOf(op), "k"), {padded, indices});
}

static Value zeroOf(ImplicitLocOpBuilder &b, Type type) {
  return arith::ConstantOp::create(b, b.getZeroAttr(type));
}

/// Whether all of `expressions`, over the stage's loops, are zero.
static Value areZero(ImplicitLocOpBuilder &b, ArrayRef<AffineExpr> expressions,
                     unsigned loopCount) {
  SmallVector<Value> loops;
  for (unsigned loop = 0; loop < loopCount; ++loop)
    loops.push_back(linalg::IndexOp::create(b, loop));
  Value zero = zeroOf(b, b.getIndexType()), all;
  for (AffineExpr expression : expressions) {
    // Composing the map would make symbols of the indices.
    Value value = affine::AffineApplyOp::create(
        b, AffineMap::get(loopCount, 0, expression), loops);
    Value isZero =
        arith::CmpIOp::create(b, arith::CmpIPredicate::eq, value, zero);
    all = all ? arith::AndIOp::create(b, all, isZero) : isZero;
  }
  return all;
}

/// The `n` below `modulus` for which `n * value` leaves 1. They are coprime.
static int64_t inverseOf(int64_t value, int64_t modulus) {
  int64_t inverse = 0;
  while (inverse * value % modulus != 1 % modulus)
    ++inverse;
  return inverse;
}

/// Each output gathers, for each tap that is in phase with it, the position
/// that lands on it. Where none does, it reads another that is in bounds and
/// adds zero instead, so that the read stays affine. A `mod` keeps it in
/// bounds on a static axis, and a margin of zeros on a dynamic one.
static Value lowerCol2im(Col2imOp op, StageBuilder &stages) {
  Shape input = shapeOf(op.getInput());
  size_t rank = shapeOf(op).size(), spatial = rank - 2;
  Type element = op.getType().getElementType();
  SmallVector<StageLoop> parallel = imageLoops(shapeOf(op), "c");
  if (llvm::is_contained(input, 0))
    return stages.compute("col2im", element, parallel, {},
                          [&](ImplicitLocOpBuilder &b, ValueRange) {
                            return zeroOf(b, element);
                          });

  SmallVector<StageLoop> taps;
  SmallVector<AffineExpr> indices(input.size()), misses;
  SmallVector<int64_t> before(input.size());
  Shape after(input.size());
  indices.front() = stages.loop(0);
  indices.back() = stages.loop(rank - 1);
  for (size_t i = 0; i < spatial; ++i) {
    Dim positions = input[1 + i];
    int64_t window = input[1 + spatial + i].getStatic();
    int64_t stride = op.getStrides()[i], dilation = op.getDilations()[i];
    int64_t common = std::gcd(stride, dilation), period = stride / common;
    int64_t visits = llvm::divideCeilSigned(window, period);
    AffineExpr visit = stages.loop(rank + i);
    AffineExpr pixel = stages.loop(1 + i) + op.getLow()[i];
    // Whole turns, which keep what is divided from being negative.
    int64_t reach = (visits * period - 1) * dilation - op.getLow()[i];
    int64_t turn =
        positions.isStatic() ? positions.getStatic() * stride : stride;
    int64_t shift = llvm::alignTo(std::max<int64_t>(reach, 0), turn);
    AffineExpr shifted = pixel + shift;
    // A tap lands where `pixel - tap * dilation` is a multiple of the stride,
    // which holds for one in each period.
    AffineExpr first = shifted.floorDiv(common) *
                       inverseOf(dilation / common, period) % period;
    AffineExpr start = dilation == 1 ? shifted : shifted - first * dilation;
    AffineExpr position = start.floorDiv(stride) - visit * (dilation / common);
    if (positions.isStatic()) {
      position = position % positions.getStatic();
    } else {
      Dim reached = (parallel[1 + i].extent + op.getLow()[i]).ceilDiv(stride);
      before[1 + i] = shift / stride;
      after[1 + i] = Dim::max(reached - positions, 0);
      pixel = shifted;
    }
    AffineExpr tap = first + visit * period;
    // One that wraps around is out of phase, and so misses.
    if (visits * period > window)
      tap = tap % window;
    indices[1 + i] = position;
    indices[1 + spatial + i] = tap;
    misses.push_back(position * stride + tap * dilation - pixel);
    taps.push_back({"k" + parallel[1 + i].name, visits});
  }
  Value padded = stages.pad("pad", op.getInput(), before, after,
                            stages.getZeroAttr(element));
  return stages.reduce(
      "col2im", element, Combiner::Sum, parallel, taps, {{padded, indices}},
      [&](ImplicitLocOpBuilder &b, ValueRange elements) {
        Value lands = areZero(b, misses, rank + spatial);
        Value zero = zeroOf(b, elements[0].getType());
        return arith::SelectOp::create(b, lands, elements[0], zero);
      });
}

void ingot::attachColumnLowerings(MLIRContext &context) {
  attachLowering<lowerIm2col>(context);
  attachLowering<lowerCol2im>(context);
}
