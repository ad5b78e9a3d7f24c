#include "ingot/Dialect/Ingot/IR/Work.h"

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Support/Constant.h"
#include "ingot/Support/Limits.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;

namespace ingot {

static double count(ArrayRef<int64_t> extents) {
  double total = 1;
  for (int64_t extent : extents)
    total *= ShapedType::isDynamic(extent) ? 1 : static_cast<double>(extent);
  return total;
}

static ArrayRef<int64_t> extentsOf(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getShape();
}

static double count(ValueRange tensors) {
  double total = 0;
  for (Value tensor : tensors)
    total += count(extentsOf(tensor));
  return total;
}

/// A loop whose bounds are not constant counts as one iteration.
static double countIterations(Operation *op) {
  double inside = 0;
  for (Region &region : op->getRegions())
    for (Operation &nested : region.getOps())
      if (nested.getNumRegions() > 0)
        inside += countIterations(&nested);
  double total = std::max(inside, 1.0);
  if (auto loop = dyn_cast<LoopLikeOpInterface>(op))
    if (auto ends = loop.getLoopUpperBounds())
      for (OpFoldResult end : *ends)
        total *= static_cast<double>(
            std::max<int64_t>(getConstantIntValue(end).value_or(1), 1));
  return total;
}

static double stepsOf(Operation *op) {
  double results = count(op->getResults());
  auto each = [&](double steps) { return results * std::max(steps, 1.0); };
  return llvm::TypeSwitch<Operation *, double>(op)
      .Case([&](MatmulOp matmul) {
        return each(count(extentsOf(matmul.getLhs()).take_back()));
      })
      .Case([&](ConvOp conv) {
        ArrayRef<int64_t> weights = extentsOf(conv.getWeights());
        return each(count(conv.getLayout() == Layout::Nchw
                              ? weights.drop_front()
                              : weights.drop_back()));
      })
      .Case([&](PoolOp pool) { return each(count(pool.getWindow())); })
      .Case([&](Col2imOp image) {
        size_t axes = image.getStrides().size();
        return each(
            count(extentsOf(image.getInput()).drop_back().take_back(axes)));
      })
      .Case([&](ReduceOp) { return results + count(op->getOperands()); })
      .Case([&](RoutineOp) {
        // For the loops that depend on data: a determinant's, above a sort's.
        return countIterations(op) +
               std::pow(results + count(op->getOperands()), 1.5);
      })
      .Default([&](Operation *) { return results; });
}

Work Work::of(Operation *op) {
  // Only a splat has yet to be written out.
  if (auto constant = dyn_cast<ConstantOp>(op);
      isa<ReshapeOp>(op) ||
      (constant && !isa<SplatElementsAttr>(constant.getValue())))
    return {};
  Work work{.steps = stepsOf(op)};
  for (Value result : op->getResults())
    work.bytes +=
        count(extentsOf(result)) *
        static_cast<double>(elementBytes(getElementTypeOrSelf(result)));
  return work;
}

Work Work::allowedFor(int64_t ownBytes) {
  auto own = static_cast<double>(ownBytes);
  return {limits::kFoldedBytes + limits::kFoldedBytesPerByte * own,
          limits::kFoldedSteps + limits::kFoldedStepsPerByte * own};
}

int64_t ownBytesOf(ModuleOp module) {
  if (auto recorded = module->getAttrOfType<IntegerAttr>(kOwnBytesAttr))
    return static_cast<int64_t>(recorded.getValue().getLimitedValue(INT64_MAX));
  DenseSet<Attribute> seen;
  int64_t bytes = 0;
  module.walk([&](ConstantOp constant) {
    ElementsAttr value = constant.getValue();
    if (!isa<SplatElementsAttr>(value) && seen.insert(value).second)
      bytes += sizeInBytes(value.getShapedType());
  });
  return bytes;
}

} // namespace ingot
