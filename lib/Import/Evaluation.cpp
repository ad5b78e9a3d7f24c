// The part of GraphImporter that tells which tensors are constant, and computes
// them.

#include "GraphImporter.h"
#include "Problem.h"
#include "ingot/Dialect/Ingot/IR/Services.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using llvm::formatv;

namespace ingot::importer {

namespace {
/// What keeps a value from being constant.
struct Dependencies {
  SmallVector<StringRef> inputs;
  Shape dims;
  bool isRandom = false;
  /// Whether it follows from what a loop passes its body.
  bool isInTurn = false;
};
} // namespace

/// Adds those of `value` itself, and returns the operands that it comes from.
static ValueRange addDependencies(Value value, Dependencies &found) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto function = cast<func::FuncOp>(argument.getOwner()->getParentOp());
    if (function.getName() == kEntryName)
      found.inputs.push_back(function.getArgAttrOfType<StringAttr>(
          argument.getArgNumber(), kNameAttr));
    else
      found.isInTurn = true;
    return {};
  }
  Operation *op = value.getDefiningOp();
  found.isRandom |= isa<DrawOp>(op);
  llvm::append_range(found.dims, shapeOf(value));
  op->walk([&](DimOp dim) { found.dims.push_back(dim.getValue()); });
  op->getAttrDictionary().walk(
      [&](DimsAttr dims) { llvm::append_range(found.dims, dims.getDims()); });
  return op->getOperands();
}

static Dependencies dependenciesOf(Value root) {
  Dependencies found;
  llvm::SetVector<Value> seen;
  seen.insert(root);
  for (size_t i = 0; i < seen.size(); ++i)
    seen.insert_range(addDependencies(seen[i], found));
  return found;
}

/// Stops at the first value that varies, and adds what it learns to `known`.
static bool findConstancy(Tensor tensor, DenseMap<Value, bool> &known) {
  if (isStatic(tensor.shape()) && tensor.size() == 0)
    return true;
  // Each value comes with its operands that are still to be looked at.
  SmallVector<std::pair<Value, ValueRange>> path;
  auto enter = [&](Value value) {
    if (auto found = known.find(value); found != known.end())
      return found->second;
    Dependencies own;
    path.emplace_back(value, addDependencies(value, own));
    return own.inputs.empty() && !own.isRandom && !own.isInTurn &&
           isStatic(own.dims);
  };
  bool isConstant = enter(tensor.value);
  while (!path.empty()) {
    ValueRange &rest = path.back().second;
    if (isConstant && !rest.empty())
      isConstant = enter(std::exchange(rest, rest.drop_front()).front());
    else
      known[path.pop_back_val().first] = isConstant;
  }
  return isConstant;
}

bool GraphImporter::isConstant(Tensor tensor) {
  DenseMap<Value, bool> known;
  return findConstancy(tensor, known);
}

bool GraphImporter::isConstantInput(Tensor tensor) {
  return findConstancy(tensor, constancy);
}

ElementsAttr GraphImporter::evaluate(Tensor tensor, StringRef what) {
  ElementsAttr known = evaluated.lookup(tensor.value);
  if (known || matchPattern(tensor.value, m_Constant(&known)))
    return known;
  if (isStatic(tensor.shape()) && tensor.size() == 0)
    return DenseElementsAttr::get(tensor.type(), ArrayRef<Attribute>());

  auto [names, dims, isRandom, isInTurn] = dependenciesOf(tensor.value);
  if (isRandom)
    refuseUnknown(
        formatv("{0} must be known at compile time, but is random", what));
  if (isInTurn)
    refuseUnknown(formatv(
        "{0} must be known at compile time, but may change from turn to turn",
        what));
  if (!names.empty())
    refuseUnknown(llvm::formatv(
        "{0} must be known at compile time, but depends on the model's "
        "input{1} '{2}'; give a value with --bind {3}=FILE.npy",
        what, names.size() == 1 ? "" : "s", llvm::join(names, "', '"),
        llvm::join(names, "=FILE.npy --bind ")));
  if (!isStatic(dims))
    refuseDynamic(dims, what);

  symbolic.budget.spendEvaluation(tensor.value, what);
  const auto *evaluator = builder.getContext()
                              ->getLoadedDialect<IngotDialect>()
                              ->getRegisteredInterface<ConstantEvaluator>();
  FailureOr<SmallVector<ElementsAttr>> results = failure();
  if (evaluator)
    results = evaluator->evaluate(tensor.value);
  if (failed(results))
    refuse("{0} could not be computed at compile time", what);
  return evaluated[tensor.value] = results->front();
}

} // namespace ingot::importer
