// The verdict comes from the build that `ingot compile` would make. Builds with
// further outputs only explain it, or supply inner tensors that were saved.

#include "../Diagnostics.h"
#include "../Table.h"
#include "Explain.h"
#include "MadeUpInputs.h"
#include "Saved.h"
#include "ingot/Driver/Commands.h"
#include "ingot/Driver/Pipelines.h"
#include "ingot/Support/Printable.h"

using namespace mlir;

namespace ingot::verification {

namespace {

class Verifier {
public:
  Verifier(const Options &options, const Graph &graph, const Runnable &real);

  LogicalResult againstReference();
  LogicalResult againstSaved();

private:
  bool agree(const Differences &differences) const {
    return llvm::all_of(differences, [&](const auto &each) {
      return each.second.isWithin(limits);
    });
  }
  LogicalResult conclude(const Differences &differences) const;
  FailureOr<Tensors> runReal() const;
  llvm::Expected<Tensors> chooseInputsAndRun(const LoadedModel &reference);
  void printTitle(StringRef against, StringRef source) const;
  LogicalResult printNodes(Prober &prober, const Differences &outputs) const;
  void printSearch(Prober &prober, const Differences &wrong) const;
  void printSavedOrigin(const Differences &found) const;
  LogicalResult blame(Prober &prober, const Tensors &got, const Tensors &saved,
                      const Names &names) const;

  const Options &options;
  const Graph &graph;
  const Runnable &real;
  Limits limits;
  Explainer explainer;
  Names outputNames;
  std::vector<Array> inputs;
};

} // namespace

/// A narrow type loosens the limit of each tensor that is computed from it. One
/// whose node is not known, as in an artifact, gets the loosest.
static Limits limitsFor(const Options &options, const Graph &graph,
                        const LoadedModel &model) {
  if (options.tolerance)
    return {*options.tolerance, options.mismatches};
  double tightest = toleranceOf(options.stages.precision);
  Limits limits{tightest, options.mismatches};
  llvm::StringMap<double> &known = limits.floatsByTensor;
  auto admit = [&](const TensorSpec &tensor) {
    double limit = std::max(tightest, toleranceOf(tensor.elementType));
    limits.floats = std::max(limits.floats, limit);
    return limit;
  };
  for (const TensorSpec &input : model.inputs())
    known[input.name] = admit(input);
  for (const TensorSpec &output : model.outputs())
    admit(output);
  for (const GraphNode &node : graph.nodes) {
    double limit = tightest;
    if (node.op != "Shape" && node.op != "Size")
      for (const std::string &input : node.inputs)
        limit = std::max(limit, known.lookup(input));
    // A body may compute any of its results from one of the others.
    for (const std::string &output : node.outputs)
      if (auto spec = graph.exposable.find(output);
          spec != graph.exposable.end())
        limit = std::max(limit, admit(spec->second));
    for (const std::string &output : node.outputs)
      if (!output.empty())
        known[output] = limit;
  }
  return limits;
}

Verifier::Verifier(const Options &options, const Graph &graph,
                   const Runnable &real)
    : options(options), graph(graph), real(real),
      limits(limitsFor(options, graph, real.model)),
      explainer{graph, real.kernels, limits, options.stages.precision,
                llvm::outs()} {
  for (const TensorSpec &output : real.model.outputs())
    outputNames.push_back(output.name);
}

LogicalResult Verifier::conclude(const Differences &differences) const {
  Names wrong;
  for (const auto &[name, difference] : differences)
    if (!difference.isWithin(limits))
      wrong.push_back("'" + name + "'");
  llvm::outs().flush();
  return wrong.empty() ? success()
                       : refuse(options.model +
                                ": over the limit: " + listBriefly(wrong));
}

FailureOr<Tensors> Verifier::runReal() const {
  llvm::Expected<Tensors> got = runOnce(real.model, inputs, options.threads);
  if (!got)
    return refuse(options.model + ": " + toString(got.takeError()));
  return std::move(*got);
}

void Verifier::printTitle(StringRef against, StringRef source) const {
  llvm::outs() << printable(options.model) << " against " << against << source;
  if (std::vector<SymbolValue> symbols = real.model.symbols(inputs);
      !symbols.empty())
    llvm::outs() << " (" << describeValues(symbols) << ")";
  llvm::outs() << ":\n";
}

LogicalResult Verifier::printNodes(Prober &prober,
                                   const Differences &outputs) const {
  llvm::outs().flush();
  FailureOr<Differences> measured = survey(graph, prober);
  if (failed(measured))
    return refuse(options.model + ": --nodes: it does not run with its inner "
                                  "tensors as outputs");
  explainer.printNodes(*measured);
  if (llvm::any_of(outputs, [&](const auto &output) {
        return !output.second.isWithin(limits) &&
               measured->contains(output.first) &&
               !persists(output.second, measured->at(output.first), limits);
      }))
    llvm::outs() << "The build that returns these does not show the fault.\n";
  explainer.printGrowth(*measured);
  return success();
}

void Verifier::printSearch(Prober &prober, const Differences &wrong) const {
  llvm::outs().flush();
  Finding finding = search(graph, prober, wrong, limits);
  explainer.printFinding(finding);
  if (options.stages.precision != "f32" && !options.nodes)
    explainer.printGrowth(finding.measured);
}

llvm::Expected<Tensors>
Verifier::chooseInputsAndRun(const LoadedModel &reference) {
  if (!options.inputs.empty() || reference.inputs().empty()) {
    if (llvm::Error error =
            reference.readInputs(options.inputs).moveInto(inputs))
      return error;
    return runOnce(reference, inputs, options.threads);
  }
  std::string problem;
  for (Integers integers : {Integers::Varied, Integers::Bits, Integers::Zero}) {
    if (llvm::Error error =
            makeUpInputs(reference, graph, integers).moveInto(inputs))
      return error;
    llvm::Expected<Tensors> want = runOnce(reference, inputs, options.threads);
    if (want) {
      if (!problem.empty())
        llvm::errs() << "note: the made-up integers are all "
                     << (integers == Integers::Bits ? "0 or 1" : "0")
                     << ", since others were refused: " << problem << "\n";
      return want;
    }
    problem = toString(want.takeError());
  }
  return llvm::createStringError(
      problem + "\nnote: the inputs were made up; give real ones with --input");
}

LogicalResult Verifier::againstReference() {
  Differences found;
  {
    FailureOr<Runnable> reference = buildReference(options, graph);
    if (failed(reference))
      return failure();
    llvm::Expected<Tensors> want = chooseInputsAndRun(reference->model);
    if (!want)
      return refuse(options.model + ": " + toString(want.takeError()));
    FailureOr<Tensors> got = runReal();
    if (failed(got)) {
      llvm::errs() << "note: with -O0 on the host, the same inputs run\n";
      return failure();
    }
    found = compare(*got, *want);
  }
  printTitle(graph.stage == kImportStage
                 ? "-O0 in f32"
                 : "-O0 for the stages after '" + graph.stage + "'",
             options.inputs.empty() && !inputs.empty() ? ", on made-up inputs"
                                                       : "");
  explainer.printVerdicts(outputNames, found);
  Prober prober(options, graph, real, inputs);
  if (options.nodes && failed(printNodes(prober, found)))
    return failure();
  if (!agree(found))
    printSearch(prober, found);
  return conclude(found);
}

void Verifier::printSavedOrigin(const Differences &found) const {
  auto names = llvm::make_first_range(found);
  Region origin =
      findOrigin(graph, found, {names.begin(), names.end()}, limits);
  bool isWide = origin.nodes.size() > 1;
  explainer.printFinding({std::move(origin), found});
  if (isWide)
    llvm::outs() << "Save the tensors between these nodes too, to narrow it.\n";
}

/// Says whether the optimiser is why `got` differs from `saved`, and where.
LogicalResult Verifier::blame(Prober &prober, const Tensors &got,
                              const Tensors &saved, const Names &names) const {
  llvm::outs().flush();
  FailureOr<Tensors> plain = prober.runReference(names);
  if (failed(plain))
    return failure();
  Differences ofPlain = compare(*plain, saved), toPlain = compare(got, *plain);
  if (agree(ofPlain)) {
    llvm::outs() << "\n-O0 in f32 agrees with the saved tensors, so the cause "
                    "is the optimiser or a flag.\n";
    if (agree(toPlain))
      printSavedOrigin(compare(got, saved));
  } else {
    llvm::outs() << "\n-O0 in f32 also differs from the saved tensors, so the "
                    "optimiser is not the "
                 << (agree(toPlain) ? "cause" : "only cause") << ":\n";
    explainer.printVerdicts(names, ofPlain);
    if (graph.isRandom)
      llvm::outs() << "The model draws random numbers without a seed, so no "
                      "two runs need agree.\n";
    printSavedOrigin(ofPlain);
    if (!agree(toPlain))
      llvm::outs() << "\nThe build also differs from -O0.\n";
  }
  // The inner tensors come from another build, which may lack the fault.
  Differences ofOutputs = toPlain;
  std::erase_if(ofOutputs, [&](const auto &each) {
    return !llvm::is_contained(outputNames, each.first);
  });
  if (!agree(toPlain))
    printSearch(prober, agree(ofOutputs) ? toPlain : ofOutputs);
  return success();
}

LogicalResult Verifier::againstSaved() {
  llvm::Expected<Saved> saved = readSaved(options, real.model, graph);
  if (!saved)
    return refuse(saved.takeError());
  inputs = std::move(saved->inputs);
  FailureOr<Tensors> got = runReal();
  if (failed(got))
    return failure();

  Prober prober(options, graph, real, inputs);
  Names names = graph.tensors();
  llvm::erase_if(names, [&](const std::string &name) {
    return got->contains(name) || !saved->expected.contains(name);
  });
  if (!names.empty()) {
    FailureOr<Tensors> inner = prober.run(names);
    if (failed(inner))
      return failure();
    // The outputs stay those of the real build.
    got->merge(*inner);
  }
  llvm::append_range(names, outputNames);

  Differences found = compare(*got, saved->expected);
  printTitle("the saved tensors", "");
  explainer.printVerdicts(names, found);
  if (options.nodes && failed(printNodes(prober, {})))
    return failure();
  if (agree(found))
    return success();
  if (graph.hasReference()) {
    std::ignore = blame(prober, *got, saved->expected, names);
  } else {
    printSavedOrigin(found);
    llvm::outs() << "Verify the model that it was compiled from to find the "
                    "node.\n";
  }
  return conclude(found);
}

} // namespace ingot::verification

LogicalResult ingot::verifyCommand(const Options &options) {
  using namespace verification;
  bool isCompiled = isArtifact(options.model);
  FailureOr<Graph> graph = isCompiled ? Graph() : Graph::read(options);
  if (failed(graph))
    return failure();
  bool hasSaved = !options.expected.empty() || !options.expectDir.empty();
  if (!hasSaved && !graph->hasReference())
    return refuse(options.model +
                  ": its kernels are chosen already, so there is no -O0 to "
                  "compare with; give --expect or --expect-dir, or the model");
  if (options.nodes && graph->nodes.empty())
    return refuse(options.model + ": --nodes needs a graph, and it has none");

  FailureOr<Runnable> real =
      isCompiled ? Runnable::open(options) : buildRepeatable(options);
  if (failed(real))
    return failure();
  Verifier verifier(options, *graph, *real);
  return hasSaved ? verifier.againstSaved() : verifier.againstReference();
}
