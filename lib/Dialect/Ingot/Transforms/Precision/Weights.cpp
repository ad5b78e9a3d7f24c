#include "Weights.h"

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Services.h"
#include "ingot/Dispatch/KernelRegistry.h"
#include "ingot/Support/Constant.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/Endian.h"

#include <cmath>

using namespace mlir;

namespace ingot::precision {

SmallVector<ElementsAttr> weightsIn(Value value) {
  SmallVector<ElementsAttr> weights;
  SetVector<Value> sources;
  sources.insert(value);
  // NOLINTNEXTLINE(modernize-loop-convert): `sources` grows meanwhile.
  for (size_t i = 0; i < sources.size(); ++i) {
    Operation *op = sources[i].getDefiningOp();
    if (ElementsAttr constant;
        matchPattern(sources[i], m_Constant(&constant))) {
      weights.push_back(constant);
      continue;
    }
    if (!op || KernelRegistry::global().autocastOf(op).policy !=
                   AutocastPolicy::Follow)
      return {};
    for (Value operand : op->getOperands())
      if (getElementTypeOrSelf(operand) == getElementTypeOrSelf(value))
        sources.insert(operand);
  }
  return weights;
}

static float largestFinite(ElementsAttr weights) {
  // As integers, magnitudes keep their order and the loop is vectorized.
  constexpr uint32_t kMagnitude = 0x7fffffff, kInfinity = 0x7f800000;
  if (auto splat = dyn_cast<SplatElementsAttr>(weights))
    weights = splat.resizeSplat(splat.getType().clone({1}));
  ConstantData data(weights);
  ArrayRef<char> bytes = data.bytes();
  uint32_t largest = 0;
  for (size_t at = 0; at < bytes.size(); at += sizeof(float)) {
    uint32_t bits = llvm::support::endian::read32le(&bytes[at]) & kMagnitude;
    largest = std::max(largest, bits < kInfinity ? bits : 0);
  }
  return llvm::bit_cast<float>(largest);
}

std::optional<float> outOfRange(ArrayRef<ElementsAttr> weights,
                                FloatType narrow) {
  float largest = 0;
  for (ElementsAttr one : weights)
    largest = std::max(largest, largestFinite(one));
  APFloat rounded(largest);
  bool isInexact = false;
  rounded.convert(narrow.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                  &isInexact);
  if (rounded.isNormal() || !std::isnormal(largest))
    return std::nullopt;
  return largest;
}

static void replace(Value cast, ElementsAttr value) {
  Operation *op = cast.getDefiningOp();
  Operation *source = op->getOperand(0).getDefiningOp();
  OpBuilder builder(op);
  cast.replaceAllUsesWith(ConstantOp::create(builder, op->getLoc(), value));
  op->erase();
  if (source->use_empty())
    source->erase();
}

LogicalResult convertWeights(ArrayRef<Value> casts) {
  SmallVector<Value> pending;
  for (Value cast : casts) {
    // The evaluator would spell a splat out.
    SplatElementsAttr splat;
    if (!matchPattern(cast.getDefiningOp()->getOperand(0),
                      m_Constant(&splat))) {
      pending.push_back(cast);
      continue;
    }
    auto type = llvm::cast<ShapedType>(cast.getType());
    replace(cast, DenseElementsAttr::get(
                      type, FloatAttr::get(type.getElementType(),
                                           splat.getSplatValue<float>())));
  }
  if (pending.empty())
    return success();

  const auto *evaluator = pending.front()
                              .getDefiningOp()
                              ->getDialect()
                              ->getRegisteredInterface<ConstantEvaluator>();
  if (!evaluator)
    return emitError(pending.front().getLoc(),
                     "cannot convert weights: no evaluator is registered");
  FailureOr<SmallVector<ElementsAttr>> values = evaluator->evaluate(pending);
  if (failed(values))
    return failure();
  for (auto [cast, value] : llvm::zip_equal(pending, *values))
    replace(cast, value);
  return success();
}

} // namespace ingot::precision
