#include "Absorption.h"

#include "ingot/Dialect/Ingot/Transforms/Fusion/Interfaces.h"
#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;
using namespace ingot;

namespace {

constexpr unsigned kMaxChain = 8;

/// What all the loads of a value can still take in.
struct Loads {
  Absorbs absorbs = Absorbs::Gates;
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
  // A movement hands on what its own users absorb. A gate goes no further than
  // a view, which would put divisions into its indices, or another gate.
  Loads loads = beyond->second;
  if (role == FusionRole::View || role == FusionRole::Map)
    loads.absorbs = std::min(loads.absorbs, own);
  ++loads.chain;
  return loads;
}

bool isGate(FusionOpInterface map) {
  auto shape = cast<ShapedType>(map->getResult(0).getType()).getShape();
  auto isBroadcast = [&](Type type) {
    return cast<ShapedType>(type).getShape() != shape;
  };
  return map->hasOneUse() && map.isCheap() &&
         llvm::any_of(map->getOperandTypes(), isBroadcast);
}

/// The least that loads must absorb to compute `op`, if any can.
std::optional<Absorbs> requirement(FusionOpInterface op) {
  switch (op.getFusionRole()) {
  case FusionRole::View:
    return Absorbs::Movement;
  case FusionRole::Movement:
  case FusionRole::Permutation:
    return op.movesLastAxis() ? Absorbs::Movement : Absorbs::Rows;
  case FusionRole::Map:
    return isGate(op) ? std::optional(Absorbs::Gates) : std::nullopt;
  default:
    return std::nullopt;
  }
}

} // namespace

DenseSet<Operation *> fusion::findAbsorbable(Block &block) {
  LoadsOfOp absorbed;
  DenseSet<Operation *> result;
  for (Operation &op : llvm::reverse(block)) {
    auto fusible = dyn_cast<FusionOpInterface>(op);
    std::optional<Absorbs> needed =
        fusible ? requirement(fusible) : std::nullopt;
    if (!needed || op.use_empty())
      continue;
    Loads all;
    for (OpOperand &use : op.getUses()) {
      Loads loads = loadsThrough(use, absorbed);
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
