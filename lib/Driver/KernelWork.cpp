#include "KernelWork.h"

#include "KernelDemands.h"
#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Schedule/Schedule.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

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
  Dim balance = 0;
  for (auto [index, type] : llvm::enumerate(kernel.getArgumentTypes())) {
    auto shaped = dyn_cast<ShapedType>(type);
    Dim count = 0;
    if (auto dims = kernel.getArgAttrOfType<DimsAttr>(index, kShapeAttr))
      count = product(dims.getDims());
    else if (shaped && shaped.hasStaticShape())
      count = shaped.getNumElements();
    balance = kernel.getArgAttr(index, kOutputAttr) ? balance + count
                                                    : balance - count;
  }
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

/// Whether `scheduled` is `stage`, or what `rfactor` moved its products into.
static bool isPartOf(StringRef scheduled, StringRef stage) {
  return scheduled == stage ||
         (scheduled.consume_back("_partial") && isPartOf(scheduled, stage));
}

double countTensorCoreFlops(func::FuncOp kernel,
                            ArrayRef<std::string> schedule) {
  // The `loops` stage reports a schedule that does not parse.
  std::vector<Directive> directives =
      llvm::expectedToOptional(parseSchedule(schedule))
          .value_or(std::vector<Directive>());
  double total = 0;
  for (auto stage : kernel.getOps<linalg::GenericOp>()) {
    auto name = stage->getAttrOfType<StringAttr>(kNameAttr);
    if (!name || llvm::none_of(directives, [&](const Directive &directive) {
          return directive.name == "tensorize" &&
                 isPartOf(directive.stage, name);
        }))
      continue;
    total += 2 * countIterations(stage);
  }
  return total;
}

} // namespace ingot
