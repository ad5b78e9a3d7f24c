// Lays the weights out in the order of their first use, so that a run reads
// them from start to end. Their values move to attributes of the module.
//
//   %w = ingot.weight dense_resource<w>    ->    %w = ingot.view %weights[128]

#include "Buffers.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Memory/Passes.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace ingot {
#define GEN_PASS_DEF_PLACEWEIGHTSPASS
#include "ingot/Memory/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

/// Equal for constants that share their bytes, whatever their shapes.
static const void *storageOf(ElementsAttr value) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(value))
    return resource.getRawHandle().getResource();
  auto flat =
      RankedTensorType::get({value.getNumElements()}, value.getElementType());
  return cast<DenseElementsAttr>(value).reshape(flat).getAsOpaquePointer();
}

namespace {
struct PlaceWeights : ingot::impl::PlaceWeightsPassBase<PlaceWeights> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    func::FuncOp entry = findEntry(module);
    if (!entry)
      return signalPassFailure();
    SetVector<WeightOp> weights;
    entry.walk<WalkOrder::PreOrder>([&](Operation *user) {
      for (Value operand : user->getOperands())
        if (auto weight = operand.getDefiningOp<WeightOp>())
          weights.insert(weight);
    });

    llvm::MapVector<const void *, int64_t> offsets;
    SmallVector<Attribute> values;
    int64_t end = 0;
    for (WeightOp weight : weights) {
      FailureOr<Dim> bytes = alignedBytes(weight);
      if (failed(bytes))
        return signalPassFailure();
      if (offsets.try_emplace(storageOf(weight.getValue()), end).second) {
        values.push_back(weight.getValue());
        end += bytes->getStatic();
      }
    }

    Value memory = appendMemory(entry, kWeightsAttr, end);
    for (WeightOp weight : weights)
      replaceWithView(weight, memory, offsets[storageOf(weight.getValue())]);
    entry.walk([](WeightOp unused) { unused.erase(); });
    Builder b(&getContext());
    module->setAttr(kWeightValuesAttr, b.getArrayAttr(values));
    module->setAttr(kWeightOffsetsAttr, b.getDenseI64ArrayAttr(llvm::to_vector(
                                            llvm::make_second_range(offsets))));
  }
};
} // namespace
