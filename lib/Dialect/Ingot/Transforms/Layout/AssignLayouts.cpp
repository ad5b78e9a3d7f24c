// Gives every op its layout, and places the transposes that this leaves.
//
//   conv nchw(relu(conv nchw(x, V)), W)
//     ->   transpose(conv nhwc(relu(conv nhwc(transpose(x), V')), W'))
//
// ChooseLayouts.cpp decides everything first. This file then rewrites once: the
// old transposes all go, and a tensor gets a new one for each further order in
// which it is read.

#include "Explain.h"
#include "Flatten.h"
#include "Graph.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/Transforms/Layout/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <map>

namespace ingot {
#define GEN_PASS_DEF_ASSIGNLAYOUTSPASS
#include "ingot/Dialect/Ingot/Transforms/Layout/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;
using namespace ingot::layout;

namespace {

class Rewriter {
public:
  explicit Rewriter(Graph &graph) : graph(graph) {}
  void run();

private:
  void explain();
  void rewrite(Node &node);
  Value read(OpBuilder &builder, const Port &port, const AxisOrder &order);

  Graph &graph;
  /// The new transposes, by tensor and by order without unit axes.
  std::map<std::pair<unsigned, AxisOrder>, Value> copies;
  /// Why each of those is needed.
  std::map<std::pair<unsigned, AxisOrder>, SmallVector<Reason>> reasons;
};

} // namespace

/// Tells the report that the result of the op at `loc` has `order`.
static Location withOrder(Location loc, const AxisOrder &order) {
  if (isIdentityPermutation(order))
    return loc;
  return withNote(
      loc, kReorderedNote,
      {{"order", Builder(loc.getContext()).getI64ArrayAttr(order)}});
}

void Rewriter::explain() {
  for (auto [index, tensor] : llvm::enumerate(graph.tensors)) {
    auto inMemory = [&](PortRef ref) {
      return withoutUnitAxes(graph.orderAt(ref), shapeOf(tensor.type));
    };
    AxisOrder stored = inMemory(tensor.ports.front());
    for (PortRef reader : llvm::drop_begin(tensor.ports)) {
      std::pair key(unsigned(index), inMemory(reader));
      if (key.second != stored && !reasons.contains(key))
        reasons[key] = explainTranspose(graph, reader);
    }
  }
}

void Rewriter::run() {
  explain();
  // While all types are still those that the layouts refer to.
  for (Node &node : graph.nodes) {
    if (node.flattens && !node.movable.getLayoutFor(0, node.layout[0]))
      foldIntoWeights(node.op, node.layout[0]);
    if (!llvm::all_of(node.layout, isIdentityPermutation))
      cast<LayoutOpInterface>(node.op).applyLayout(node.layout);
  }
  for (Node &node : graph.nodes)
    if (node.op)
      rewrite(node);
  for (Operation *transpose : llvm::reverse(graph.transposes))
    transpose->erase();
}

void Rewriter::rewrite(Node &node) {
  OpBuilder builder(node.op);
  for (auto [port, order] : llvm::zip_equal(node.ports, node.layout)) {
    if (port.use) {
      port.use->set(read(builder, port, order));
    } else if (port.tensor) {
      Tensor &result = graph.tensors[*port.tensor];
      result.value.setType(permuteType(result.type, order));
      if (node.op->getNumResults() == 1)
        node.op->setLoc(withOrder(node.op->getLoc(), order));
    }
  }
}

/// The value for an operand that the op takes in `order`.
Value Rewriter::read(OpBuilder &builder, const Port &port,
                     const AxisOrder &order) {
  Value old = port.use->get();
  // A transpose that was in the model keeps its node's name.
  Location loc = withoutNotes(old.getDefiningOp<TransposeOp>()
                                  ? old.getLoc()
                                  : port.use->getOwner()->getLoc());
  if (!port.tensor) {
    if (isIdentityPermutation(order))
      return old;
    return TransposeOp::create(builder, loc, old, order);
  }

  const Tensor &tensor = graph.tensors[*port.tensor];
  AxisOrder stored = graph.orderAt(tensor.ports.front());
  AxisOrder wanted = port.toTensor(order);
  AxisOrder inMemory = withoutUnitAxes(wanted, shapeOf(tensor.type));
  Value value = tensor.value;
  if (inMemory != withoutUnitAxes(stored, shapeOf(tensor.type))) {
    Value &copy = copies[{*port.tensor, inMemory}];
    if (!copy) {
      auto permutation =
          applyPermutation(invertPermutationVector(stored), wanted);
      Location noted =
          withTransposeNote(loc, value.getType(), permutation,
                            reasons.at({*port.tensor, inMemory}), *port.tensor);
      copy = TransposeOp::create(builder, withOrder(noted, order), value,
                                 permutation);
    }
    value = copy;
  }
  RankedTensorType type = permuteType(tensor.type, wanted);
  if (value.getType() == type)
    return value;
  return ReshapeOp::create(builder, loc, type, value);
}

namespace {

struct AssignLayoutsPass
    : ingot::impl::AssignLayoutsPassBase<AssignLayoutsPass> {
  using Base::Base;

  void runOnOperation() override {
    // Values that cross blocks would have users that no graph knows of.
    if (!getOperation().getBody().hasOneBlock())
      return;
    Graph graph(getOperation().front());
    chooseLayouts(graph, avoidSlow);
    Rewriter(graph).run();
  }
};

} // namespace
