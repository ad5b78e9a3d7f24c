// Ops that only move elements, by an affine function of their position.

#include "Families.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace ingot;

/// Cuts both shapes into the shortest runs of axes with equal sizes, so that an
/// axis that the reshape leaves alone is indexed by its loop alone.
static Value lowerReshape(ReshapeOp op, StageBuilder &stages) {
  ArrayRef<int64_t> from = shapeOf(op.getInput()), to = shapeOf(op);
  AffineExpr zero = stages.getAffineConstantExpr(0);
  SmallVector<AffineExpr> indices(from.size(), zero);
  bool isEmpty = op.getType().getNumElements() == 0;
  for (size_t axis = 0, loop = 0; !isEmpty && axis < from.size();) {
    size_t first = axis;
    int64_t read = from[axis++], written = 1;
    AffineExpr position = zero;
    while (read != written) {
      if (read < written) {
        read *= from[axis++];
        continue;
      }
      if (to[loop] != 1)
        position = position * to[loop] + stages.loop(loop);
      written *= to[loop++];
    }
    for (size_t i = first; i < axis; ++i) {
      read /= from[i];
      indices[i] = position.floorDiv(read);
      if (i != first)
        indices[i] = indices[i] % from[i];
    }
  }
  return stages.copy("reshape", loopsOver(to), {op.getInput(), indices});
}

static Value lowerTranspose(TransposeOp op, StageBuilder &stages) {
  ArrayRef<int64_t> permutation = op.getPermutation();
  return stages.copy(
      "transpose", loopsOver(shapeOf(op)),
      {op.getInput(), applyPermutation(stages.loops(permutation.size()),
                                       invertPermutationVector(permutation))});
}

static Value lowerSlice(SliceOp op, StageBuilder &stages) {
  StageAccess input{op.getInput(), {}};
  for (auto [axis, start, step] :
       llvm::enumerate(op.getStarts(), op.getSteps())) {
    // The step of a single element may be too large to multiply by.
    int64_t stride = op.getSizes()[axis].getStatic() > 1 ? step : 1;
    input.indices.push_back(stages.loop(axis) * stride + start.getStatic());
  }
  return stages.copy("slice", loopsOver(shapeOf(op)), input);
}

void ingot::attachShapeLowerings(MLIRContext &context) {
  attachLowering<lowerReshape>(context);
  attachLowering<lowerTranspose>(context);
  attachLowering<lowerSlice>(context);
}
