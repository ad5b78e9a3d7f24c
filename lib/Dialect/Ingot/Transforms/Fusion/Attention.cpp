#include "Attention.h"

#include "Models.h"
#include "ingot/Dialect/Ingot/IR/MixedTypes.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::fusion;

/// Null for a product with weights. Linear layers around a norm have the
/// structure of attention, but are faster apart, with their weights packed.
static MatmulOp asProductOfActivations(Operation *op) {
  auto matmul = dyn_cast<MatmulOp>(op);
  if (!matmul)
    return {};
  Operation *rhs = matmul.getRhs().getDefiningOp();
  return rhs && rhs->hasTrait<OpTrait::ConstantLike>() ? MatmulOp() : matmul;
}

std::optional<OpGroup> fusion::matchAttention(Operation *scores,
                                              unsigned maxOps) {
  if (!asProductOfActivations(scores))
    return std::nullopt;
  const Shape full = shapeOf(scores->getResult(0));
  Shape column = full;
  column.back() = 1;

  llvm::SmallSetVector<Operation *, 16> members;
  members.insert(scores);
  MatmulOp output;
  bool reduces = false;
  auto admit = [&](OpOperand &use) {
    Operation *user = use.getOwner();
    FusionRole role = fusionRole(user);
    if (role != FusionRole::Map && role != FusionRole::Reduction) {
      return !std::exchange(output, asProductOfActivations(user)) && output &&
             use.getOperandNumber() == 0;
    }
    reduces |= role == FusionRole::Reduction;
    members.insert(user);
    Shape shape = shapeOf(user->getResult(0));
    return members.size() < maxOps &&
           (shape == column || (shape == full && role == FusionRole::Map));
  };
  // NOLINTNEXTLINE(modernize-loop-convert): `members` grows meanwhile.
  for (size_t next = 0; next < members.size(); ++next)
    if (!llvm::all_of(members[next]->getUses(), admit))
      return std::nullopt;
  // Scores that several batches of values share would be computed for each.
  if (!reduces || !output || shapeOf(output.getLhs()) != full ||
      !llvm::equal(llvm::drop_end(shapeOf(output)), llvm::drop_end(full)))
    return std::nullopt;

  OpGroup ops(members.getArrayRef());
  ops.push_back(output);
  sortByPosition(ops);
  return ops;
}

KernelLabel fusion::labelAttention(Operation *scores, Operation *output) {
  auto first = cast<MatmulOp>(scores);
  return {"attention",
          describe(scores->getOperand(0).getType()) + " * " +
              describe(scores->getOperand(1).getType()) + " * " +
              describe(output->getOperand(1).getType()) +
              describeProducts(first.getAccumulatorAttr(), first.getTf32())};
}
