// Ops that only move elements, by an affine function of their position.

#include "Families.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace ingot;

/// Whether a run of axes that has `read` elements in the input and `written` in
/// the result is more likely to close if the input's grows.
static bool readsLess(Dim read, Dim written) {
  if (isStatic({read, written}))
    return read.getStatic() < written.getStatic();
  return !read.exactDiv(written);
}

/// Cuts both shapes into the shortest runs of axes with equal sizes, so that an
/// axis that the reshape leaves alone is indexed by its loop alone. The last
/// run may be equal only by a constraint.
static Value lowerReshape(ReshapeOp op, StageBuilder &stages) {
  Shape from = shapeOf(op.getInput()), to = shapeOf(op);
  SmallVector<StageLoop> loops = loopsOver(to);
  AffineExpr zero = stages.getAffineConstantExpr(0);
  SmallVector<AffineExpr> indices(from.size(), zero);
  if (llvm::is_contained(to, 0) || llvm::is_contained(from, 0))
    from.clear();
  // Keeps those axes out of such a run.
  while (!from.empty() && !to.empty() && from.back() == to.back() &&
         product(from) != product(to)) {
    from.pop_back();
    to.pop_back();
    indices[from.size()] = stages.loop(to.size());
  }

  auto divisor = [&](Dim extent) { return stages.dim(Dim::max(extent, 1)); };
  for (size_t axis = 0, loop = 0; axis < from.size();) {
    size_t first = axis;
    Dim read = from[axis++], written = 1;
    AffineExpr position = zero;
    while (read != written && (axis < from.size() || loop < to.size())) {
      if (axis < from.size() &&
          (loop == to.size() || readsLess(read, written))) {
        read = read * from[axis++];
        continue;
      }
      if (to[loop] != 1)
        position = position * stages.dim(to[loop]) + stages.loop(loop);
      written = written * to[loop++];
    }
    for (size_t i = first; i < axis; ++i) {
      indices[i] = position.floorDiv(
          divisor(product(ArrayRef(from).slice(i + 1, axis - i - 1))));
      if (i != first)
        indices[i] = indices[i] % divisor(from[i]);
    }
  }
  return stages.copy("reshape", loops, {op.getInput(), indices});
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
    Dim size = op.getSizes()[axis];
    int64_t stride = size == 0 || size == 1 ? 1 : step;
    input.indices.push_back(stages.loop(axis) * stride + stages.dim(start));
  }
  return stages.copy("slice", loopsOver(shapeOf(op)), input);
}

void ingot::attachShapeLowerings(MLIRContext &context) {
  attachLowering<lowerReshape>(context);
  attachLowering<lowerTranspose>(context);
  attachLowering<lowerSlice>(context);
}
