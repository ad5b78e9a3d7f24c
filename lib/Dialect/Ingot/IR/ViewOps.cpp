// Ops that index one tensor anew: reshape, broadcast, transpose and slice. A
// chain of one of them folds into a single op.

#include "Folding.h"
#include "Inference.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace ingot {

/// Folds a view of a constant, whose element at `index` is the input's at
/// `source(index)`.
static Attribute foldView(Attribute input, RankedTensorType type,
                          function_ref<SmallVector<int64_t>(Index)> source) {
  if (!isSmall(type)) {
    auto splat = dyn_cast_if_present<SplatElementsAttr>(input);
    bool grows = !splat || !type.hasStaticShape() ||
                 type.getNumElements() > splat.getNumElements();
    return grows ? Attribute() : splat.resizeSplat(type);
  }
  std::optional<Elements> elements = Elements::of(input);
  if (!elements)
    return {};
  return tabulate(type,
                  [&](Index index) { return elements->at(source(index)); });
}

static bool countsDiffer(Type a, Type b) {
  Dim from = product(shapeOf(a)), to = product(shapeOf(b));
  return from.isStatic() && to.isStatic() && from != to;
}

/// Folds an op that its result's type describes completely: it does nothing if
/// its input has that type, and it overrides another of its kind.
template <typename Op>
static OpFoldResult foldByType(Op op) {
  Value source = op.getInput();
  while (source.getType() != op.getType() && source.getDefiningOp<Op>())
    source = source.getDefiningOp<Op>().getInput();
  if (source.getType() == op.getType())
    return source;
  // Static counts that differ, with a dynamic one between them, are for a
  // constraint to refuse.
  if (source == op.getInput() || (std::is_same_v<Op, ReshapeOp> &&
                                  countsDiffer(source.getType(), op.getType())))
    return {};
  op.getInputMutable().assign(source);
  return op.getResult();
}

LogicalResult ReshapeOp::verify() {
  RankedTensorType input = typeOf(getInput());
  if (countsDiffer(input, getType()))
    return mlir::emitError(getLoc())
           << "the input has " << product(shapeOf(input)).str()
           << " elements, but the result has "
           << product(shapeOf(getType())).str();
  return checkSameElementType(getLoc(), input, getType());
}

OpFoldResult ReshapeOp::fold(FoldAdaptor adaptor) {
  if (OpFoldResult folded = foldByType(*this))
    return folded;
  if (getType().hasStaticShape() &&
      isa_and_present<DenseIntOrFPElementsAttr, DenseResourceElementsAttr>(
          adaptor.getInput()))
    return reshapeConstant(cast<ElementsAttr>(adaptor.getInput()), getType());
  return {};
}

LogicalResult BroadcastOp::verify() {
  RankedTensorType input = typeOf(getInput());
  return success(succeeded(checkBroadcast(getLoc(), input, getType())) &&
                 succeeded(checkSameElementType(getLoc(), input, getType())));
}

OpFoldResult BroadcastOp::fold(FoldAdaptor adaptor) {
  if (OpFoldResult folded = foldByType(*this))
    return folded;
  return foldView(adaptor.getInput(), getType(),
                  [](Index index) { return SmallVector<int64_t>(index); });
}

LogicalResult TransposeOp::inferReturnTypes(MLIRContext *, OptionalLoc loc,
                                            Adaptor op,
                                            SmallVectorImpl<Type> &types) {
  RankedTensorType input = typeOf(op.getInput());
  ArrayRef<int64_t> permutation = op.getPermutation();
  SmallVector<int64_t> sorted(permutation);
  llvm::sort(sorted);
  if (!llvm::equal(sorted, llvm::seq<int64_t>(input.getRank())))
    return emitOptionalError(loc, "expected a permutation of ", input.getRank(),
                             " axes, but got [", permutation, "]");
  types.push_back(
      withShape(input, applyPermutation(shapeOf(input), permutation)));
  return success();
}

OpFoldResult TransposeOp::fold(FoldAdaptor adaptor) {
  if (isIdentityPermutation(getPermutation()))
    return getInput();
  if (auto inner = getInput().getDefiningOp<TransposeOp>()) {
    SmallVector<int64_t> both =
        applyPermutation(inner.getPermutation(), getPermutation());
    if (isIdentityPermutation(both))
      return inner.getInput();
    getInputMutable().assign(inner.getInput());
    setPermutation(both);
    return getResult();
  }
  SmallVector<int64_t> inverse = invertPermutationVector(getPermutation());
  return foldView(adaptor.getInput(), getType(), [&](Index index) {
    return applyPermutation(index, inverse);
  });
}

/// A transpose that moves only axes of extent 1 moves no data. In a kernel it
/// stays, as the order in which a load or a store is indexed.
static LogicalResult transposeToReshape(TransposeOp op,
                                        PatternRewriter &rewriter) {
  RankedTensorType input = typeOf(op.getInput());
  if (isa<KernelOp>(op->getParentOp()))
    return failure();
  auto moved = llvm::filter_to_vector(op.getPermutation(), [&](int64_t axis) {
    return input.getDimSize(axis) != 1;
  });
  if (!llvm::is_sorted(moved))
    return failure();
  rewriter.replaceOpWithNewOp<ReshapeOp>(op, op.getType(), op.getInput());
  return success();
}

void TransposeOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                              MLIRContext *) {
  patterns.add(transposeToReshape);
}

LogicalResult SliceOp::inferReturnTypes(MLIRContext *, OptionalLoc loc,
                                        Adaptor op,
                                        SmallVectorImpl<Type> &types) {
  RankedTensorType input = typeOf(op.getInput());
  if (failed(
          checkCount(loc, "starts", op.getStarts().size(), input.getRank())) ||
      failed(checkCount(loc, "sizes", op.getSizes().size(), input.getRank())) ||
      failed(checkCount(loc, "steps", op.getSteps().size(), input.getRank())))
    return failure();
  for (auto [axis, extent, start, size, step] : llvm::enumerate(
           shapeOf(input), op.getStarts(), op.getSizes(), op.getSteps())) {
    if (isNegative(size))
      return emitOptionalError(loc, "expected a size of at least 0 on axis ",
                               axis, ", but got ", size.str());
    if (step == 0)
      return emitOptionalError(loc, "expected a step other than 0 on axis ",
                               axis);
    if (!(size - 1).isNonNegative())
      continue;
    Dim last = start + (size - 1) * step;
    for (Dim position : {start, last})
      if (isNegative(position) || (position - extent).isNonNegative())
        return emitOptionalError(loc, size.str(), " elements from ",
                                 start.str(), ", ", step, " apart, leave axis ",
                                 axis, " of ", input);
  }
  types.push_back(withShape(input, op.getSizes()));
  return success();
}

OpFoldResult SliceOp::fold(FoldAdaptor adaptor) {
  if (getInput().getType() == getType() &&
      llvm::all_of(llvm::zip(getSizes(), getSteps()), [](auto axis) {
        auto [size, step] = axis;
        return step == 1 || size == 0 || size == 1;
      }))
    return getInput();

  if (auto inner = getInput().getDefiningOp<SliceOp>()) {
    Shape starts(getStarts());
    SmallVector<int64_t> steps(getSteps());
    for (auto [axis, size] : llvm::enumerate(getSizes())) {
      // Where they select nothing, a start and a step may be any number.
      int64_t stride = inner.getSteps()[axis];
      starts[axis] =
          size == 0 ? 0 : inner.getStarts()[axis] + starts[axis] * stride;
      steps[axis] =
          size == 0 || size == 1 ? 1 : (Dim(steps[axis]) * stride).getStatic();
    }
    getInputMutable().assign(inner.getInput());
    setStarts(starts);
    setSteps(steps);
    return getResult();
  }

  if (!isStatic(getStarts()))
    return {};
  return foldView(adaptor.getInput(), getType(), [&](Index index) {
    SmallVector<int64_t> source;
    for (auto [i, start, step] : llvm::zip(index, getStarts(), getSteps()))
      source.push_back(start.getStatic() + i * step);
    return source;
  });
}

} // namespace ingot
