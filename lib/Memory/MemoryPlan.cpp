#include "ingot/Memory/MemoryPlan.h"

#include "Buffers.h"
#include "ingot/Support/Constant.h"

using namespace mlir;
using namespace ingot;

static LogicalResult readSize(ModuleOp module, StringRef name, int64_t &size) {
  auto value = module->getAttrOfType<IntegerAttr>(name);
  if (!value || !value.getType().isSignlessInteger(64) || value.getInt() < 0)
    return emitError(module.getLoc())
           << "expected the module to have a size '" << name
           << "', which the memory stage gives it";
  size = value.getInt();
  return success();
}

/// Whether `value` is a constant that has all its bytes.
static bool isComplete(Attribute value) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(value))
    return std::ssize(resource.getData()) == sizeInBytes(resource.getType());
  return isa<DenseIntOrFPElementsAttr>(value);
}

FailureOr<MemoryPlan> ingot::readMemoryPlan(ModuleOp module) {
  MemoryPlan plan;
  if (failed(readSize(module, kArenaBytesAttr, plan.arenaBytes)) ||
      failed(readSize(module, kPeakLiveBytesAttr, plan.peakLiveBytes)) ||
      failed(readSize(module, kScratchBytesAttr, plan.scratchBytes)))
    return failure();

  if (auto buffers =
          module->getAttrOfType<DenseI64ArrayAttr>(kArenaBuffersAttr))
    for (ArrayRef<int64_t> rest = buffers; rest.size() >= 4;
         rest = rest.drop_front(4))
      plan.buffers.push_back({rest[0], rest[1], rest[2], rest[3]});

  auto offsets = module->getAttrOfType<DenseI64ArrayAttr>(kWeightOffsetsAttr);
  auto values = module->getAttrOfType<ArrayAttr>(kWeightValuesAttr);
  if (!offsets || !values || offsets.size() != std::ssize(values))
    return emitError(module.getLoc())
           << "expected the module to have as many '" << kWeightOffsetsAttr
           << "' as '" << kWeightValuesAttr << "'";
  int64_t end = 0;
  for (auto [offset, value] : llvm::zip_equal(offsets.asArrayRef(), values)) {
    if (!isComplete(value))
      return emitError(module.getLoc())
             << "the weight at offset " << offset << " lacks its data";
    if (offset < end)
      return emitError(module.getLoc())
             << "the weight at offset " << offset
             << " starts before the previous one ends, at " << end;
    plan.weights.push_back({offset, cast<ElementsAttr>(value)});
    end = offset + sizeInBytes(plan.weights.back().value.getShapedType());
  }
  plan.weightBytes = end;
  return plan;
}
