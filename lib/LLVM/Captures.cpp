#include "ingot/LLVM/Captures.h"

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace ingot;

Captures ingot::findCaptures(Region &region, ValueRange more) {
  SetVector<Value> needed;
  getUsedValuesDefinedAbove(region, region, needed);
  needed.insert_range(more);
  Captures captures;
  for (size_t next = 0; next < needed.size(); ++next) {
    Operation *op = needed[next].getDefiningOp();
    if (op && op->getNumRegions() == 0 && isMemoryEffectFree(op) &&
        !isa<DimOp>(op)) {
      captures.recomputed.insert(op);
      needed.insert_range(op->getOperands());
    } else {
      captures.values.push_back(needed[next]);
    }
  }
  captures.recomputed = topologicalSort(captures.recomputed);
  return captures;
}
