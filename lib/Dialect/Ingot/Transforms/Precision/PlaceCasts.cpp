// Gives each value that is wanted narrow one cast, and moves that up to where
// it costs nothing: the epilogue of the op that computes the elements.
//
//   r = relu(a)                      r = cast(relu(a))
//   p = maxpool(r)           ->      p = maxpool(r)
//   y = conv(cast(p), W) + p         y = conv(p, W) + widen(p)
//
// One walk from the end of the block, so every user of a value is settled by
// the time that it reaches the value. A cast that no epilogue can take, such as
// that of an input, stays next to its reader, whose loads absorb it.

#include "PlaceCasts.h"

#include "ingot/Dialect/Ingot/IR/MixedTypes.h"
#include "ingot/Dialect/Ingot/Transforms/Fusion/Interfaces.h"
#include "ingot/Dispatch/KernelRegistry.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace ingot;

static const AutocastEntry &entryOf(Operation *op) {
  return KernelRegistry::global().autocastOf(op);
}

static bool isWide(Value value) { return getElementTypeOrSelf(value).isF32(); }

static auto wideOperands(Operation *op) {
  return llvm::make_filter_range(op->getOperands(), isWide);
}

/// Whether `op` only changes the addresses in its readers' loads.
static bool isAddressing(Operation *op) {
  FusionRole role = fusionRole(op);
  return role == FusionRole::View || role == FusionRole::Movement ||
         role == FusionRole::Permutation;
}

/// Whether `op` can pass its result to a cast without storing it.
static bool hasEpilogue(Operation *op) {
  if (!op)
    return false;
  FusionRole role = fusionRole(op);
  return role == FusionRole::Map || role == FusionRole::Reduction ||
         role == FusionRole::Anchor;
}

namespace {

class CastPlacer {
public:
  CastPlacer(Block &block, Type narrow);

  /// The one cast of `value`.
  Value narrowed(Value value);
  /// Notes that a product reads every element of `value` narrow.
  void markInRange(Value value) { inRange.insert(value); }
  SmallVector<Value> run();

private:
  void settle(Operation *op, Value value, Value cast);
  void narrowOtherReaders(Value value, Value cast);
  bool canMoveAbove(Operation *op) const;
  Value cloneNarrow(Operation *op);
  bool needsExactOperands(Operation *op) const;

  Block &block;
  Type narrow;
  DenseMap<Value, Value> casts;
  SmallVector<Value> castsOfConstants;
  /// The values whose cast would be free, there or further up.
  DenseSet<Value> hosted;
  /// The values that the model needs to fit the narrow type anyway.
  DenseSet<Value> inRange;
  /// The ops whose operands reach an op that is kept in f32, or an output,
  /// without being rounded on the way.
  DenseSet<Operation *> exact;
};

} // namespace

CastPlacer::CastPlacer(Block &block, Type narrow)
    : block(block), narrow(narrow) {
  auto isHosted = [&](Value value) { return hosted.contains(value); };
  for (Operation &op : block)
    if (op.hasTrait<OpTrait::ConstantLike>() || hasEpilogue(&op) ||
        (entryOf(&op).policy == AutocastPolicy::Follow &&
         llvm::any_of(wideOperands(&op), isHosted)))
      hosted.insert_range(op.getResults());
}

Value CastPlacer::narrowed(Value value) {
  Value &cast = casts[value];
  if (cast)
    return cast;
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  // An input has no node's name to give.
  Location loc =
      isa<OpResult>(value) ? value.getLoc() : builder.getUnknownLoc();
  return cast = createCast(builder, loc, value, narrow);
}

SmallVector<Value> CastPlacer::run() {
  // A cast follows its source, so none is erased once the walk is past that.
  for (Operation *op = &block.back(), *previous = nullptr; op; op = previous) {
    if (needsExactOperands(op))
      exact.insert(op);
    Value cast =
        op->getNumResults() == 1 ? casts.lookup(op->getResult(0)) : Value();
    if (cast)
      settle(op, op->getResult(0), cast);
    previous = op->getPrevNode();
    if (cast && op->use_empty()) {
      exact.erase(op);
      op->erase();
    }
  }
  return std::move(castsOfConstants);
}

bool CastPlacer::needsExactOperands(Operation *op) const {
  AutocastPolicy policy = entryOf(op).policy;
  if (policy == AutocastPolicy::Keep || policy == AutocastPolicy::Narrow)
    return true;
  // An integer or a comparison may flip on the last bit.
  if (!isa<FloatType>(getElementTypeOrSelf(op->getResult(0))))
    return true;
  return !inRange.contains(op->getResult(0)) &&
         llvm::any_of(op->getUsers(),
                      [&](Operation *user) { return exact.contains(user); });
}

void CastPlacer::settle(Operation *op, Value value, Value cast) {
  if (op->hasTrait<OpTrait::ConstantLike>())
    return castsOfConstants.push_back(cast);
  if (inRange.contains(value) && hosted.contains(value))
    narrowOtherReaders(value, cast);

  Value replacement;
  if (isCast(op) && op->getOperand(0).getType() == cast.getType())
    replacement = op->getOperand(0);
  else if (entryOf(op).policy == AutocastPolicy::Follow && canMoveAbove(op))
    replacement = cloneNarrow(op);
  else
    return;
  cast.replaceAllUsesWith(replacement);
  casts.erase(value);
  exact.erase(cast.getDefiningOp());
  cast.getDefiningOp()->erase();
}

/// A residual addition reads what the next product reads, if that spares the
/// f32 tensor. A division or a function might amplify the rounding.
void CastPlacer::narrowOtherReaders(Value value, Value cast) {
  constexpr int kMaxCost = 3;
  SetVector<Operation *> readers(llvm::from_range, value.getUsers());
  readers.remove(cast.getDefiningOp());
  auto tolerates = [&](Operation *reader) {
    auto fusible = dyn_cast<FusionOpInterface>(reader);
    return entryOf(reader).policy == AutocastPolicy::Widen &&
           !exact.contains(reader) && fusible && fusible.getCost() <= kMaxCost;
  };
  if (!llvm::all_of(readers, tolerates))
    return;
  for (Operation *reader : readers) {
    reader->replaceUsesOfWith(value, cast);
    if (const auto &adapt = entryOf(reader).adapt)
      adapt(reader);
  }
}

/// An op that others still read in f32 will exist twice, and must be free then.
bool CastPlacer::canMoveAbove(Operation *op) const {
  if (isAddressing(op))
    return hosted.contains(op->getResult(0));
  // A concat's operands are written in place, by their own epilogues.
  if (!hasEpilogue(op))
    return op->hasOneUse() || llvm::all_of(wideOperands(op), [](Value operand) {
             return hasEpilogue(operand.getDefiningOp());
           });
  return op->hasOneUse() && llvm::all_of(wideOperands(op), [&](Value operand) {
           return hosted.contains(operand) && operand.hasOneUse();
         });
}

Value CastPlacer::cloneNarrow(Operation *op) {
  FusionRole role = fusionRole(op);
  bool keepsEveryElement = role == FusionRole::View ||
                           role == FusionRole::Permutation ||
                           role == FusionRole::Outside;
  Operation *copy = OpBuilder(op).clone(*op);
  for (OpOperand &operand : copy->getOpOperands()) {
    if (!isWide(operand.get()))
      continue;
    if (keepsEveryElement && inRange.contains(op->getResult(0)))
      markInRange(operand.get());
    operand.set(narrowed(operand.get()));
  }
  Value result = copy->getResult(0);
  result.setType(
      RankedTensorType::Builder(cast<RankedTensorType>(result.getType()))
          .setElementType(narrow));
  if (const auto &adapt = entryOf(op).adapt)
    adapt(copy);
  // Its operands are rounded already.
  markInRange(result);
  return result;
}

SmallVector<Value>
precision::placeCasts(Block &block, ArrayRef<OpOperand *> uses, Type narrow) {
  CastPlacer placer(block, narrow);
  for (OpOperand *use : uses) {
    placer.markInRange(use->get());
    use->set(placer.narrowed(use->get()));
  }
  return placer.run();
}
