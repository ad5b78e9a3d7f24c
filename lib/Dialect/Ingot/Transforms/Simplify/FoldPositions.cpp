// Folds arithmetic on positions, which constant folding cannot reach where
// extents are dynamic. Exporters build attention masks from it.
//
//   iota >= 0                          ->   true
//   gather(x, iota(b) * s + iota(s))   ->   reshape(x)     x has b * s rows
//   concat(i, j)[..., 1]               ->   j
//
// The ops that this replaces are left for the canonicalizer to erase.

#include "ConstantValues.h"
#include "Ramp.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Ingot/Transforms/Simplify/Passes.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_FOLDPOSITIONSPASS
#include "ingot/Dialect/Ingot/Transforms/Simplify/Passes.h.inc"

/// GatherND takes apart the coordinates that a concat has just put together.
static void takePiece(SliceOp slice) {
  auto concat = slice.getInput().getDefiningOp<ConcatOp>();
  if (!concat ||
      llvm::any_of(slice.getSteps(), [](int64_t step) { return step != 1; }))
    return;
  Shape starts(slice.getStarts().size(), 0);
  Dim &start = starts[concat.getAxis()];
  for (Value piece : concat.getInputs()) {
    if (piece.getType() == slice.getType() &&
        slice.getStarts() == ArrayRef(starts))
      return slice.replaceAllUsesWith(piece);
    start = start + shapeOf(piece)[concat.getAxis()];
  }
}

static void foldCondition(MapOp map, const Ramps &ramps) {
  std::optional<Ramp> ramp = ramps.lookup(map);
  Type element = map.getType().getElementType();
  if (!ramp || !element.isInteger(1))
    return;
  ImplicitLocOpBuilder builder(map.getLoc(), map);
  RankedTensorType one = tensorType(Shape(ramp->strides.size(), 1), element);
  Value flag = ConstantOp::create(
      builder, DenseElementsAttr::get(one, ramp->offset == 1));
  map.replaceAllUsesWith(
      builder.createOrFold<BroadcastOp>(map.getType(), flag));
}

/// Makes a slice of a gather that takes neighbouring rows in order, all of
/// which exist.
static void foldGather(GatherOp gather, const Ramps &ramps) {
  std::optional<Ramp> ramp = ramps.lookup(gather.getIndices());
  if (!ramp || !ramp->offset.isNonNegative())
    return;
  Shape picks = shapeOf(gather.getIndices()), dense = contiguousStrides(picks);
  for (auto [extent, stride, wanted] :
       llvm::zip_equal(picks, ramp->strides, dense))
    if (extent != 1 && stride != wanted)
      return;
  Shape sizes = shapeOf(gather.getInput()), starts(sizes.size(), 0);
  uint64_t axis = gather.getAxis();
  if (!(sizes[axis] - ramp->offset - product(picks)).isNonNegative())
    return;
  starts[axis] = ramp->offset;
  sizes[axis] = product(picks);
  ImplicitLocOpBuilder builder(gather.getLoc(), gather);
  Value slice = SliceOp::create(builder, gather.getInput(), starts, sizes,
                                SmallVector<int64_t>(sizes.size(), 1));
  gather.replaceAllUsesWith(
      builder.createOrFold<ReshapeOp>(gather.getType(), slice));
}

namespace {

struct FoldPositionsPass : impl::FoldPositionsPassBase<FoldPositionsPass> {
  void runOnOperation() override {
    Ramps ramps;
    SmallVector<MapOp> maps;
    for (Operation *op : graphOps(getOperation())) {
      ramps.visit(op);
      if (auto slice = dyn_cast<SliceOp>(op))
        takePiece(slice);
      else if (auto gather = dyn_cast<GatherOp>(op))
        foldGather(gather, ramps);
      else if (auto map = dyn_cast<MapOp>(op))
        maps.push_back(map);
    }
    // Last, since the constants that this makes are no ramps.
    for (MapOp map : maps)
      foldCondition(map, ramps);
  }
};

} // namespace
} // namespace ingot
