// A transpose would go if either side took the other's order. So each side is
// offered that order, which spreads as it does in ChooseLayouts.cpp. The
// nearest op that refuses is the reason. If none does, the choice was by cost.

#include "Explain.h"

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Support/Location.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <deque>

using namespace mlir;
using namespace ingot;
using namespace ingot::layout;

namespace {

/// Keeps the time linear in the number of transposes.
constexpr size_t kMaxVisited = 256;

/// An order of a port's tensor that the port does not have.
struct Offer {
  PortRef ref;
  AxisOrder order;
};

struct Refusal {
  Reason reason;
  /// Whether there are ops before it that would have accepted.
  bool isDistant = false;
};

} // namespace

static std::string firstNode(Operation *op) {
  std::vector<std::string> nodes = nodeNames(op->getLoc());
  return nodes.empty() ? "" : nodes.front();
}

static Reason aboutOp(StringRef cause, Operation *op, StringRef predicate) {
  std::string node = firstNode(op);
  std::string subject = "The " + op->getName().stripDialect().str();
  if (!node.empty())
    subject += " of '" + node + "'";
  return {cause, subject + " " + predicate.str(), node};
}

/// For an argument or a result of the function.
static Reason atBoundary(Graph &graph, const Offer &offer) {
  const Node &node = graph.nodes[offer.ref.node];
  const Port &port = node.ports[offer.ref.port];
  const Tensor &tensor = graph.tensors[port.tensor.value()];
  auto function =
      cast<func::FuncOp>(Value(tensor.value).getParentBlock()->getParentOp());
  if (function.getName() != kEntryName)
    return {"body", "A branch or a loop keeps the order of what its body " +
                        std::string(node.op ? "returns." : "is given.")};

  auto name =
      node.op
          ? function.getResultAttrOfType<StringAttr>(offer.ref.port, kNameAttr)
          : function.getArgAttrOfType<StringAttr>(offer.ref.port, kNameAttr);
  std::string label =
      name ? "'" + name.str() + "'" : std::to_string(offer.ref.port);
  Reason reason = node.op ? Reason{"output", "The caller expects output " +
                                                 label + " in a fixed order."}
                          : Reason{"input", "The caller passes input " + label +
                                                " in a fixed order."};
  Shape shape = shapeOf(tensor.type);
  if (shape.size() == 4 &&
      withoutUnitAxes(port.toTensor({0, 2, 3, 1}), shape) ==
          withoutUnitAxes(offer.order, shape))
    reason.hint = "With --io-layout nhwc, the caller passes and receives "
                  "images with their channels last.";
  return reason;
}

static std::optional<Reason> refuses(Graph &graph, const Offer &offer,
                                     const std::optional<OpLayout> &layout) {
  Node &node = graph.nodes[offer.ref.node];
  if (!node.op || isa<func::ReturnOp>(node.op))
    return atBoundary(graph, offer);
  if (isa<ConvOp>(node.op))
    return aboutOp(
        "convolution", node.op,
        "runs with its channels last, as all the fast algorithms do.");
  if (!node.movable)
    return aboutOp("fixed", node.op, "fixes the order of its axes.");
  if (!layout)
    return aboutOp("fixed", node.op, "cannot run in the other order.");
  if (node.movable.getFasterLayout(*layout) &&
      !node.movable.getFasterLayout(node.layout))
    return aboutOp("slower", node.op,
                   "would be slower in the other order, with a window on its "
                   "last axis.");
  return std::nullopt;
}

static std::optional<Refusal> findRefusal(Graph &graph, Offer first) {
  DenseSet<unsigned> visited = {first.ref.node};
  std::deque<Offer> offers = {std::move(first)};
  for (size_t count = 0; !offers.empty() && count < kMaxVisited; ++count) {
    Offer offer = std::move(offers.front());
    offers.pop_front();
    Node &node = graph.nodes[offer.ref.node];
    std::optional<OpLayout> layout = node.layoutFor(
        offer.ref.port, node.ports[offer.ref.port].fromTensor(offer.order));
    if (std::optional<Reason> reason = refuses(graph, offer, layout))
      return Refusal{std::move(*reason), count > 0};

    for (auto [port, current, proposed] :
         llvm::zip_equal(node.ports, node.layout, layout.value())) {
      if (!port.tensor)
        continue;
      const Tensor &tensor = graph.tensors[*port.tensor];
      Shape shape = shapeOf(tensor.type);
      AxisOrder has = withoutUnitAxes(port.toTensor(current), shape);
      if (has == withoutUnitAxes(port.toTensor(proposed), shape))
        continue;
      for (PortRef next : tensor.ports)
        if (withoutUnitAxes(graph.orderAt(next), shape) == has &&
            visited.insert(next.node).second)
          offers.push_back({next, port.toTensor(proposed)});
    }
  }
  return std::nullopt;
}

SmallVector<Reason> layout::explainTranspose(Graph &graph, PortRef reader) {
  const Port &port = graph.nodes[reader.node].ports[reader.port];
  PortRef producer = graph.tensors[port.tensor.value()].ports.front();
  SmallVector<Reason> reasons;
  // Those of --io-layout have a note already.
  if (auto written = port.use->get().getDefiningOp<TransposeOp>();
      written && notesOf(written.getLoc(), kTransposeNote).empty())
    reasons.push_back(
        {"model", "The model has a transpose here.", firstNode(written)});

  bool isByCost = false;
  for (const Offer &offer : {Offer{producer, graph.orderAt(reader)},
                             Offer{reader, graph.orderAt(producer)}}) {
    std::optional<Refusal> refusal = findRefusal(graph, offer);
    isByCost |= !refusal || refusal->isDistant;
    if (refusal)
      reasons.push_back(std::move(refusal->reason));
  }
  if (isByCost)
    reasons.push_back({"cheapest",
                       "Ops beside it could run in the other order, but no "
                       "such choice was found that transposes fewer bytes."});
  return reasons;
}

namespace {

struct NoteKeptTransposes
    : PassWrapper<NoteKeptTransposes, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(NoteKeptTransposes)

  explicit NoteKeptTransposes(StringRef flag) : flag(flag) {}

  void runOnOperation() override {
    int64_t id = 0;
    for (auto op : getOperation().getOps<TransposeOp>())
      if (notesOf(op.getLoc(), kTransposeNote).empty())
        op->setLoc(withTransposeNote(
            op.getLoc(), op.getInput().getType(), op.getPermutation(),
            {{"model", "The model has a transpose here.", firstNode(op)},
             {"option", "With " + flag + ", every op keeps its layout."}},
            id++));
  }

  std::string flag;
};

} // namespace

std::unique_ptr<Pass> layout::createNoteKeptTransposesPass(StringRef flag) {
  return std::make_unique<NoteKeptTransposes>(flag);
}
