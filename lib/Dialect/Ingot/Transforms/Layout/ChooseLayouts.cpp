// Chooses the layouts that transpose the fewest bytes.
//
// A tensor costs its size once for each order that its ports need, beyond the
// first. The choice improves in rounds. Wherever two orders of a tensor meet,
// one of them is spread through the ops as far as it goes, which proposes a new
// layout to each op that it reaches. A minimum cut then decides for all ops at
// once which of them accept: a tensor pays for the proposed order if any of its
// ports accepts, and for an old one if any of those that have it declines.
//
// With two orders in play, the cost is submodular, and one round for each
// reaches the optimum. With more, the problem is NP-hard, and a round still
// never makes things worse.

#include "Graph.h"
#include "MinCut.h"
#include "ingot/Support/Constant.h"

#include <array>
#include <map>
#include <queue>

using namespace mlir;
using namespace ingot;
using namespace ingot::layout;

namespace {

/// Two orders settle in two rounds, and two more find that out.
constexpr unsigned kMaxRounds = 16;

struct Seed {
  unsigned tensor;
  AxisOrder order;
};

class Chooser {
public:
  Chooser(Graph &graph, bool avoidSlow);
  void run();

private:
  std::vector<Seed> findSeeds() const;
  bool propose();
  void spread(const Seed &seed);
  bool decide();
  void chargeOrders(MinCut &cut, ArrayRef<PortRef> ports,
                    function_ref<AxisOrder(const AxisOrder &)> distinguish,
                    int64_t cost) const;
  int64_t slowness(Node &node, const OpLayout &layout) const;

  Graph &graph;
  bool avoidSlow;
  /// The ends of the edges that fusion would like to keep free of transposes.
  std::vector<std::array<PortRef, 2>> partners;
  /// For each tensor, the cost of one transpose. Ties are broken by costs of 1,
  /// which all together stay below that of a byte.
  std::vector<int64_t> costs;
  /// For each tensor, the orders that have been spread over it.
  std::vector<SmallVector<AxisOrder, 2>> tried;
  /// For this round: by tensor, and by node.
  std::vector<std::optional<AxisOrder>> reached;
  std::vector<std::optional<OpLayout>> proposals;
};

} // namespace

/// Pairs each op that follows its producers with the one whose kernel it would
/// join: the latest of those that it does not broadcast.
static std::vector<std::array<PortRef, 2>> findPartners(Graph &graph) {
  std::vector<std::array<PortRef, 2>> partners;
  for (auto [index, node] : llvm::enumerate(graph.nodes)) {
    if (!node.movable || !node.movable.followsProducers())
      continue;
    auto rankOf = [](Value value) {
      return llvm::count_if(shapeOf(value), [](Dim n) { return n != 1; });
    };
    // Node 0 stands for the arguments, which have no kernel.
    std::array<PortRef, 2> latest = {};
    for (auto [number, port] : llvm::enumerate(node.ports)) {
      if (!port.use || !port.tensor ||
          rankOf(port.use->get()) < rankOf(node.op->getResult(0)))
        continue;
      PortRef producer = graph.tensors[*port.tensor].ports.front();
      if (producer.node > latest[0].node)
        latest = {producer, {unsigned(index), unsigned(number)}};
    }
    if (latest[0].node != 0)
      partners.push_back(latest);
  }
  return partners;
}

Chooser::Chooser(Graph &graph, bool avoidSlow)
    : graph(graph), avoidSlow(avoidSlow), partners(findPartners(graph)),
      tried(graph.tensors.size()) {
  int64_t perByte = 2 * std::ssize(partners) + 1;
  int64_t maxBytes = (int64_t{1} << 60) / perByte;
  for (const Tensor &tensor : graph.tensors) {
    // An extent that is typically 0, such as a cache's, is not always.
    Dim bytes = elementBytes(tensor.type.getElementType());
    for (Dim extent : shapeOf(tensor.type))
      bytes = bytes * std::max<int64_t>(extent.typical(), extent != 0);
    costs.push_back(std::min(bytes.getStatic(), maxBytes) * perByte);
  }
}

void Chooser::run() {
  bool improved = false;
  for (unsigned round = 0; round < kMaxRounds; ++round) {
    if (propose())
      improved |= decide();
    else if (std::exchange(improved, false))
      tried.assign(tried.size(), {});
    else
      return;
  }
}

/// The orders that are worth spreading, on the largest tensors first.
std::vector<Seed> Chooser::findSeeds() const {
  std::vector<Seed> seeds;
  for (Node &node : graph.nodes) {
    if (!node.movable || node.ports.empty() || !node.ports[0].tensor)
      continue;
    if (auto faster = node.movable.getFasterLayout(node.layout))
      seeds.push_back(
          {*node.ports[0].tensor, node.ports[0].toTensor(faster->front())});
  }
  for (auto [index, tensor] : llvm::enumerate(graph.tensors)) {
    AxisOrder produced = graph.orderAt(tensor.ports.front());
    for (PortRef user : llvm::drop_begin(tensor.ports)) {
      if (AxisOrder used = graph.orderAt(user); used != produced) {
        seeds.push_back({unsigned(index), produced});
        seeds.push_back({unsigned(index), used});
      }
    }
  }
  llvm::sort(seeds, [&](const Seed &a, const Seed &b) {
    return std::tie(costs[b.tensor], a.tensor, a.order) <
           std::tie(costs[a.tensor], b.tensor, b.order);
  });
  return seeds;
}

/// Starts a round, unless every seed has had one. A seed whose tensor another
/// reaches first waits for the next round.
bool Chooser::propose() {
  reached.assign(graph.tensors.size(), std::nullopt);
  proposals.assign(graph.nodes.size(), std::nullopt);
  bool any = false;
  for (const Seed &seed : findSeeds()) {
    if (reached[seed.tensor] ||
        llvm::is_contained(tried[seed.tensor], seed.order))
      continue;
    spread(seed);
    any = true;
  }
  return any;
}

void Chooser::spread(const Seed &seed) {
  // Large tensors first: a broadcast one says little about its users' order.
  std::priority_queue<std::pair<int64_t, unsigned>> frontier;
  auto reach = [&](unsigned tensor, const AxisOrder &order) {
    if (reached[tensor])
      return;
    reached[tensor] = order;
    tried[tensor].push_back(order);
    frontier.emplace(costs[tensor], tensor);
  };
  reach(seed.tensor, seed.order);
  while (!frontier.empty()) {
    unsigned tensor = frontier.top().second;
    frontier.pop();
    for (PortRef ref : graph.tensors[tensor].ports) {
      Node &node = graph.nodes[ref.node];
      std::optional<OpLayout> &proposal = proposals[ref.node];
      if (proposal)
        continue;
      proposal = node.layoutFor(
          ref.port, node.ports[ref.port].fromTensor(reached[tensor].value()));
      if (!proposal)
        continue;
      for (auto [port, order] : llvm::zip_equal(node.ports, *proposal))
        if (port.tensor)
          reach(*port.tensor, port.toTensor(order));
    }
  }
}

/// Accepts the best set of proposals, and says whether that gained anything.
bool Chooser::decide() {
  MinCut cut(graph.nodes.size());
  for (auto [tensor, cost] : llvm::zip_equal(graph.tensors, costs)) {
    Shape shape = shapeOf(tensor.type);
    auto inMemory = [&](const AxisOrder &order) {
      return withoutUnitAxes(order, shape);
    };
    chargeOrders(cut, tensor.ports, inMemory, cost);
  }
  // Even a mere reshape would part an op from its producer.
  for (const std::array<PortRef, 2> &pair : partners)
    chargeOrders(cut, pair, [](const AxisOrder &order) { return order; }, 1);
  for (auto [index, node, proposal] : llvm::enumerate(graph.nodes, proposals)) {
    if (!proposal)
      continue;
    cut.chargeIfAny(unsigned(index), false, slowness(node, node.layout));
    cut.chargeIfAny(unsigned(index), true, slowness(node, *proposal));
  }

  std::vector<bool> accepts = cut.solve();
  for (auto [index, node, proposal] : llvm::enumerate(graph.nodes, proposals))
    if (proposal && accepts[index])
      node.layout = std::move(*proposal);
  return llvm::is_contained(accepts, true);
}

/// Charges `cost` for each order at `ports` that `distinguish` tells apart. An
/// order that some ports would leave and others take is charged for both, which
/// is too much, but not if all decline.
void Chooser::chargeOrders(
    MinCut &cut, ArrayRef<PortRef> ports,
    function_ref<AxisOrder(const AxisOrder &)> distinguish,
    int64_t cost) const {
  struct Need {
    bool certain = false;
    SmallVector<unsigned> ifDeclines, ifAccepts;
  };
  std::map<AxisOrder, Need> needs;
  for (PortRef ref : ports) {
    AxisOrder current = distinguish(graph.orderAt(ref)), proposed = current;
    if (const std::optional<OpLayout> &proposal = proposals[ref.node])
      proposed = distinguish(graph.nodes[ref.node].ports[ref.port].toTensor(
          (*proposal)[ref.port]));
    if (proposed == current) {
      needs[current].certain = true;
    } else {
      needs[current].ifDeclines.push_back(ref.node);
      needs[proposed].ifAccepts.push_back(ref.node);
    }
  }
  for (const Need &need : llvm::make_second_range(needs)) {
    if (need.certain)
      continue;
    cut.chargeIfAny(need.ifDeclines, false, cost);
    cut.chargeIfAny(need.ifAccepts, true, cost);
  }
}

int64_t Chooser::slowness(Node &node, const OpLayout &layout) const {
  if (!node.movable.getFasterLayout(layout))
    return 0;
  auto costOf = [&](const Port &port) {
    return port.tensor ? costs[*port.tensor] : 0;
  };
  if (!avoidSlow)
    return costOf(node.ports.front());
  // More than it takes to transpose at every port.
  int64_t all = 0;
  for (const Port &port : node.ports)
    all += 2 * costOf(port);
  return all;
}

void layout::chooseLayouts(Graph &graph, bool avoidSlow) {
  Chooser(graph, avoidSlow).run();
}
