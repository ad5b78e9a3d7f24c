#include "Budget.h"

#include "GraphImporter.h"
#include "Problem.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using llvm::formatv;

namespace ingot::importer {

void checkNesting(int64_t depth) {
  if (depth > limits::kNesting)
    refuseModel(formatv("subgraphs and functions are nested more than {0} "
                        "deep, which is the limit",
                        limits::kNesting));
}

void checkUnrolled(int64_t length, StringRef what) {
  if (length > limits::kUnrolled)
    refuse("{0} has {1} entries, but the limit is {2}", what, length,
           limits::kUnrolled);
}

namespace {
struct NodeCounter {
  /// In floating point, since functions that call others twice double it.
  double count(const Graph &graph, int64_t depth) {
    // The import refuses these, as it does a function that calls itself.
    auto [known, isNew] = counts.try_emplace(&graph, 0);
    if (!isNew || depth > limits::kNesting)
      return known->second;
    double total = 0;
    for (const NodeDef &node : graph.nodes) {
      total += 1;
      if (const Function *function = model.callee(node))
        total += count(function->body, depth + 1);
      for (const auto &[name, value] : node.attributes)
        if (const auto *subgraph = std::get_if<std::shared_ptr<Graph>>(&value))
          total += count(**subgraph, depth + 1);
      if (depth == 0 && total > limits::kNodes)
        refuse("{0}: with functions inlined, the model has {1:F0} nodes up to "
               "here, but the limit is {2}",
               node.label(), total, limits::kNodes);
    }
    return known->second = total;
  }

  const Model &model;
  std::map<const Graph *, double> counts;
};
} // namespace

int64_t countNodes(const Model &model) {
  return static_cast<int64_t>(NodeCounter{model}.count(*model.graph, 0));
}

Budget &Budget::of(TensorBuilder &b) { return b.symbolicValues().budget; }

void Budget::spendNode() {
  int64_t most = limits::kRebuiltNodes + limits::kRebuildsPerNode * nodes;
  if (++builtNodes > most)
    refuseModel(formatv("unrolling and nested loops make more than {0} nodes "
                        "of the model's {1}, which is the limit",
                        most, nodes));
}

/// A kernel may hold the padded input of a window, which no op yields.
template <typename Op>
static void checkPadded(Op op) {
  Shape padded = shapeOf(op.getInput());
  for (auto [extent, low, high] :
       llvm::zip(llvm::reverse(padded), llvm::reverse(op.getLow()),
                 llvm::reverse(op.getHigh())))
    extent = extent + low + high;
  if (std::optional<std::string> problem = limits::checkShape(padded))
    refuse("the padded input {0}", *problem);
}

void Budget::spendOp(Operation *op) {
  Tensor result{op->getResult(0)};
  checkedSize(result.shape());
  if (auto conv = dyn_cast<ConvOp>(op))
    checkPadded(conv);
  if (auto pool = dyn_cast<PoolOp>(op))
    checkPadded(pool);
  Work work = Work::of(op);
  if (work.bytes > limits::kConstantBytes && GraphImporter::isConstant(result))
    refuse("a constant of shape {0} is too large: it has {1:F0} bytes, but the "
           "limit is {2}",
           listed(result.shape()), work.bytes, limits::kConstantBytes);
  if (steps + work.steps > static_cast<double>(limits::kSteps))
    refuse("a run would take {0:E2} operations up to here, but the limit is "
           "{1}",
           steps + work.steps, limits::kSteps);
  steps += work.steps;
}

bool Budget::prefersTable(Dim elements) const {
  // The other half is for the tables that no run could compute.
  return elements.isStatic() &&
         (elements.getStatic() <= limits::kUnrolled ||
          (elements.getStatic() <= limits::kTableElements &&
           tableBytes < limits::kTableBytes / 2));
}

void Budget::spendTable(int64_t bytes) {
  tableBytes += bytes;
  if (tableBytes > limits::kTableBytes)
    refuseModel(formatv("the constants that the model's nodes generate take "
                        "{0} bytes up to here, but the limit is {1}",
                        tableBytes, limits::kTableBytes));
}

/// The work of the ops that `value` comes from, and their number.
static std::pair<Work, int64_t> workBehind(Value value) {
  SetVector<Operation *> ops;
  ops.insert(value.getDefiningOp());
  Work work;
  for (size_t i = 0; i < ops.size(); ++i) {
    work = work + Work::of(ops[i]);
    for (Value operand : ops[i]->getOperands())
      ops.insert(operand.getDefiningOp());
  }
  return {work, std::ssize(ops)};
}

bool Budget::prefersEvaluating(Value value) const {
  auto [work, ops] = workBehind(value);
  // As much again is kept for the values that must be known.
  Work total = evaluated + work;
  return (total + total).fits(Work::allowedFor(ownBytes)) &&
         2 * (evaluatedOps + ops) <= limits::kEvaluatedOps + nodes;
}

void Budget::spendEvaluation(Value value, StringRef what) {
  auto [work, ops] = workBehind(value);
  Work total = evaluated + work, allowed = Work::allowedFor(ownBytes);
  if (!total.fits(allowed))
    refuseUnknown(formatv(
        "{0} must be known at compile time, but that takes {1:F0} bytes and "
        "{2:F0} operations, and the limits are {3:F0} and {4:F0}",
        what, total.bytes, total.steps, allowed.bytes, allowed.steps));
  if (evaluatedOps + ops > limits::kEvaluatedOps + nodes)
    refuseUnknown(formatv("{0} must be known at compile time, but such values "
                          "take {1} ops up to here, and the limit is {2}",
                          what, evaluatedOps + ops,
                          limits::kEvaluatedOps + nodes));
  evaluated = total;
  evaluatedOps += ops;
}

void Budget::writeTo(ModuleOp module) const {
  constexpr int64_t kNegligibleBytes = 1 << 20;
  if (ownBytesOf(module) > ownBytes + kNegligibleBytes)
    module->setAttr(kOwnBytesAttr, Builder(module).getI64IntegerAttr(ownBytes));
}

} // namespace ingot::importer
