// Rewrites a chain of reshapes, transposes and slices as at most a reshape, a
// slice, a transpose and a reshape. A first reshape is free and loads absorb
// the next two, so this is what lets attention read its heads where they lie.
//
//   reshape(slice(x, 64..128), [S, 4, 16])
//     ->   slice(reshape(x, [S, 12, 16]), 4..8)
//   reshape(transpose(reshape(transpose(x))))   ->   transpose(x)
//
// A chain stays unless that leaves fewer reshapes behind other ops, or as many
// and fewer ops.

#include "ConstantValues.h"
#include "Term.h"
#include "View.h"
#include "ingot/Dialect/Ingot/Transforms/Simplify/Passes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_SHORTENVIEWSPASS
#include "ingot/Dialect/Ingot/Transforms/Simplify/Passes.h.inc"

/// The most ops in a chain. It bounds the work for each op.
static constexpr size_t kMaximumLength = 16;

namespace {

struct Cost {
  int lateReshapes = 0, ops = 0;
  bool moves = false;

  void add(bool isReshape) {
    ++ops;
    lateReshapes += isReshape && moves ? 1 : 0;
    moves |= !isReshape;
  }
  bool operator<(const Cost &other) const {
    return std::pair(lateReshapes, ops) <
           std::pair(other.lateReshapes, other.ops);
  }
};

} // namespace

static bool isView(Operation *op) {
  if (!isa_and_present<ReshapeOp, TransposeOp, SliceOp>(op) ||
      llvm::is_contained(typeOf(op->getOperand(0)).getShape(), 0))
    return false;
  auto slice = dyn_cast<SliceOp>(op);
  return !slice ||
         llvm::all_of(slice.getSteps(), [](int64_t step) { return step == 1; });
}

static bool apply(View &view, Operation *op) {
  if (auto slice = dyn_cast<SliceOp>(op))
    return view.slice(slice.getStarts(), slice.getSizes());
  if (auto transpose = dyn_cast<TransposeOp>(op))
    return view.transpose(transpose.getPermutation());
  return view.reshape(shapeOf(op->getResult(0)));
}

/// Replaces the result of `chain`, if it is one view that costs less than it.
static bool shorten(ArrayRef<Operation *> chain) {
  Value value = chain.front()->getOperand(0);
  Value result = chain.back()->getResult(0);
  View view(shapeOf(value));
  Cost before, after;
  for (Operation *op : chain) {
    if (!apply(view, op))
      return false;
    before.add(isa<ReshapeOp>(op));
  }

  View::Recipe recipe = view.recipe();
  bool splits = recipe.extents != shapeOf(value);
  bool slices = recipe.sizes != recipe.extents ||
                llvm::any_of(recipe.starts, [](Dim at) { return at != 0; });
  bool transposes = !isIdentityPermutation(recipe.permutation);
  bool merges = !llvm::equal(applyPermutation(recipe.sizes, recipe.permutation),
                             shapeOf(result));
  for (auto [needed, isReshape] : {std::pair(splits, true),
                                   {slices, false},
                                   {transposes, false},
                                   {merges, true}})
    if (needed)
      after.add(isReshape);
  if (!(after < before))
    return false;

  OpBuilder builder(chain.back());
  Location loc = builder.getFusedLoc(
      llvm::map_to_vector(chain, [](Operation *op) { return op->getLoc(); }));
  if (splits)
    value = ReshapeOp::create(
        builder, loc,
        tensorType(recipe.extents, typeOf(value).getElementType()), value);
  if (slices)
    value = SliceOp::create(builder, loc, value, recipe.starts, recipe.sizes,
                            SmallVector<int64_t>(recipe.sizes.size(), 1));
  if (transposes)
    value = TransposeOp::create(builder, loc, value, recipe.permutation);
  if (merges)
    value = ReshapeOp::create(builder, loc, result.getType(), value);
  result.replaceAllUsesWith(value);
  for (Operation *op : llvm::reverse(chain))
    if (op->use_empty())
      op->erase();
  return true;
}

namespace {

struct ShortenViewsPass : impl::ShortenViewsPassBase<ShortenViewsPass> {
  void runOnOperation() override {
    for (Operation *op : graphOps(getOperation())) {
      if (!isView(op) || llvm::all_of(op->getUsers(), isView))
        continue;
      SmallVector<Operation *> chain;
      for (; isView(op) && chain.size() < kMaximumLength;
           op = op->getOperand(0).getDefiningOp())
        chain.insert(chain.begin(), op);
      for (ArrayRef<Operation *> tail = chain;
           tail.size() > 1 && !shorten(tail);)
        tail = tail.drop_front();
    }
  }
};

} // namespace
} // namespace ingot
