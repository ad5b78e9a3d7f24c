// The autocast entries of the dialect's own ops.

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Ingot/Transforms/Precision/Passes.h"
#include "ingot/Dispatch/KernelRegistry.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace ingot {

template <typename Op>
static AutocastEntry productEntry() {
  return {.policy = AutocastPolicy::Narrow,
          .adapt =
              [](Operation *op) {
                cast<Op>(op).setTf32(false);
                cast<Op>(op).setAccumulator(
                    getElementTypeOrSelf(op->getResult(0)));
              },
          .allowTf32 = [](Operation *op) { cast<Op>(op).setTf32(true); }};
}

/// An outer product has nothing to gain, and it is how rotary embeddings turn
/// positions into angles, which need every bit.
static bool hasSum(Operation *matmul) {
  return shapeOf(cast<MatmulOp>(matmul).getLhs()).back() != 1;
}

/// Such a layer has few weights, and waits for memory rather than arithmetic.
static bool hasShortSum(Operation *op) {
  constexpr int64_t kShortSum = 32;
  auto conv = cast<ConvOp>(op);
  ArrayRef<int64_t> weights = conv.getWeights().getType().getShape();
  return ShapedType::getNumElements(conv.getLayout() == Layout::Nhwc
                                        ? weights.drop_back()
                                        : weights.drop_front()) <= kShortSum;
}

static bool picksElement(Operation *pool) {
  Combiner combiner = cast<PoolOp>(pool).getCombiner();
  return combiner == Combiner::Max || combiner == Combiner::Min;
}

static void roundFiller(Operation *op) {
  auto pad = cast<PadOp>(op);
  if (auto value = dyn_cast_if_present<FloatAttr>(pad.getValueAttr()))
    pad.setValueAttr(FloatAttr::get(pad.getType().getElementType(),
                                    value.getValueAsDouble()));
}

static void widenArguments(Operation *op) {
  auto map = cast<MapOp>(op);
  Block &body = map.getBody().front();
  auto builder = OpBuilder::atBlockBegin(&body);
  for (auto [input, argument] :
       llvm::zip_equal(map.getInputs(), body.getArguments())) {
    Type wide = argument.getType();
    if (wide == getElementTypeOrSelf(input))
      continue;
    argument.setType(getElementTypeOrSelf(input));
    auto widened = arith::ExtFOp::create(builder, op->getLoc(), wide, argument);
    argument.replaceAllUsesExcept(widened, widened);
  }
}

template <typename... Ops>
static void add(KernelRegistry &registry, const AutocastEntry &entry) {
  (registry.registerAutocast(Ops::getOperationName(), entry), ...);
}

void registerAutocastEntries(KernelRegistry &registry) {
  using enum AutocastPolicy;
  AutocastEntry conv = productEntry<ConvOp>();
  conv.gainsLittle = hasShortSum;
  add<ConvOp>(registry, conv);
  AutocastEntry matmul = productEntry<MatmulOp>();
  matmul.applies = hasSum;
  add<MatmulOp>(registry, matmul);
  add<BroadcastOp, ConcatOp, GatherOp, ReshapeOp, SliceOp, TransposeOp>(
      registry, {.policy = Follow});
  add<PadOp>(registry, {.policy = Follow, .adapt = roundFiller});
  add<PoolOp>(registry, {.policy = Follow, .applies = picksElement});
  add<MapOp>(registry, {.policy = Widen, .adapt = widenArguments});
  add<Col2imOp, ReduceOp>(registry, {.policy = Keep});
}

} // namespace ingot
