#include "ingot/Import/Registry.h"

#include "Onnx/Bridge.h"
#include "Ops/Families.h"
#include "Ops/Quantization.h"

using namespace llvm;

namespace ingot::importer {

OpRegistry &OpRegistry::global() {
  // Never destroyed: a plugin's builders may be unloaded before it would be.
  static OpRegistry *const registry = [] {
    auto *builtIn = new OpRegistry;
    for (auto addFamily :
         {addActivationOps,  addAttentionOps,     addCol2ImOps,
          addConstantOps,    addControlFlowOps,   addConvOps,
          addCountingOps,    addDeterminantOps,   addEinsumOps,
          addElementwiseOps, addFourierOps,       addGridOps,
          addIndexOps,       addMatmulOps,        addNGramOps,
          addMicrosoftOps,   addNormalizationOps, addPoolOps,
          addQuantizedOps,   addRandomOps,        addRecurrentOps,
          addReductionOps,   addRegionOps,        addResizeOps,
          addScatterOps,     addSelectionOps,     addShapeOps,
          addSliceOps,       addSuppressionOps,   addTopKOps,
          addUnpoolOps})
      addFamily(*builtIn);
    return builtIn;
  }();
  return *registry;
}

void OpRegistry::add(StringRef op, BuildFunction build) {
  table[{"", op.str()}] = {std::move(build)};
}

void OpRegistry::add(StringRef domain, StringRef op, OpSchema schema,
                     BuildFunction build) {
  assert(build && "only standard ops have a body to expand");
  table[{domain == "ai.onnx" ? "" : domain.str(), op.str()}] = {
      std::move(build), std::move(schema)};
}

const OpRegistry::Entry *OpRegistry::find(StringRef domain,
                                          StringRef op) const {
  auto found = table.find({domain.str(), op.str()});
  if (found != table.end())
    return &found->second;
  // A standard op needs no builder if ONNX defines it by other ops.
  static const Entry expansion;
  return domain.empty() && hasStandardFunction(op.str()) ? &expansion : nullptr;
}

} // namespace ingot::importer
