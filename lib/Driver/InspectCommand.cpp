#include "Compilation.h"
#include "Diagnostics.h"
#include "Frontend.h"
#include "Report/Json.h"
#include "Runnable.h"
#include "Table.h"
#include "ingot/Dispatch/KernelRegistry.h"
#include "ingot/Driver/Commands.h"
#include "ingot/Driver/Pipelines.h"
#include "ingot/Import/Import.h"
#include "ingot/Support/Printable.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using llvm::outs;

namespace ingot {

static void printSection(StringRef title, const Table &table) {
  outs() << title << ":\n";
  table.print(outs());
}

static void printTensors(StringRef title,
                         ArrayRef<ModelSummary::Tensor> tensors) {
  Table table;
  for (const ModelSummary::Tensor &tensor : tensors)
    table.add({tensor.name, tensor.type});
  printSection(title, table);
}

static void printTensors(StringRef title, ArrayRef<TensorSpec> tensors) {
  Table table;
  for (const TensorSpec &tensor : tensors)
    table.add({tensor.name, describeType(tensor)});
  printSection(title, table);
}

static void printSymbols(const auto &symbols) {
  Table table;
  for (const SymbolSpec &symbol : symbols)
    table.add({symbol.name, "typically " + std::to_string(symbol.typical)});
  if (!symbols.empty())
    printSection("symbols", table);
}

static void printConstraints(ArrayRef<ConstraintSpec> constraints) {
  Table table;
  for (StringRef message : messagesOf(constraints))
    table.add({message.str()});
  if (!constraints.empty())
    printSection("constraints", table);
}

static void printHostSteps(const auto &lines) {
  Table table;
  for (const std::string &line : lines)
    table.add({line});
  if (!lines.empty())
    printSection("steps on the host", table);
}

static LogicalResult inspectOnnx(Compilation &compilation, StringRef path) {
  FailureOr<ModelSummary> summary =
      summarizeOnnx(path, compilation.getContext());
  if (failed(summary))
    return failure();
  outs() << printable(path) << ": ONNX, opset " << summary->opset << "\n";
  printTensors("inputs", summary->inputs);
  printTensors("outputs", summary->outputs);

  Table counts(/*numberColumns=*/1), unsupported;
  bool isSupported = true;
  for (const ModelSummary::Operator &op : summary->operators) {
    counts.add({std::to_string(op.nodes.size()), op.name});
    if (!op.supported)
      unsupported.add({op.name, llvm::join(op.nodes, ", ")});
    isSupported &= op.supported;
  }
  printSection("operators", counts);
  if (!isSupported)
    printSection("unsupported", unsupported);
  return success();
}

static LogicalResult inspectAsJson(const Options &options) {
  if (options.dispatch)
    return refuse("--json does not go with --dispatch");
  if (bool isMlir = isMlirFile(options.model);
      isMlir || isArtifact(options.model))
    return refuse(options.model + ": expected an ONNX model, but this is " +
                  (isMlir ? "MLIR" : "a compiled library"));
  Compilation compilation(options);
  FailureOr<ModelSummary> summary =
      summarizeOnnx(options.model, compilation.getContext());
  if (failed(summary))
    return failure();
  llvm::json::Array operators;
  for (const ModelSummary::Operator &op : summary->operators)
    operators.push_back(llvm::json::Object{{"name", text(op.name)},
                                           {"count", op.nodes.size()},
                                           {"supported", op.supported}});
  summary->description["version"] = 1;
  summary->description["operators"] = std::move(operators);
  llvm::json::OStream(outs(), /*IndentSize=*/2)
      .value(std::move(summary->description));
  outs() << "\n";
  return success();
}

static LogicalResult inspectMlir(Compilation &compilation, StringRef path) {
  if (failed(compilation.load()))
    return failure();
  ModuleOp module = compilation.getModule();
  FailureOr<Manifest> manifest = Manifest::of(module);
  if (failed(manifest))
    return failure();
  outs() << printable(path) << ": MLIR after the stage " << lastStageOf(module)
         << ", for the target " << Target::of(module).name << "\n";
  printTensors("inputs", manifest->inputs);
  printTensors("outputs", manifest->outputs);
  printSymbols(manifest->symbols);
  printConstraints(manifest->constraints);
  printHostSteps(
      llvm::map_range(manifest->hostSteps, std::mem_fn(&HostStep::describe)));

  std::map<StringRef, int64_t> countByOp;
  module.getBody()->walk(
      [&](Operation *op) { ++countByOp[op->getName().getStringRef()]; });
  Table counts(/*numberColumns=*/1);
  for (auto [name, count] : countByOp)
    counts.add({std::to_string(count), name.str()});
  printSection("ops", counts);
  return success();
}

static LogicalResult inspectArtifact(StringRef path) {
  llvm::Expected<LoadedModel> model = LoadedModel::load(path);
  if (!model)
    return refuse(model.takeError());
  const IngotModelInfo &info = model->info();
  outs() << printable(path) << ": the library '" << info.name << "', by Ingot "
         << info.compiler_version << ", ABI " << info.abi_version << ", with "
         << countOf(info.weight_bytes, "byte") << " of weights\n";
  printTensors("inputs", model->inputs());
  printTensors("outputs", model->outputs());
  printSymbols(model->symbols());
  printHostSteps(model->hostSteps());

  Table targets;
  for (const IngotTargetInfo *target :
       ArrayRef(info.targets, info.target_count))
    targets.add(
        {target->name, "arena " + countOf(target->arena_bytes, "byte"),
         "scratch " + countOf(target->scratch_bytes, "byte"),
         "needs " + llvm::join(llvm::to_vector_of<StringRef>(ArrayRef(
                                   target->features, target->feature_count)),
                               " ")});
  printSection(model->symbols().empty() ? "targets"
                                        : "targets, at the typical sizes",
               targets);
  if (llvm::Expected<Instance> instance = model->create(/*threads=*/1)) {
    StringRef gpu = instance->gpuName();
    outs() << "this machine runs " << instance->info().target->name
           << (gpu.empty() ? "" : " on ") << gpu << "\n";
  } else {
    outs() << "this machine cannot run it: " << toString(instance.takeError())
           << "\n";
  }

  Table kernels;
  for (const KernelSpec &kernel : model->kernels())
    kernels.add({kernel.name, kernel.algorithm, listBriefly(kernel.nodes)});
  printSection("kernels", kernels);
  return success();
}

static LogicalResult inspectDispatch(Compilation &compilation) {
  // An entry may still decline while schedules are chosen.
  if (failed(compilation.load()) || failed(compilation.runThrough("schedule")))
    return failure();
  FailureOr<Manifest> manifest = Manifest::of(compilation.getModule());
  if (failed(manifest))
    return failure();

  const KernelRegistry &registry = KernelRegistry::global();
  outs() << "keys, highest first:\n  "
         << llvm::join(registry.keys().all(), ", ") << "\ntable:\n";
  registry.print(outs());
  outs() << "autocast:\n";
  registry.printAutocast(outs());

  Table kernels;
  kernels.add({"kernel", "op", "keys", "entry", "why"});
  llvm::StringSet<> seen;
  for (const KernelCall &call : manifest->kernels)
    if (seen.insert(call.name).second)
      kernels.add({call.name, call.kind, llvm::join(call.keys, ", "),
                   call.entry, call.reason});
  printSection("kernels", kernels);
  return success();
}

LogicalResult inspectCommand(const Options &options) {
  if (options.report == "-")
    return inspectAsJson(options);
  if (isArtifact(options.model) && !options.dispatch)
    return inspectArtifact(options.model);
  Compilation compilation(options);
  if (options.dispatch)
    return inspectDispatch(compilation);
  return isMlirFile(options.model) ? inspectMlir(compilation, options.model)
                                   : inspectOnnx(compilation, options.model);
}

} // namespace ingot
