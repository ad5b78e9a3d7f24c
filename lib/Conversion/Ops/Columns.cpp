// From an image to the windows in it, and back: im2col and col2im.

#include "Families.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace ingot;

/// Loops over `[N, spatial..., last]`.
static SmallVector<StageLoop> imageLoops(ArrayRef<int64_t> shape,
                                         StringRef last) {
  ArrayRef<int64_t> spatial = shape.drop_front().drop_back();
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
  int64_t place = std::max<int64_t>(shapeOf(op.getInput()).back(), 1);
  indices.back() = k % place;
  for (size_t i : llvm::reverse(llvm::seq(rank - 2))) {
    AffineExpr tap = k.floorDiv(place);
    if (i > 0)
      tap = tap % op.getWindow()[i];
    place *= op.getWindow()[i];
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

/// Each output gathers, for each tap, the position that lands on it. Where none
/// does, it reads another that is in bounds and adds zero instead, so that the
/// read stays affine.
static Value lowerCol2im(Col2imOp op, StageBuilder &stages) {
  ArrayRef<int64_t> input = shapeOf(op.getInput());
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
  indices.front() = stages.loop(0);
  indices.back() = stages.loop(rank - 1);
  for (size_t i = 0; i < spatial; ++i) {
    int64_t positions = input[1 + i], window = input[1 + spatial + i];
    int64_t stride = op.getStrides()[i], dilation = op.getDilations()[i];
    AffineExpr tap = stages.loop(rank + i);
    AffineExpr origin = stages.loop(1 + i) + op.getLow()[i] - tap * dilation;
    // Whole periods, which keep what is divided from being negative.
    int64_t shift = llvm::alignTo(
        std::max<int64_t>((window - 1) * dilation - op.getLow()[i], 0),
        positions * stride);
    indices[1 + i] = (origin + shift).floorDiv(stride) % positions;
    indices[1 + spatial + i] = tap;
    misses.push_back(indices[1 + i] * stride - origin);
    taps.push_back({"k" + parallel[1 + i].name, window});
  }
  return stages.reduce("col2im", element, Combiner::Sum, parallel, taps,
                       {{op.getInput(), indices}},
                       [&](ImplicitLocOpBuilder &b, ValueRange elements) {
                         Value lands = areZero(b, misses, rank + spatial);
                         Value zero = zeroOf(b, elements[0].getType());
                         return arith::SelectOp::create(b, lands, elements[0],
                                                        zero);
                       });
}

void ingot::attachColumnLowerings(MLIRContext &context) {
  attachLowering<lowerIm2col>(context);
  attachLowering<lowerCol2im>(context);
}
