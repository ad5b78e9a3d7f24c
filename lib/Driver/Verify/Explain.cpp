#include "Explain.h"

#include "../Table.h"
#include "ingot/Support/Printable.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace ingot::verification {

static constexpr double kLargestHalf = 65504;
static constexpr size_t kJumpsShown = 5;

bool Explainer::exceedsHalf(const Difference &difference) const {
  return precision == "f16" && difference.isFloat &&
         difference.largest > kLargestHalf;
}

void Explainer::printVerdicts(const Names &names,
                              const Differences &measured) const {
  Table table;
  table.add({"tensor", "type", "error", "limit"});
  for (const std::string &name : names) {
    if (!measured.contains(name)) {
      table.add({name, "", "", "", "not compared: no file"});
      continue;
    }
    const Difference &each = measured.at(name);
    std::string verdict = each.isWithin(limits) ? "ok" : "DIFFERS";
    if (each.isFloat && each.isBlank && each.wantedForm.empty())
      verdict += ", against nothing but 0, inf or NaN";
    table.add({name, each.form, each.describe(), describeError(limits.of(each)),
               verdict});
  }
  table.print(os);
}

static std::vector<const KernelCall *>
callsOf(ArrayRef<size_t> nodes, const Graph &graph, ArrayRef<KernelCall> all) {
  std::vector<const KernelCall *> calls;
  for (const KernelCall &call : all)
    if (any_of(nodes,
               [&](size_t node) { return computes(call, graph.nodes[node]); }))
      calls.push_back(&call);
  return calls;
}

void Explainer::printFinding(const Finding &finding) const {
  const Region &origin = finding.origin;
  const Difference &wrong = finding.measured.at(origin.tensor);
  Table table;
  if (origin.nodes.empty()) {
    os << "\nThe first wrong tensor, whose node is not known:\n";
  } else if (origin.nodes.size() == 1) {
    os << "\nThe first node that goes wrong is "
       << printable(graph.nodes[origin.nodes.front()].label) << ":\n";
  } else {
    os << "\nThe first fault is in a group of " << origin.nodes.size()
       << " nodes:\n";
    constexpr size_t kNodesShown = 12;
    if (origin.nodes.size() > kNodesShown)
      table.add({"group", countOf(origin.nodes.size() - kNodesShown, "node") +
                              " from " +
                              graph.nodes[origin.nodes.front()].label});
    for (size_t node : ArrayRef(origin.nodes).take_back(kNodesShown))
      table.add({"group", graph.nodes[node].label});
  }
  table.add({"tensor", formatv("'{0}', {1}", origin.tensor, wrong.form)});
  table.add({"error", wrong.describe()});
  if (!wrong.worst.empty())
    table.add({"worst", wrong.worst});
  for (const std::string &name : origin.inputs)
    table.add({"input", formatv("'{0}', with an error of {1}", name,
                                finding.measured.at(name).describe())});
  if (origin.inputs.empty() && !origin.nodes.empty())
    table.add({"input", "only the model's inputs and constants"});
  constexpr size_t kKernelsShown = 6;
  std::vector<const KernelCall *> calls = callsOf(origin.nodes, graph, kernels);
  for (const KernelCall *call : ArrayRef(calls).take_back(kKernelsShown))
    table.add({"kernel", formatv("{0}: algorithm {1}, entry {2}, for {3}",
                                 call->name, call->algorithm, call->entry,
                                 listBriefly(call->nodes))});
  table.print(os);
  printCauses(finding);
}

void Explainer::printCauses(const Finding &finding) const {
  const Region &origin = finding.origin;
  const Difference &wrong = finding.measured.at(origin.tensor);
  if (!finding.shy.empty())
    os << "It cannot be narrowed to one node: the fault shows only while they "
          "are fused or folded,\nand is gone in a build that returns any of "
       << listBriefly(finding.shy) << ".\n";

  double inputError = 0;
  for (const std::string &name : origin.inputs) {
    const Difference &input = finding.measured.at(name);
    if (input.isFloat)
      inputError = std::max(inputError, input.error);
    if (exceedsHalf(input))
      os << formatv("Its input '{0}' reaches {1}, which overflows to inf in "
                    "f16. bf16 has the range of f32.\n",
                    printable(name), describeError(input.largest));
  }
  if (!wrong.isFloat && wrong.wantedForm.empty() && inputError > 0)
    os << "Its inputs differ within the limit, which can tip a near tie. "
          "--mismatches allows for some.\n";
  if (wrong.isFloat && wrong.severity() < 4 * inputError)
    os << "Its inputs are nearly as far off: the error builds up, and only "
          "crosses the limit here.\n";

  Names earlier;
  for (const std::string &name : graph.tensors())
    if (graph.producers.at(name) < graph.producers.lookup(origin.tensor) &&
        finding.measured.contains(name) &&
        !finding.measured.at(name).isWithin(limits))
      earlier.push_back(name);
  if (!earlier.empty())
    os << "Earlier tensors are over the limit too, but what follows them is "
          "not: "
       << listBriefly(earlier) << ".\n";
}

void Explainer::printNodes(const Differences &measured) const {
  Table table;
  table.add({"node", "op", "tensor", "error", "largest", "algorithm"});
  for (const std::string &name : graph.tensors()) {
    if (!measured.contains(name))
      continue;
    const Difference &each = measured.at(name);
    size_t node = graph.producers.at(name);
    std::vector<const KernelCall *> calls = callsOf(node, graph, kernels);
    Names remarks;
    if (!each.isWithin(limits))
      remarks.emplace_back("over the limit");
    if (exceedsHalf(each))
      remarks.emplace_back("too large for f16");
    if (each.infinities)
      remarks.push_back(formatv("holds {0} inf", each.infinities));
    table.add({graph.nodes[node].id, graph.nodes[node].op, name,
               each.describe(), describeError(each.largest),
               calls.empty() ? "" : calls.back()->algorithm,
               join(remarks, ", ")});
  }
  os << "\nThe tensors that kernels pass on, against -O0:\n";
  table.print(os);
}

void Explainer::printGrowth(const Differences &measured) const {
  struct Jump {
    double from, to;
    Region region;
  };
  std::vector<Jump> jumps;
  for (const std::string &name : graph.tensors()) {
    if (!measured.contains(name) || !measured.at(name).isFloat)
      continue;
    Jump jump{0, measured.at(name).severity(), regionOf(graph, measured, name)};
    for (const std::string &input : jump.region.inputs)
      jump.from = std::max(jump.from, measured.at(input).severity());
    if (jump.to > jump.from)
      jumps.push_back(std::move(jump));
  }
  if (jumps.empty())
    return;
  sort(jumps, [](const Jump &a, const Jump &b) {
    return a.to - a.from > b.to - b.from;
  });
  Table table;
  table.add({"from", "to", "nodes"});
  for (const Jump &jump : ArrayRef(jumps).take_front(kJumpsShown)) {
    Names nodes;
    for (size_t node : jump.region.nodes)
      nodes.push_back(graph.nodes[node].id);
    table.add(
        {describeError(jump.from), measured.at(jump.region.tensor).describe(),
         nodes.size() <= 3
             ? join(nodes, ", ")
             : countOf(std::ssize(nodes), "node") + " up to " + nodes.back()});
  }
  os << "\nThe error grows most in:\n";
  table.print(os);
}

} // namespace ingot::verification
