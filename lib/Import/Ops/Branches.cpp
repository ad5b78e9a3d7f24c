// A branch whose condition is known is imported in place. Otherwise both become
// bodies, and each extent in which their results differ a late symbol.

#include "../Body.h"
#include "Carried.h"
#include "ControlFlow.h"
#include "Packing.h"
#include "ingot/Dialect/Ingot/IR/ControlOps.h"

using namespace mlir;

namespace ingot::importer {
namespace {

struct Branch {
  Body body;
  Outputs outputs;
  std::vector<Tensor> results;
  /// What it sets the op's symbols to.
  Shape values;
};

} // namespace

static Outputs importBranch(const Node &node, StringRef name) {
  Outputs outputs = node.inlineGraph(name, {});
  if (outputs.size() != node.numOutputs())
    refuse("it has {0}, but graph '{1}' has {2}",
           counted(node.numOutputs(), "output"), name, outputs.size());
  return outputs;
}

/// A branch that is invalid for these shapes may be one that no run takes.
static std::optional<Refusal> tryBranch(const Node &node, TensorBuilder &b,
                                        StringRef name, Branch &branch) {
  std::optional<Refusal> refusal;
  branch.body.extend([&] {
    refusal = attempt(b, [&] { branch.outputs = importBranch(node, name); });
  });
  if (refusal && refusal->lacksConstant)
    throw Refusal(*refusal);
  if (refusal)
    branch.body.fail(refusal->problems.front().message);
  return refusal;
}

/// Gives output `index` one structure, and adds its tensors to the results.
static void matchOutput(TensorBuilder &b, Branch &first, Branch &second,
                        size_t index, size_t moment) {
  GraphValue &x = first.outputs[index], &y = second.outputs[index];
  do {
    first.body.extend([&] { x = generalize(b, x, y, moment); });
    second.body.extend([&] { y = generalize(b, y, x, moment); });
  } while (!haveSameStructure(x, y));
  size_t done = first.results.size();
  for (Branch *branch : {&first, &second})
    branch->body.extend([&] {
      llvm::append_range(branch->results, flatten(b, branch->outputs[index]));
    });
  for (auto [p, q] :
       llvm::drop_begin(llvm::zip_equal(first.results, second.results), done))
    if (p.element() != q.element() || p.rank() != q.rank())
      refuse("output {0} is {1} in one branch and {2} in the other, but its "
             "type and its rank must be known at compile time; fix what "
             "decides the condition with --dim or --bind",
             index, p.typeName(), q.typeName());
}

/// The op's extent where the branches have `x` and `y`.
static Dim meet(TensorBuilder &b, Dim x, Dim y, Branch &first, Branch &second,
                Shape &symbols) {
  if (x == y && b.shows(x))
    return x;
  for (auto [symbol, p, q] :
       llvm::zip_equal(symbols, first.values, second.values))
    if (p == x && q == y)
      return symbol;
  first.values.push_back(x);
  second.values.push_back(y);
  return symbols.emplace_back(
      b.lateSymbol("branch", std::max(x.typical(), y.typical())));
}

Dim truthOf(const Node &node, TensorBuilder &b, Tensor condition) {
  if (!condition.element().isBool() || !b.equate(condition.size(), 1))
    refuse("the condition is {0}, but must be one bool", condition.typeName());
  return scalarDim(node, b, b.restate(condition, {}), "condition", 1);
}

Outputs buildIf(const Node &node, TensorBuilder &b) {
  Dim condition = truthOf(node, b, node.input(0));
  if (condition.isStatic())
    return importBranch(node, condition != 0 ? "then_branch" : "else_branch");

  size_t moment = b.symbolicValues().constraints.now();
  Branch first{Body(b, "then")}, second{Body(b, "else")};
  std::optional<Refusal> firstFault = tryBranch(node, b, "then_branch", first);
  std::optional<Refusal> secondFault =
      tryBranch(node, b, "else_branch", second);
  if (firstFault && secondFault)
    throw Refusal(*firstFault);
  if (firstFault || secondFault) {
    Branch &failing = firstFault ? first : second;
    failing.body.extend([&] {
      for (const GraphValue &output : (firstFault ? second : first).outputs)
        failing.outputs.push_back(placeholder(b, output, moment));
    });
  }
  for (size_t index = 0; index < node.numOutputs(); ++index)
    matchOutput(b, first, second, index, moment);

  Shape symbols;
  SmallVector<Type> types;
  for (auto [p, q] : llvm::zip_equal(first.results, second.results)) {
    Shape shape;
    for (auto [x, y] : llvm::zip_equal(p.shape(), q.shape()))
      shape.push_back(meet(b, x, y, first, second, symbols));
    types.push_back(tensorType(shape, p.element().type));
  }
  first.body.finish(first.results);
  second.body.finish(second.results);
  auto op = IfOp::create(b.opBuilder(), b.location(), types,
                         Body::capture({&first.body, &second.body}), condition,
                         first.body.name(), second.body.name(), symbols,
                         first.values, second.values);

  std::vector<Tensor> results = resultsOf(b, op, first.results, symbols);
  ArrayRef<Tensor> rest = results;
  Outputs outputs;
  for (const GraphValue &like : first.outputs)
    outputs.push_back(unflatten(like, rest));
  return outputs;
}

} // namespace ingot::importer
