#include "GraphImporter.h"

#include "OldOpsets.h"
#include "Onnx/Bridge.h"
#include "PackedTensors.h"
#include "PackedTypes.h"
#include "Problem.h"
#include "ingot/Support/Constant.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using llvm::formatv;

namespace ingot::importer {

const GraphValue &Scope::lookup(StringRef name) const {
  for (const Scope *scope = this; scope; scope = scope->outer) {
    if (auto found = scope->values.find(name); found != scope->values.end())
      return found->second;
    if (auto found = scope->unavailable.find(name);
        found != scope->unavailable.end())
      refuse("tensor '{0}' {1}, which is not supported", name, found->second);
  }
  refuse("tensor '{0}' is not defined", name);
}

Tensor GraphImporter::load(const std::shared_ptr<StoredTensor> &stored,
                           TensorBuilder &b) {
  if (auto known = loaded.find(stored); known != loaded.end()) {
    Operation *copy = builder.clone(*known->second.value.getDefiningOp());
    copy->setLoc(b.location());
    return {copy->getResult(0), known->second.isUnsigned};
  }
  Tensor tensor = loader.load(stored, b);
  if (!stored->isSparse)
    symbolic.budget.allowWeights(sizeInBytes(tensor.type()));
  return loaded[stored] = tensor;
}

void GraphImporter::loadInitializers(const Graph &graph, Scope &scope) {
  TensorBuilder b(builder, builder.getUnknownLoc(), symbolic);
  for (const auto &stored : graph.initializers) {
    if (!DataType::find(stored->dataType) &&
        !PackedType::find(stored->dataType))
      scope.unavailable[stored->name] =
          "has the type " + DataType::nameOf(stored->dataType);
    else if (!scope.values.contains(stored->name))
      scope.values[stored->name] = load(stored, b);
  }
}

void GraphImporter::importMain(Scope &scope) {
  symbolic.budget.allowNodes(countNodes(model));
  loadInitializers(*model.graph, scope);
  std::vector<Problem> problems;
  llvm::StringSet<> lost;
  auto isLost = [&](StringRef name) {
    return !name.empty() && lost.contains(name);
  };
  for (const NodeDef &def : model.graph->nodes) {
    if (llvm::any_of(def.inputs, isLost) ||
        llvm::any_of(def.captures, isLost)) {
      lost.insert_range(def.outputs);
      continue;
    }
    try {
      importNode(def, scope);
    } catch (const Refusal &refusal) {
      llvm::append_range(problems, refusal.problems);
      if (refusal.isFinal)
        break;
      lost.insert_range(def.outputs);
    }
  }
  refuseIfAny(std::move(problems));
}

static bool holdsPacked(const GraphValue &value) {
  const auto *tensor = std::get_if<Tensor>(&value);
  return tensor && isPacked(*tensor);
}

Outputs GraphImporter::importNested(const Graph &graph, Scope scope,
                                    ArrayRef<GraphValue> arguments) {
  llvm::SaveAndRestore deeper(depth, depth + 1);
  checkNesting(depth);
  // A body may have no nodes.
  symbolic.budget.spendNode();
  for (auto [input, argument] : llvm::zip(graph.inputs, arguments))
    scope.values[input.name] = argument;
  loadInitializers(graph, scope);
  for (const NodeDef &def : graph.nodes)
    importNode(def, scope);
  Outputs outputs;
  for (const Declaration &output : graph.outputs) {
    // ONNX's bodies leave out the outputs that the node does not ask for.
    bool isLeftOut = scope.isStandardBody && !scope.outer &&
                     !scope.values.contains(output.name);
    outputs.push_back(isLeftOut ? Tensor() : scope.lookup(output.name));
    if (scope.outer && holdsPacked(outputs.back()))
      refuse("a subgraph cannot return '{0}', which has a 4- or 2-bit type",
             output.name);
  }
  return outputs;
}

static bool isNull(const GraphValue &value) {
  const auto *tensor = std::get_if<Tensor>(&value);
  return tensor && !*tensor;
}

/// The nodes from `firstNested` on are those of the subgraphs of `def`.
void GraphImporter::record(const NodeDef &def, const Scope &scope,
                           size_t firstNested) {
  // A function's nodes go by their caller, and an unrolled loop's repeat.
  if (!scope.caller.empty() || !recorded.insert(&def).second)
    return;
  auto tensors = [&](ArrayRef<std::string> names) {
    std::vector<SourceGraph::Tensor> list;
    for (const std::string &name : names) {
      if (name.empty() || scope.unavailable.contains(name))
        continue;
      const GraphValue &value = scope.lookup(name);
      const auto *tensor = std::get_if<Tensor>(&value);
      if (!isNull(value))
        list.push_back(
            {name, tensor ? tensor->typeName() : kindOf(value).str()});
    }
    return list;
  };
  for (SourceGraph::Node &nested : llvm::drop_begin(source->nodes, firstNested))
    if (nested.parent.empty())
      nested.parent = def.id();
  source->nodes.push_back(
      {def.id(), def.qualifiedOp(), tensors(def.inputs), tensors(def.outputs)});
}

void GraphImporter::importNode(const NodeDef &def, Scope &scope) {
  std::string id = scope.isStandardBody   ? scope.caller
                   : scope.caller.empty() ? def.id()
                                          : scope.caller + "/" + def.id();
  TensorBuilder b(builder, NameLoc::get(builder.getStringAttr(id)), symbolic);
  try {
    if (!scope.isStandardBody)
      symbolic.budget.spendNode();
    NodeState node{*this, scope, def, b, def.attributes};
    for (const auto &[name, source] : def.references) {
      if (!scope.arguments)
        refuse("attribute '{0}' refers to '{1}' outside any function", name,
               source);
      if (scope.arguments->contains(source))
        node.attributes[name] = scope.arguments->at(source);
    }
    for (const std::string &name : def.inputs)
      node.inputs.push_back(name.empty() ? Tensor() : scope.lookup(name));

    size_t firstNested = source ? source->nodes.size() : 0;
    Outputs outputs = build(node, id);
    for (auto [index, name] : llvm::enumerate(def.outputs)) {
      if (index < outputs.size() && !isNull(outputs[index]))
        scope.values[name] = std::move(outputs[index]);
      else
        scope.unavailable[name] =
            formatv("is output {0} of {1}", index, def.label());
    }
    if (source)
      record(def, scope, firstNested);
  } catch (Refusal &refusal) {
    // No node inside is more to blame than another.
    if (refusal.isFinal && depth > 0)
      throw;
    for (Problem &problem : refusal.problems) {
      problem.message.insert(0, scope.isStandardBody
                                    ? "in the " + def.op + " that it uses: "
                                    : def.label() + ": ");
      problem.node = id;
    }
    throw;
  }
}

const OpSchema &GraphImporter::schemaOf(const NodeDef &def, int64_t opset) {
  // ONNX Runtime's optimisers write this op into models of any opset.
  if (def.op == "LayerNormalization")
    opset = std::max<int64_t>(opset, 17);
  auto [entry, isNew] = schemas.try_emplace({def.op, opset});
  if (isNew)
    entry->second = standardSchema(def.op, opset);
  if (!entry->second)
    refuse("opset {0} has no such operator; export the model at a later opset",
           opset);
  return *entry->second;
}

static Declaration declare(const GraphValue &value) {
  Declaration declaration;
  const auto *tensor = std::get_if<Tensor>(&value);
  if (!tensor || !*tensor)
    return declaration;
  for (const DataType &type : DataType::all())
    if (type.name == tensor->element().name())
      declaration.dataType = type.code;
  auto &shape = declaration.shape.emplace();
  for (Dim extent : tensor->shape())
    shape.push_back({extent.orDynamic()});
  return declaration;
}

/// Runs a builder, which sees 4- and 2-bit tensors as bytes. Of the ops that
/// take those and give bytes, all but the casts keep their first input's type.
static Outputs
buildKeepingBits(NodeState &node,
                 function_ref<Outputs(const Node &, TensorBuilder &)> build) {
  StringRef op = node.def.op;
  if ((op == "Loop" || op == "Scan") && llvm::any_of(node.inputs, holdsPacked))
    refuse("its inputs cannot have 4- or 2-bit types");
  if (op == "CastLike" && holdsPacked(node.inputs[1]))
    refuse("cannot cast to a 4- or 2-bit type");
  Outputs outputs = build(Node(node), node.builder);
  const Tensor *first =
      node.inputs.empty() ? nullptr : std::get_if<Tensor>(node.inputs.data());
  if (!first || !*first || !first->element().type.isInteger(8))
    return outputs;
  unsigned bits = op.starts_with("Cast") ? 8 : bitsInModel(*first);
  for (GraphValue &output : outputs)
    if (auto *tensor = std::get_if<Tensor>(&output))
      *tensor = withBitsInModel(node.builder, *tensor, bits);
  return outputs;
}

Outputs GraphImporter::build(NodeState &node, const std::string &id) {
  const NodeDef &def = node.def;
  const auto *entry = OpRegistry::global().find(def.domain, def.op);
  if (!entry) {
    if (const Function *function = model.callee(def))
      return call(node, *function, id, /*isStandard=*/false);
    refuse("the operator is not supported");
  }
  if (!node.scope.opsets.contains(def.domain))
    refuse("opset_import has no version for the domain '{0}'",
           def.domain.empty() ? "ai.onnx" : def.domain);
  int64_t opset = node.scope.opsets.at(def.domain);
  node.schema = entry->schema ? &*entry->schema : &schemaOf(def, opset);
  if (!entry->schema && opset < kFirstBuiltOpset)
    upgradeNode(node,
                *std::exchange(node.schema, &schemaOf(def, kFirstBuiltOpset)));
  applySchema(node);
  if (entry->build)
    return buildKeepingBits(node, entry->build);
  auto types = llvm::map_to_vector(node.inputs, declare);
  return call(node, standardFunction(def, node.attributes, types, opset), id,
              /*isStandard=*/true);
}

Outputs GraphImporter::call(const NodeState &node, const Function &function,
                            const std::string &id, bool isStandard) {
  const Graph &body = function.body;
  if (node.inputs.size() > body.inputs.size() ||
      node.def.outputs.size() > body.outputs.size())
    refuse("it has {0} and {1}, but the function has {2} and {3}",
           counted(node.inputs.size(), "input"),
           counted(node.def.outputs.size(), "output"), body.inputs.size(),
           body.outputs.size());
  if (llvm::is_contained(callStack, &function))
    refuse("the function calls itself");
  callStack.push_back(&function);
  llvm::scope_exit pop([&] { callStack.pop_back(); });

  Attributes arguments = node.attributes;
  arguments.insert(function.defaults.begin(), function.defaults.end());
  std::vector<GraphValue> inputs = node.inputs;
  inputs.resize(body.inputs.size());
  return importNested(body,
                      {.opsets = function.opsets,
                       .arguments = &arguments,
                       .caller = id,
                       .isStandardBody = isStandard},
                      inputs);
}

} // namespace ingot::importer
