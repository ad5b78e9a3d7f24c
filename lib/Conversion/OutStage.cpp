#include "OutStage.h"

#include "Ops/Families.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace ingot;

/// `value`, then what it is a transpose of, and so on.
static SmallVector<Value> transposeChain(Value value) {
  SmallVector<Value> chain = {value};
  while (auto transpose = chain.back().getDefiningOp<TransposeOp>())
    chain.push_back(transpose.getInput());
  return chain;
}

static bool reaches(Value value, const Shape &shape) {
  return llvm::any_of(transposeChain(value),
                      [&](Value link) { return shapeOf(link) == shape; });
}

Permutations ingot::absorbTransposes(Operation *terminator) {
  // The kernel's verifier promises a shape that all the results reach.
  ValueRange results = terminator->getOperands();
  Shape shape;
  for (Value link : transposeChain(results[0]))
    if (llvm::all_of(results, [&](Value other) {
          return reaches(other, shapeOf(link));
        }))
      shape = shapeOf(link);

  Permutations permutations;
  for (OpOperand &result : terminator->getOpOperands()) {
    auto permutation = llvm::to_vector(llvm::seq<int64_t>(shape.size()));
    while (auto transpose = result.get().getDefiningOp<TransposeOp>()) {
      if (!reaches(transpose.getInput(), shape))
        break;
      permutation = applyPermutation(transpose.getPermutation(), permutation);
      result.set(transpose.getInput());
      if (transpose->use_empty())
        transpose.erase();
    }
    permutations.push_back(permutation);
  }
  return permutations;
}

void ingot::buildOutStage(StageBuilder &stages, Operation *terminator,
                          Permutations permutations) {
  Shape shape = shapeOf(terminator->getOperand(0));
  SmallVector<AffineExpr> indices = stages.loops(shape.size());

  // A reduction decides the order in which elements are made. Without one,
  // writing in order is cheaper than reading in order.
  bool reduces = llvm::any_of(
      terminator->getBlock()->getOps<linalg::GenericOp>(),
      [](linalg::GenericOp stage) { return stage.getNumReductionLoops() > 0; });
  if (!reduces) {
    SmallVector<int64_t> loopOfAxis = invertPermutationVector(permutations[0]);
    applyPermutationToVector(shape, permutations[0]);
    applyPermutationToVector(indices, loopOfAxis);
    for (SmallVector<int64_t> &permutation : permutations)
      permutation = applyPermutation(loopOfAxis, permutation);
  }

  SmallVector<StageAccess> inputs;
  for (Value result : terminator->getOperands())
    inputs.push_back({result, indices});
  stages.setInsertionPoint(terminator);
  terminator->setOperands(stages.out(loopsOver(shape), inputs, permutations));
}
