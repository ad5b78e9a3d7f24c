#include "Graph.h"

#include "Flatten.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::layout;

/// Operands, and the uses in the op's regions of values from outside them.
static SmallVector<OpOperand *> usesOf(Operation &op) {
  auto uses = llvm::to_vector(llvm::make_pointer_range(op.getOpOperands()));
  if (!op.hasTrait<OpTrait::IsIsolatedFromAbove>())
    visitUsedValuesDefinedAbove(op.getRegions(),
                                [&](OpOperand *use) { uses.push_back(use); });
  return uses;
}

static bool dependsOnSymbols(Operation &op) {
  auto isDynamic = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && !tensor.hasStaticShape();
  };
  auto visit = [&](Operation *nested) {
    auto holdsSymbols = [](NamedAttribute attribute) {
      auto dims = dyn_cast<DimsAttr>(attribute.getValue());
      return dims && !isStatic(dims.getDims());
    };
    return llvm::any_of(nested->getResultTypes(), isDynamic) ||
                   llvm::any_of(nested->getAttrs(), holdsSymbols)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return op.walk(visit).wasInterrupted();
}

/// The ops that depend on constants alone, and will be folded.
static DenseSet<Operation *> findConstants(Block &block) {
  DenseSet<Operation *> constants;
  for (Operation &op : block.without_terminator()) {
    auto isConstant = [&](OpOperand *use) {
      return constants.contains(use->get().getDefiningOp());
    };
    if (isMemoryEffectFree(&op) && llvm::all_of(usesOf(op), isConstant) &&
        !dependsOnSymbols(op))
      constants.insert(&op);
  }
  return constants;
}

static Port plainPort(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return {std::nullopt, identityOrder(type ? type.getRank() : 0)};
}

Graph::Graph(Block &block) {
  DenseSet<Operation *> constants = findConstants(block);
  DenseMap<Value, Port> portOf;
  auto addPort = [&](Value value, OpOperand *use) {
    Node &node = nodes.back();
    Port port = portOf.lookup_or(value, plainPort(value));
    port.use = use;
    if (port.tensor)
      tensors[*port.tensor].ports.push_back(
          {unsigned(nodes.size() - 1), unsigned(node.ports.size())});
    node.layout.push_back(identityOrder(port.axes.size()));
    node.ports.push_back(std::move(port));
  };
  auto addResults = [&](ValueRange results) {
    for (Value result : results) {
      if (auto type = dyn_cast<RankedTensorType>(result.getType())) {
        portOf[result] = {tensors.size(), identityOrder(type.getRank())};
        tensors.push_back({result, type});
      }
      addPort(result, nullptr);
    }
  };

  nodes.emplace_back();
  addResults(block.getArguments());
  for (Operation &op : block) {
    if (constants.contains(&op))
      continue;
    if (auto transpose = dyn_cast<TransposeOp>(op)) {
      Port port = portOf.at(transpose.getInput());
      applyPermutationToVector(port.axes, transpose.getPermutation());
      portOf[transpose] = std::move(port);
      transposes.push_back(&op);
      continue;
    }
    Node &node = nodes.emplace_back(
        Node{&op, dyn_cast<LayoutOpInterface>(op), isFlatten(&op, constants)});
    for (OpOperand *use : usesOf(op))
      addPort(use->get(), use);
    addResults(op.getResults());
    if (!node.movable)
      continue;
    if (std::optional<OpLayout> required = node.movable.getRequiredLayout()) {
      node.layout = std::move(*required);
      node.movable = nullptr;
    }
  }
}

AxisOrder Graph::orderAt(PortRef ref) const {
  const Node &node = nodes[ref.node];
  return node.ports[ref.port].toTensor(node.layout[ref.port]);
}

std::optional<OpLayout> Node::layoutFor(unsigned port, const AxisOrder &order) {
  if (!movable)
    return std::nullopt;
  if (std::optional<OpLayout> found = movable.getLayoutFor(port, order))
    return found;
  if (flattens && port == 0 && canFoldIntoWeights(op, order))
    return OpLayout{order, identityOrder(ports[1].axes.size())};
  return std::nullopt;
}
