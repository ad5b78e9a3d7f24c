#include "Ordering.h"

#include "Problem.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace ingot::importer {
namespace {

class Sorter {
public:
  Sorter(Graph &graph, std::vector<Problem> &problems)
      : graph(graph), problems(problems) {}

  /// Returns the names that a subgraph reads but does not define. In a graph
  /// that has nothing around it, they are problems.
  std::vector<std::string> run(bool isSubgraph);

private:
  void findProducers();
  void sort();
  void complain(const NodeDef &node, const std::string &message) {
    problems.push_back({node.label() + ": " + message, node.id()});
  }

  /// In `producers`, for an input or an initializer.
  static constexpr size_t kGiven = ~size_t(0);

  Graph &graph;
  std::vector<Problem> &problems;
  StringMap<size_t> producers;
};

} // namespace

void Sorter::findProducers() {
  for (const Declaration &input : graph.inputs)
    if (!producers.try_emplace(input.name, kGiven).second)
      problems.push_back({formatv("two inputs are named '{0}'", input.name)});
  StringSet<> initializers;
  for (const auto &tensor : graph.initializers) {
    producers[tensor->name] = kGiven;
    if (!initializers.insert(tensor->name).second)
      problems.push_back(
          {formatv("two initializers are named '{0}'", tensor->name)});
  }
  for (auto [position, node] : enumerate(graph.nodes)) {
    for (const std::string &name : node.outputs) {
      auto [first, isNew] = producers.try_emplace(name, position);
      if (isNew || name.empty())
        continue;
      complain(node, formatv("tensor '{0}' is already defined by {1}; rename "
                             "one of the two",
                             name,
                             first->second == kGiven
                                 ? "an input or an initializer"
                                 : graph.nodes[first->second].label()));
    }
  }
}

/// A depth-first search that emits each node once its operands are out.
void Sorter::sort() {
  enum State : uint8_t { Unseen, Open, Done };
  struct Visit {
    size_t node, nextOperand;
  };
  std::vector<State> states(graph.nodes.size(), Unseen);
  std::vector<NodeDef> sorted;
  std::vector<Visit> stack;
  auto open = [&](size_t node) {
    states[node] = Open;
    stack.push_back({node, 0});
  };
  for (size_t root = 0; root < states.size(); ++root) {
    if (states[root] == Unseen)
      open(root);
    while (!stack.empty()) {
      NodeDef &node = graph.nodes[stack.back().node];
      size_t operand = stack.back().nextOperand++;
      if (operand == node.inputs.size() + node.captures.size()) {
        states[stack.back().node] = Done;
        sorted.push_back(std::move(node));
        stack.pop_back();
        continue;
      }
      const std::string &name =
          operand < node.inputs.size()
              ? node.inputs[operand]
              : node.captures[operand - node.inputs.size()];
      auto producer = producers.find(name);
      if (name.empty() || producer == producers.end() ||
          producer->second == kGiven)
        continue;
      if (states[producer->second] == Unseen)
        open(producer->second);
      else if (states[producer->second] == Open)
        complain(
            node,
            formatv("the graph has a cycle: input '{0}' depends on "
                    "this node's own output; connect it to an earlier tensor",
                    name));
    }
  }
  graph.nodes = std::move(sorted);
}

std::vector<std::string> Sorter::run(bool isSubgraph) {
  findProducers();
  std::vector<std::string> undefined;
  for (NodeDef &node : graph.nodes) {
    for (auto &[name, value] : node.attributes)
      if (auto *subgraph = std::get_if<std::shared_ptr<Graph>>(&value))
        append_range(node.captures, Sorter(**subgraph, problems).run(true));
    for (const auto &name : concat<std::string>(node.inputs, node.captures)) {
      if (name.empty() || producers.contains(name))
        continue;
      undefined.push_back(name);
      if (!isSubgraph)
        complain(
            node,
            formatv(
                "tensor '{0}' is not defined by any input, "
                "initializer or node; correct the name, or add what defines it",
                name));
    }
  }
  for (const Declaration &output : graph.outputs) {
    if (!output.name.empty() && producers.contains(output.name))
      continue;
    undefined.push_back(output.name);
    if (!isSubgraph || output.name.empty())
      problems.push_back({formatv("output '{0}' is not produced by any node; "
                                  "correct the name, or remove the output",
                                  output.name)});
  }
  sort();
  return undefined;
}

void orderNodes(Graph &graph) {
  std::vector<Problem> problems;
  Sorter(graph, problems).run(/*isSubgraph=*/false);
  refuseIfAny(std::move(problems));
}

} // namespace ingot::importer
