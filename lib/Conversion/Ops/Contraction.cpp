// Sums of products: the matrix product and the direct convolution.

#include "Families.h"

using namespace mlir;
using namespace ingot;

static Value allowingTf32(bool tf32, Value stage) {
  if (tf32)
    stage.getDefiningOp()->setAttr(kTf32Attr,
                                   UnitAttr::get(stage.getContext()));
  return stage;
}

static Value lowerMatmul(MatmulOp op, StageBuilder &stages) {
  Shape shape = shapeOf(op);
  ArrayRef<Dim> batch = ArrayRef(shape).drop_back(2);
  SmallVector<StageLoop> parallel;
  for (auto [axis, extent] : llvm::enumerate(batch))
    parallel.push_back({"b" + std::to_string(axis), extent});
  parallel.push_back({"m", shape[batch.size()]});
  parallel.push_back({"n", shape.back()});

  AffineExpr m = stages.loop(batch.size()), n = stages.loop(batch.size() + 1),
             k = stages.loop(batch.size() + 2);
  auto matrix = [&](Value operand, AffineExpr row, AffineExpr column) {
    StageAccess access{
        operand,
        broadcastIndices(stages, ArrayRef<Dim>(shapeOf(operand)).drop_back(2),
                         batch)};
    access.indices.append({row, column});
    return access;
  };
  Value sums =
      stages.contract("matmul", parallel, {{"k", shapeOf(op.getLhs()).back()}},
                      {matrix(op.getLhs(), m, k), matrix(op.getRhs(), k, n)},
                      op.getType().getElementType());
  return allowingTf32(op.getTf32(), sums);
}

/// Parallel loops follow the result's axes, and reduction loops the weights'.
static Value lowerConv(ConvOp op, StageBuilder &stages) {
  Shape shape = shapeOf(op), filter = shapeOf(op.getWeights());
  size_t rank = shape.size(), spatial = rank - 2;
  bool channelsLast = op.getLayout() == Layout::Nhwc;
  // Axes of the image and the result.
  size_t channelAxis = channelsLast ? rank - 1 : 1;
  size_t firstSpatialAxis = channelsLast ? 1 : 2;
  // Positions among the reduction loops.
  size_t channelLoop = channelsLast ? spatial : 0;
  size_t firstWindowLoop = channelsLast ? 0 : 1;
  ArrayRef<Dim> reduced =
      ArrayRef(filter).slice(channelsLast ? 0 : 1, rank - 1);

  SmallVector<StageLoop> parallel(rank), reduction(spatial + 1);
  SmallVector<AffineExpr> image(rank);
  SmallVector<int64_t> low(rank), high(rank);
  parallel[0] = {"n", shape[0]};
  image[0] = stages.loop(0);
  for (size_t i = 0; i < spatial; ++i) {
    size_t axis = firstSpatialAxis + i, window = firstWindowLoop + i;
    parallel[axis] = {spatialName(i, spatial), shape[axis]};
    reduction[window] = {"k" + parallel[axis].name, reduced[window]};
    image[axis] = stages.loop(axis) * op.getStrides()[i] +
                  stages.loop(rank + window) * op.getDilations()[i];
    low[axis] = op.getLow()[i];
    high[axis] = op.getHigh()[i];
  }

  AffineExpr o = stages.loop(channelAxis), c = stages.loop(rank + channelLoop);
  parallel[channelAxis] = {"o", shape[channelAxis]};
  reduction[channelLoop] = {"c", reduced[channelLoop]};
  image[channelAxis] = c;
  int64_t perGroup =
      shape[channelAxis].getStatic() / static_cast<int64_t>(op.getGroups());
  if (op.getGroups() > 1 && perGroup > 0)
    image[channelAxis] =
        o.floorDiv(perGroup) * stages.dim(reduced[channelLoop]) + c;

  SmallVector<AffineExpr> weights(
      llvm::drop_begin(stages.loops(rank + spatial + 1), rank));
  weights.insert(channelsLast ? weights.end() : weights.begin(), o);

  Value padded =
      stages.pad("pad", op.getInput(), low, high,
                 stages.getZeroAttr(op.getInput().getType().getElementType()));
  Value sums = stages.contract("conv", parallel, reduction,
                               {{padded, image}, {op.getWeights(), weights}},
                               op.getType().getElementType());
  return allowingTf32(op.getTf32(), sums);
}

void ingot::attachContractionLowerings(MLIRContext &context) {
  attachLowering<lowerMatmul>(context);
  attachLowering<lowerConv>(context);
}
