#include "Prober.h"

#include "../Compilation.h"
#include "../Diagnostics.h"
#include "../Frontend.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Driver/Pipelines.h"

#include <set>

using namespace mlir;

namespace ingot::verification {

/// What the further outputs of one run may hold: 256 MB of float32.
static constexpr double kMostElements = 1 << 26;

void silence(Compilation &compilation, bool errorsToo) {
  compilation.getContext().getDiagEngine().registerHandler(
      [=](Diagnostic &diagnostic) {
        return success(errorsToo ||
                       diagnostic.getSeverity() != DiagnosticSeverity::Error);
      });
}

static FailureOr<Runnable> build(Compilation &compilation,
                                 const Options &options) {
  if (failed(compilation.load()))
    return failure();
  ModuleOp module = compilation.getModule();
  if (isMlirFile(options.model))
    exposeInMlir(module, options.exposed);
  module.walk([](DrawOp draw) { draw.setRepeatable(true); });
  return Runnable::finish(compilation);
}

FailureOr<Runnable> buildRepeatable(const Options &options) {
  Compilation compilation(options);
  return build(compilation, options);
}

static FailureOr<Runnable> buildAgain(Options options, Names exposed,
                                      bool isSilent) {
  options.exposed = std::move(exposed);
  options.timeStages = false;
  options.quiet = true;
  Compilation compilation(options);
  silence(compilation, isSilent);
  return build(compilation, options);
}

static Options referenceOf(Options options, const Graph &graph) {
  options.stages = {.optLevel = 0, .ioLayout = options.stages.ioLayout};
  // After the import, MLIR is tied to its target.
  options.target = graph.stage == kImportStage ? "host" : "";
  return options;
}

FailureOr<Runnable> buildReference(const Options &options, const Graph &graph) {
  return buildAgain(referenceOf(options, graph), {}, /*isSilent=*/false);
}

llvm::Expected<Tensors> runOnce(const LoadedModel &model,
                                ArrayRef<Array> inputs, int threads) {
  llvm::Expected<Instance> instance = model.create(threads);
  llvm::Expected<std::vector<Array>> arrays =
      instance ? instance->run(inputs) : instance.takeError();
  if (!arrays)
    return arrays.takeError();
  Tensors tensors;
  for (auto [spec, array] : llvm::zip_equal(model.outputs(), *arrays))
    tensors.try_emplace(spec.name, std::move(array));
  return tensors;
}

static double typicalElements(const TensorSpec &tensor) {
  return llvm::product_of(
      tensor.typicalShape.empty() ? tensor.shape : tensor.typicalShape, 1.0);
}

Prober::Prober(const Options &options, const Graph &graph, const Runnable &real,
               ArrayRef<Array> inputs)
    : options(options), graph(graph), inputs(inputs) {
  for (const TensorSpec &output : real.model.outputs())
    outputs.insert(output.name);
  for (auto [spec, array] : llvm::zip_equal(real.model.inputs(), inputs))
    scale = std::max(scale, llvm::product_of(array.shape(), 1.0) /
                                std::max(1.0, typicalElements(spec)));

  std::vector<SmallVector<size_t>> callsOf(graph.nodes.size());
  for (auto [node, calls] : llvm::zip_equal(graph.nodes, callsOf)) {
    for (auto [index, call] : llvm::enumerate(real.kernels))
      if (computes(call, node))
        calls.push_back(index);
    if (!calls.empty())
      stored.insert_range(node.outputs);
    for (const std::string &input : node.inputs)
      if (auto from = graph.producers.find(input);
          from != graph.producers.end() &&
          std::ranges::find_first_of(calls, callsOf[from->second]) !=
              calls.end())
        stored.erase(input);
  }
}

bool Prober::fits(ArrayRef<std::string> names) const {
  double elements = 0;
  for (const std::string &name : names)
    if (!outputs.contains(name))
      elements += typicalElements(graph.exposable.at(name));
  return elements * scale <= kMostElements;
}

FailureOr<Tensors> Prober::runWith(const Options &chosen, Names names,
                                   bool isSilent) const {
  llvm::erase_if(names, [&](StringRef name) { return outputs.contains(name); });
  FailureOr<Runnable> runnable = buildAgain(chosen, std::move(names), isSilent);
  if (failed(runnable))
    return failure();
  llvm::Expected<Tensors> tensors =
      runOnce(runnable->model, inputs, options.threads);
  if (tensors)
    return std::move(*tensors);
  std::string message = toString(tensors.takeError());
  return isSilent ? failure() : refuse(options.model + ": " + message);
}

FailureOr<Tensors> Prober::run(const Names &names) const {
  return runWith(options, names, /*isSilent=*/false);
}

FailureOr<Tensors> Prober::runReference(const Names &names) const {
  return runWith(referenceOf(options, graph), names, /*isSilent=*/false);
}

FailureOr<Differences> Prober::measure(const Names &names, const Names &later) {
  if (!llvm::all_of(names, [&](const std::string &name) {
        return kept.contains(name);
      })) {
    kept.clear();
    std::set<std::string> all(names.begin(), names.end());
    all.insert(later.begin(), later.end());
    Names wanted(all.begin(), all.end());
    FailureOr<Tensors> tensors =
        runWith(referenceOf(options, graph), fits(wanted) ? wanted : names,
                /*isSilent=*/true);
    if (failed(tensors))
      return failure();
    kept = std::move(*tensors);
  }
  FailureOr<Tensors> got = runWith(options, names, /*isSilent=*/true);
  if (failed(got))
    return failure();
  return compare(*got, kept);
}

} // namespace ingot::verification
