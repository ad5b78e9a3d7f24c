// Lets a matmul keep the leading axes that were merged only for it, as they are
// for ONNX's Gemm.
//
//   reshape(reshape(x, [B * S, K]) · W + b, [B, S, N])   ->   x · W + b

#include "ConstantValues.h"
#include "Term.h"
#include "ingot/Dialect/Ingot/Transforms/Simplify/Passes.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_UNFLATTENMATMULSPASS
#include "ingot/Dialect/Ingot/Transforms/Simplify/Passes.h.inc"

/// The input of `map` that has its shape, if the others are constant rows.
static Value soleMatrixOf(MapOp map) {
  auto matrices = llvm::filter_to_vector(map.getInputs(), [](Value input) {
    return shapeOf(input).front() != 1 || !input.getDefiningOp<ConstantOp>();
  });
  bool found =
      matrices.size() == 1 && shapeOf(matrices[0]) == shapeOf(map.getType());
  return found ? matrices[0] : Value();
}

/// The type of the matrix `value` with `rows` in place of its first axis.
static RankedTensorType withRows(Value value, ArrayRef<Dim> rows) {
  Shape shape(rows);
  shape.push_back(shapeOf(value).back());
  return tensorType(shape, typeOf(value).getElementType());
}

static void reshapeOperand(OpOperand &operand, ArrayRef<Dim> rows) {
  Value old = operand.get();
  OpBuilder builder(operand.getOwner());
  operand.set(
      builder.createOrFold<ReshapeOp>(old.getLoc(), withRows(old, rows), old));
  if (old.use_empty())
    old.getDefiningOp()->erase();
}

static void unflatten(ReshapeOp reshape) {
  Shape flat = shapeOf(reshape.getInput()), rows = shapeOf(reshape.getType());
  if (flat.size() != 2 || rows.size() <= 2 ||
      rows.pop_back_val() != flat.back() || product(rows) != flat.front())
    return;
  SmallVector<MapOp> maps;
  Value value = reshape.getInput();
  while (value && value.hasOneUse() && value.getDefiningOp<MapOp>()) {
    maps.push_back(value.getDefiningOp<MapOp>());
    value = soleMatrixOf(maps.back());
  }
  auto matmul = value ? value.getDefiningOp<MatmulOp>() : MatmulOp();
  if (!matmul || !matmul->hasOneUse() ||
      !matmul.getLhs().getDefiningOp<ReshapeOp>())
    return;

  reshapeOperand(matmul.getLhsMutable(), rows);
  value.setType(withRows(value, rows));
  for (MapOp map : llvm::reverse(maps)) {
    for (OpOperand &input : map.getInputsMutable())
      if (input.get() != value)
        reshapeOperand(input, Shape(rows.size(), 1));
    value = map.getResult();
    value.setType(withRows(value, rows));
  }
  reshape.replaceAllUsesWith(value);
  reshape.erase();
}

namespace {

struct UnflattenMatmulsPass
    : impl::UnflattenMatmulsPassBase<UnflattenMatmulsPass> {
  void runOnOperation() override {
    for (Operation *op : graphOps(getOperation()))
      if (auto reshape = dyn_cast<ReshapeOp>(op))
        unflatten(reshape);
  }
};

} // namespace
} // namespace ingot
