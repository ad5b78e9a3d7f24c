#include "Graph.h"

#include "../Compilation.h"
#include "../Diagnostics.h"
#include "../Frontend.h"
#include "Difference.h"
#include "Prober.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Driver/Pipelines.h"
#include "ingot/Support/Location.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using llvm::formatv;

namespace ingot::verification {

static bool isThrough(StringRef last, StringRef stage) {
  return llvm::cantFail(countStagesThrough(last)) >=
         llvm::cantFail(countStagesThrough(stage));
}

bool Graph::hasReference() const {
  return !stage.empty() && !isThrough(stage, "dispatch");
}

/// Null once the entry is no longer a graph of ops on tensors.
static func::FuncOp graphOf(ModuleOp module) {
  return isThrough(lastStageOf(module), "linalg")
             ? nullptr
             : module.lookupSymbol<func::FuncOp>(kEntryName);
}

namespace {
struct MlirGraph {
  std::vector<GraphNode> nodes;
  llvm::StringMap<Value> values;
};
} // namespace

/// A result that is no output is "%N", after its op's place in the entry.
static MlirGraph nameOps(ModuleOp module) {
  func::FuncOp entry = graphOf(module);
  if (!entry)
    return {};
  FailureOr<Manifest> manifest = describeEntry(module);
  if (failed(manifest))
    return {};
  DenseMap<Value, std::string> names;
  for (auto [value, spec] : llvm::zip(entry.getArguments(), manifest->inputs))
    names[value] = spec.name;
  for (auto [value, spec] : llvm::zip(
           entry.front().getTerminator()->getOperands(), manifest->outputs))
    names.try_emplace(value, spec.name);

  MlirGraph graph;
  for (auto [index, op] : llvm::enumerate(entry.front().without_terminator())) {
    if (op.hasTrait<OpTrait::ConstantLike>())
      continue;
    GraphNode node{.op = op.getName().getStringRef().str()};
    if (Names known = nodeNames(op.getLoc()); !known.empty()) {
      node.id = known.front();
      node.label = formatv("node '{0}' ({1})", node.id, node.op);
    } else {
      node.id = formatv("{0}#{1}", node.op, index);
      node.label = formatv("op #{0} ({1})", index, node.op);
      if (auto place = op.getLoc()->findInstanceOf<FileLineColLoc>())
        node.label += formatv(" at line {0}", place.getLine());
      // Kernels then say which ops they hold.
      op.setLoc(
          NameLoc::get(StringAttr::get(op.getContext(), node.id), op.getLoc()));
    }
    for (Value operand : op.getOperands())
      node.inputs.push_back(names.lookup(operand));
    for (OpResult result : op.getResults()) {
      std::string name = formatv("%{0}", index);
      if (op.getNumResults() > 1)
        name += formatv("#{0}", result.getResultNumber());
      node.outputs.push_back(names.try_emplace(result, name).first->second);
      graph.values[node.outputs.back()] = result;
    }
    graph.nodes.push_back(std::move(node));
  }
  return graph;
}

void exposeInMlir(ModuleOp module, ArrayRef<std::string> exposed) {
  MlirGraph graph = nameOps(module);
  func::FuncOp entry = graphOf(module);
  Builder builder(module);
  for (const std::string &name : exposed) {
    Value value = graph.values.lookup(name);
    if (!value || !isa<RankedTensorType>(value.getType()) ||
        !hasKnownShape(value.getType()))
      continue;
    unsigned position = entry.getNumResults();
    entry.front().getTerminator()->insertOperands(position, value);
    std::ignore =
        entry.insertResult(position, value.getType(),
                           builder.getDictionaryAttr(builder.getNamedAttr(
                               kNameAttr, builder.getStringAttr(name))));
  }
}

/// Follows `input` through the ops that keep it an integer, to each Gather.
static std::optional<int64_t> findIndexBound(Value input) {
  std::optional<int64_t> bound;
  llvm::SetVector<Value> indices;
  indices.insert(input);
  for (size_t i = 0; i < indices.size(); ++i) {
    Value index = indices[i];
    if (!getElementTypeOrSelf(index).isInteger())
      continue;
    for (Operation *user : index.getUsers()) {
      auto gather = dyn_cast<GatherOp>(user);
      if (!gather || gather.getIndices() != index) {
        indices.insert_range(user->getResults());
        continue;
      }
      int64_t rows = shapeOf(gather.getInput())[gather.getAxis()].typical();
      bound = std::min(rows, bound.value_or(rows));
    }
  }
  return bound;
}

static FailureOr<std::vector<GraphNode>> listNodes(StringRef path) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  printDiagnostics(context, path);
  FailureOr<std::vector<GraphNode>> nodes = listOnnxNodes(path, context);
  if (succeeded(nodes))
    llvm::erase_if(*nodes,
                   [](const GraphNode &node) { return node.op == "Constant"; });
  return nodes;
}

static Names outputsOf(ArrayRef<GraphNode> nodes) {
  Names names;
  for (const GraphNode &node : nodes)
    llvm::copy_if(node.outputs, std::back_inserter(names),
                  [](StringRef name) { return !name.empty(); });
  return names;
}

FailureOr<Graph> Graph::read(const Options &options) {
  Graph graph;
  Options whole = options;
  whole.timeStages = false;
  whole.quiet = true;
  if (!isMlirFile(options.model)) {
    FailureOr<std::vector<GraphNode>> nodes = listNodes(options.model);
    if (failed(nodes))
      return failure();
    graph.nodes = std::move(*nodes);
    whole.exposed = outputsOf(graph.nodes);
  }
  Compilation compilation(whole);
  silence(compilation, /*errorsToo=*/false);
  if (failed(compilation.load()))
    return failure();
  ModuleOp module = compilation.getModule();
  if (isMlirFile(options.model)) {
    graph.nodes = nameOps(module).nodes;
    exposeInMlir(module, outputsOf(graph.nodes));
  }
  FailureOr<Manifest> manifest = Manifest::of(module);
  if (failed(manifest))
    return failure();

  graph.stage = lastStageOf(module);
  for (auto [index, node] : llvm::enumerate(graph.nodes))
    for (const std::string &name : outputsOf(node))
      graph.producers[name] = index;
  for (const TensorSpec &tensor : manifest->outputs)
    if (graph.producers.contains(tensor.name))
      graph.exposable[tensor.name] = tensor;
  module.walk([&](DrawOp draw) { graph.isRandom |= !draw.getRepeatable(); });
  if (func::FuncOp entry = graphOf(module))
    for (auto [value, spec] : llvm::zip(entry.getArguments(), manifest->inputs))
      if (std::optional<int64_t> bound = findIndexBound(value))
        graph.indexBounds[spec.name] = *bound;
  return graph;
}

Names Graph::tensors() const {
  Names names = outputsOf(nodes);
  llvm::erase_if(names,
                 [&](StringRef name) { return !exposable.contains(name); });
  return names;
}

bool computes(const KernelCall &call, const GraphNode &node) {
  // The nodes of a function go by "caller/name". Others may look so too, but
  // only a call has an op outside the default domain.
  bool isCall = StringRef(node.op).contains("::");
  return llvm::any_of(call.nodes, [&](StringRef name) {
    return name.consume_front(node.id) &&
           (name.empty() || (isCall && name.starts_with("/")));
  });
}

} // namespace ingot::verification
