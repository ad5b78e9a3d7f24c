// Inside a kernel, moves a transpose of the anchor's result below the maps that
// read it. They then run in the anchor's order, on its registers, and the
// transpose becomes the order of the store.
//
//   map(transpose(matmul), b)   ->   transpose(map(matmul, transpose⁻¹(b)))

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Ingot/Transforms/Fusion/Interfaces.h"
#include "ingot/Dialect/Ingot/Transforms/Fusion/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace ingot {
#define GEN_PASS_DEF_SINKTRANSPOSESPASS
#include "ingot/Dialect/Ingot/Transforms/Fusion/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

/// Makes `map` run in the order that `permutation` starts from.
static void sinkBelow(MapOp map, ArrayRef<int64_t> permutation) {
  ImplicitLocOpBuilder builder(map.getLoc(), map);
  SmallVector<int64_t> inverse = invertPermutationVector(permutation);
  for (OpOperand &operand : map->getOpOperands()) {
    auto transpose = operand.get().getDefiningOp<TransposeOp>();
    if (!transpose || transpose.getPermutation() != permutation) {
      operand.set(TransposeOp::create(builder, operand.get(), inverse));
      continue;
    }
    operand.set(transpose.getInput());
    if (transpose->use_empty())
      transpose.erase();
  }
  Value result = map.getResult();
  result.setType(tensorType(applyPermutation(shapeOf(result), inverse),
                            map.getType().getElementType()));
  builder.setInsertionPointAfter(map);
  auto sunk = TransposeOp::create(builder, result, permutation);
  result.replaceAllUsesExcept(sunk, sunk);
}

static void sinkTransposes(KernelOp kernel) {
  // What follows from the anchor, unlike what the loads compute.
  DenseSet<Value> computed;
  for (Operation &op :
       llvm::make_early_inc_range(kernel.getBody().front().getOperations())) {
    FusionRole role = fusionRole(&op);
    if (role == FusionRole::Anchor || role == FusionRole::Opaque)
      computed.insert_range(op.getResults());
    auto map = dyn_cast<MapOp>(op);
    if (!map)
      continue;
    for (Value input : map.getInputs()) {
      auto transpose = input.getDefiningOp<TransposeOp>();
      if (transpose && computed.contains(transpose.getInput())) {
        sinkBelow(map, transpose.getPermutation());
        computed.insert(map.getResult());
        break;
      }
    }
  }
}

namespace {

struct SinkTransposesPass
    : ingot::impl::SinkTransposesPassBase<SinkTransposesPass> {
  void runOnOperation() override {
    for (auto kernel : getOperation().getOps<KernelOp>())
      sinkTransposes(kernel);
  }
};

} // namespace
