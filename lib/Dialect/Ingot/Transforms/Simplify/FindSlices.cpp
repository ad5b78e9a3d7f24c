// Finds the slices that are written as something dearer. A slice costs nothing
// where a kernel reads it, and a whole tensor can be made inside a concat.
//
//   gather(x, [2, 4, 6])               ->   x[2:7:2]
//   concat(x[0:4], x[4:8], y)          ->   concat(x[0:8], y)

#include "ConstantValues.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Ingot/Transforms/Simplify/Passes.h"
#include "ingot/Support/Constant.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_FINDSLICESPASS
#include "ingot/Dialect/Ingot/Transforms/Simplify/Passes.h.inc"

static void sliceForGather(GatherOp gather) {
  auto input = cast<RankedTensorType>(gather.getInput().getType());
  ElementsAttr indices;
  uint64_t axis = gather.getAxis();
  if (input.isDynamicDim(axis) ||
      !matchPattern(gather.getIndices(), m_Constant(&indices)) ||
      indices.empty())
    return;
  int64_t extent = input.getDimSize(axis);
  SmallVector<int64_t> starts(input.getRank()), steps(input.getRank(), 1);
  Shape sizes = shapeOf(input);
  sizes[axis] = indices.getNumElements();

  ConstantData data(indices);
  for (int64_t i = 0; i < indices.getNumElements(); ++i) {
    int64_t index = cast<IntegerAttr>(data.at(i)).getValue().getSExtValue();
    // One that is out of range must still fail the run.
    if (index < -extent || index >= extent)
      return;
    int64_t position = index < 0 ? index + extent : index;
    if (i == 0)
      starts[axis] = position;
    else if (i == 1)
      steps[axis] = position - starts[axis];
    if (steps[axis] == 0 || position != starts[axis] + i * steps[axis])
      return;
  }
  ImplicitLocOpBuilder builder(gather.getLoc(), gather);
  Value slice = SliceOp::create(builder, gather.getInput(), toShape(starts),
                                sizes, steps);
  gather.replaceAllUsesWith(
      builder.createOrFold<ReshapeOp>(gather.getType(), slice));
  gather.erase();
}

/// Whether `second` takes up along `axis` where `first` ends.
static bool continues(SliceOp first, SliceOp second, uint64_t axis) {
  Shape next(first.getStarts());
  next[axis] = next[axis] + first.getSizes()[axis] * first.getSteps()[axis];
  return first.getInput() == second.getInput() &&
         first.getSteps() == second.getSteps() &&
         second.getStarts() == ArrayRef(next);
}

static void joinSlices(ConcatOp concat) {
  OpBuilder builder(concat);
  uint64_t axis = concat.getAxis();
  SmallVector<Value> inputs;
  for (Value input : concat.getInputs()) {
    auto first =
        inputs.empty() ? SliceOp() : inputs.back().getDefiningOp<SliceOp>();
    auto second = input.getDefiningOp<SliceOp>();
    if (!first || !second || !continues(first, second, axis)) {
      inputs.push_back(input);
      continue;
    }
    Shape sizes(first.getSizes());
    sizes[axis] = sizes[axis] + second.getSizes()[axis];
    inputs.back() = SliceOp::create(builder, first.getLoc(), first.getInput(),
                                    first.getStarts(), sizes, first.getSteps());
  }
  concat.getInputsMutable().assign(inputs);
}

namespace {

struct FindSlicesPass : impl::FindSlicesPassBase<FindSlicesPass> {
  void runOnOperation() override {
    for (Operation *op : graphOps(getOperation())) {
      if (auto gather = dyn_cast<GatherOp>(op))
        sliceForGather(gather);
      else if (auto concat = dyn_cast<ConcatOp>(op))
        joinSlices(concat);
    }
  }
};

} // namespace
} // namespace ingot
