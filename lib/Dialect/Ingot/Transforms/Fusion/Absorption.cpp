#include "Absorption.h"

#include "ingot/Dialect/Ingot/IR/MixedTypes.h"
#include "ingot/Dialect/Ingot/IR/Quantized.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Ingot/Transforms/Fusion/Interfaces.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace ingot;

namespace {

constexpr unsigned kMaxChain = 12;
/// The costliest map that each load of a product's operand may repeat, and that
/// a load may compute at all.
constexpr int kMaxGateCost = 3, kMaxMapCost = 8;

/// What all the loads of a value can still take in.
struct Loads {
  Absorbs absorbs;
  /// The most ops that one of them has taken in already.
  unsigned chain = 0;
};

using LoadsOfOp = DenseMap<Operation *, Loads>;

Loads loadsThrough(OpOperand &use, const LoadsOfOp &absorbed) {
  auto user = dyn_cast<FusionOpInterface>(use.getOwner());
  if (!user)
    return {Absorbs::Nothing};
  FusionRole role = user.getFusionRole();
  Absorbs own = user.getAbsorption(use.getOperandNumber());
  if (role == FusionRole::Opaque || role == FusionRole::Outside ||
      own == Absorbs::Nothing)
    return {Absorbs::Nothing};

  auto beyond = absorbed.find(user);
  if (beyond == absorbed.end())
    return {role == FusionRole::View ? Absorbs::Nothing : own};
  // A movement or a cast hands on what its own users absorb. A gate goes no
  // further than a view, which would put divisions into its indices, or another
  // gate.
  Loads loads = beyond->second;
  if ((role == FusionRole::Map && !isCast(user) && !expands(user)) ||
      (role == FusionRole::View && loads.absorbs != Absorbs::Maps))
    loads.absorbs = std::min(loads.absorbs, own);
  ++loads.chain;
  return loads;
}

bool isGate(FusionOpInterface map) {
  Shape shape = shapeOf(map->getResult(0));
  auto isBroadcast = [&](Type type) { return shapeOf(type) != shape; };
  return map.getCost() <= kMaxGateCost &&
         llvm::any_of(map->getOperandTypes(), isBroadcast);
}

/// The ops that follow from positions, extents and constants in a few steps,
/// such as the comparison in a causal mask. With static shapes they are folded;
/// with dynamic ones each load repeats them. A table of floats is worth
/// storing.
DenseSet<Operation *> findIndexArithmetic(Block &block) {
  DenseMap<Operation *, unsigned> steps;
  for (Operation &op : block) {
    FusionRole role = fusionRole(&op);
    if (op.hasTrait<OpTrait::ConstantLike>()) {
      steps[&op] = 0;
      continue;
    }
    if (role == FusionRole::Map) {
      bool isTable = op.getNumOperands() != 0 &&
                     !getElementTypeOrSelf(op.getResult(0)).isInteger();
      if (isTable || cast<FusionOpInterface>(op).getCost() > kMaxMapCost)
        continue;
    } else if (role != FusionRole::View && role != FusionRole::Movement &&
               role != FusionRole::Permutation) {
      continue;
    }
    unsigned count = 1;
    for (Value operand : op.getOperands())
      count += steps.lookup_or(operand.getDefiningOp(), kMaxChain);
    if (count <= kMaxChain)
      steps[&op] = count;
  }
  return {llvm::from_range, llvm::make_first_range(steps)};
}

/// The least that loads must absorb to compute `op`, if any can.
std::optional<Absorbs> requirement(FusionOpInterface op,
                                   bool isIndexArithmetic) {
  switch (op.getFusionRole()) {
  case FusionRole::View:
    return Absorbs::Movement;
  case FusionRole::Movement:
  case FusionRole::Permutation:
    return op.movesLastAxis() ? Absorbs::Movement : Absorbs::Rows;
  case FusionRole::Map:
    if (isCast(op) || expands(op))
      return Absorbs::Rows;
    if (isIndexArithmetic)
      return Absorbs::Movement;
    if (op.getCost() > kMaxMapCost)
      return std::nullopt;
    return isGate(op) ? Absorbs::Gates : Absorbs::Maps;
  default:
    return std::nullopt;
  }
}

} // namespace

DenseSet<Operation *>
fusion::findAbsorbable(Block &block, const DenseSet<Operation *> &attention) {
  DenseSet<Operation *> indexArithmetic = findIndexArithmetic(block);
  LoadsOfOp absorbed;
  DenseSet<Operation *> result;
  for (Operation &op : llvm::reverse(block)) {
    auto fusible = dyn_cast<FusionOpInterface>(op);
    std::optional<Absorbs> needed =
        fusible ? requirement(fusible, indexArithmetic.contains(&op))
                : std::nullopt;
    if (!needed || op.use_empty() || attention.contains(&op))
      continue;
    // A map that several loads need is computed once, and stored.
    Loads all{op.hasOneUse() ? Absorbs::Maps : Absorbs::Movement};
    for (OpOperand &use : op.getUses()) {
      Loads loads = attention.contains(use.getOwner())
                        ? Loads{Absorbs::Maps}
                        : loadsThrough(use, absorbed);
      all.absorbs = std::min(all.absorbs, loads.absorbs);
      all.chain = std::max(all.chain, loads.chain);
    }
    if (all.absorbs >= *needed && all.chain < kMaxChain) {
      absorbed[&op] = all;
      result.insert(&op);
    }
  }
  return result;
}
