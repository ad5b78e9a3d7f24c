#include "KernelWork.h"

#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace ingot {

/// Whether each result is one of the elements that the stage reads, chosen by
/// its position alone.
static bool onlyMoves(linalg::GenericOp stage) {
  if (stage.getNumReductionLoops() > 0)
    return false;
  Block &body = *stage.getBody();
  DenseSet<Value> elements(body.args_begin(), body.args_end());
  auto isElement = [&](Value value) { return elements.contains(value); };
  for (Operation &op : body.without_terminator()) {
    bool chooses = isa<arith::SelectOp>(op) && !isElement(op.getOperand(0));
    if (!chooses && llvm::any_of(op.getOperands(), isElement))
      return false;
    if (isa<tensor::ExtractOp>(op) || llvm::any_of(op.getOperands(), isElement))
      elements.insert(op.getResult(0));
  }
  return true;
}

static bool permutes(linalg::GenericOp stage) {
  return llvm::any_of(stage.getIndexingMapsArray(), [](AffineMap map) {
    return map.isPermutation() && !map.isIdentity();
  });
}

static bool writesWhatItReads(func::FuncOp kernel) {
  int64_t balance = 0;
  for (auto [index, type] : llvm::enumerate(kernel.getArgumentTypes()))
    if (auto shaped = dyn_cast<ShapedType>(type);
        shaped && shaped.hasStaticShape())
      balance += kernel.getArgAttr(index, kOutputAttr)
                     ? shaped.getNumElements()
                     : -shaped.getNumElements();
  return balance == 0;
}

StringLiteral classifyWork(func::FuncOp kernel) {
  auto stages = kernel.getOps<linalg::GenericOp>();
  if (stages.empty() || !llvm::all_of(stages, onlyMoves))
    return kComputeWork;
  return llvm::any_of(stages, permutes) && writesWhatItReads(kernel)
             ? kTransposeWork
             : kCopyWork;
}

static bool isFloatArithmetic(Operation &op) {
  auto isFloat = llvm::IsaPred<FloatType>;
  return op.getNumOperands() > 0 && op.getNumResults() == 1 &&
         llvm::all_of(op.getOperandTypes(), isFloat) &&
         llvm::all_of(op.getResultTypes(), isFloat) &&
         !isa<CastOpInterface>(op);
}

/// The share of a stage's terms that `input` keeps: a zero in a table of
/// coefficients drops its term.
static double keptShare(Value input) {
  DenseFPElementsAttr table;
  if (!matchPattern(input, m_Constant(&table)) || table.empty())
    return 1;
  auto kept = llvm::count_if(
      table, [](const APFloat &coefficient) { return !coefficient.isZero(); });
  return static_cast<double>(kept) / static_cast<double>(table.size());
}

int64_t countFlops(func::FuncOp kernel) {
  double total = 0;
  for (auto stage : kernel.getOps<linalg::GenericOp>()) {
    auto flops = static_cast<double>(
        llvm::count_if(*stage.getBody(), isFloatArithmetic));
    for (int64_t extent : stage.getStaticLoopRanges())
      flops *= ShapedType::isDynamic(extent) ? 0 : static_cast<double>(extent);
    for (Value input : stage.getInputs())
      flops *= keptShare(input);
    total += flops;
  }
  return static_cast<int64_t>(std::min(total, 0x1p62));
}

} // namespace ingot
