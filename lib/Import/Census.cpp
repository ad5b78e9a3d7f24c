#include "Census.h"

#include "Problem.h"
#include "ingot/Import/Registry.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace ingot::importer {

std::vector<ModelSummary::Operator> listOperators(const Model &model) {
  std::map<std::string, ModelSummary::Operator> byName;
  SmallPtrSet<const Function *, 8> called;
  std::vector<const Graph *> pending = {&*model.graph};
  while (!pending.empty()) {
    const Graph *graph = pending.back();
    pending.pop_back();
    for (const NodeDef &node : graph->nodes) {
      bool isRegistered = OpRegistry::global().find(node.domain, node.op);
      const Function *callee = isRegistered ? nullptr : model.callee(node);
      if (callee && called.insert(callee).second)
        pending.push_back(&callee->body);
      for (const auto &[name, value] : node.attributes)
        if (const auto *subgraph = std::get_if<std::shared_ptr<Graph>>(&value))
          pending.push_back(subgraph->get());

      std::string name = node.qualifiedOp();
      auto &op = byName.insert({name, {name, true}}).first->second;
      op.supported &= isRegistered || callee;
      op.nodes.push_back(node.id());
    }
  }
  std::vector<ModelSummary::Operator> operators;
  append_range(operators, make_second_range(byName));
  return operators;
}

/// "com.acme::Warp (version 1; 5 nodes: 'a', 'b', 'c', ...)"
static std::string describe(const ModelSummary::Operator &op,
                            const Opsets &opsets) {
  constexpr size_t kNodesShown = 3;
  StringRef name = op.name;
  StringRef domain = name.contains("::") ? name.split("::").first : "";
  std::string version;
  if (auto found = opsets.find(domain.str()); found != opsets.end())
    version = formatv("{0} {1}; ", domain.empty() ? "opset" : "version",
                      found->second);
  return formatv("{0} ({1}{2}: '{3}'{4})", name, version,
                 counted(op.nodes.size(), "node"),
                 join(ArrayRef(op.nodes).take_front(kNodesShown), "', '"),
                 op.nodes.size() > kNodesShown ? ", ..." : "");
}

void checkOperators(const Model &model, StringRef path) {
  std::vector<std::string> missing;
  for (const ModelSummary::Operator &op : listOperators(model))
    if (!op.supported)
      missing.push_back(describe(op, model.opsets));
  if (missing.empty())
    return;
  refuseIfAny({{.message = formatv("{0} {1} not supported: {2}",
                                   counted(missing.size(), "operator"),
                                   missing.size() == 1 ? "is" : "are",
                                   join(missing, ", ")),
                .note = formatv("'ingot inspect {0}' lists the nodes", path)}});
}

} // namespace ingot::importer
