#include "ingot/Import/Import.h"
#include "ingot/Support/Blame.h"

#include "Body.h"
#include "Census.h"
#include "GraphImporter.h"
#include "Inputs.h"
#include "ModelFile.h"
#include "Onnx/Bridge.h"
#include "Ordering.h"
#include "PackedTensors.h"
#include "PackedTypes.h"
#include "Problem.h"
#include "ingot/Support/Constant.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace ingot::importer {

static void report(const Refusal &refusal, MLIRContext &context) {
  constexpr size_t kProblemsShown = 10;
  ArrayRef<Problem> shown =
      ArrayRef(refusal.problems).take_front(kProblemsShown);
  for (const Problem &problem : shown) {
    Location loc = UnknownLoc::get(&context);
    if (!problem.node.empty())
      loc = NameLoc::get(StringAttr::get(&context, problem.node));
    InFlightDiagnostic error = emitRefusal(loc) << problem.message;
    if (!problem.note.empty())
      error.attachNote() << problem.note;
    size_t hidden = refusal.problems.size() - shown.size();
    if (hidden && &problem == &shown.back())
      error.attachNote() << "and " << counted(hidden, "more error");
  }
}

static DictionaryAttr interfaceAttrs(Builder &builder, StringRef name,
                                     ElementType element) {
  NamedAttrList attrs;
  attrs.set(kNameAttr, builder.getStringAttr(name));
  if (element.isUnsigned && !element.isBool())
    attrs.set(kUnsignedAttr, builder.getUnitAttr());
  return attrs.getDictionary(builder.getContext());
}

/// Gives `entry` its arguments, and `scope` the names of all the inputs.
static void defineInputs(ArrayRef<Input> inputs, func::FuncOp entry,
                         const Constraints &constraints, TensorBuilder b,
                         Scope &scope) {
  OpBuilder &builder = b.opBuilder();
  Block &block = entry.front();
  SmallVector<DictionaryAttr> attrs;
  for (const Input &input : inputs) {
    Shape outside, inside;
    for (Dim extent : input.shape) {
      outside.push_back(extent.isStatic() ? extent
                                          : constraints.inInterface(extent));
      inside.push_back(extent.isStatic() ? extent
                                         : constraints.valueOf(extent));
    }
    RankedTensorType type = tensorType(outside, input.element.type);
    Value value;
    if (input.bound) {
      // A copy, since passes free the constants that they are done with.
      auto copy = [&](MutableArrayRef<char> to) {
        llvm::copy(ConstantData(input.bound).bytes(), to.begin());
      };
      value = b.constant(makeConstant(type, copy)).value;
      Budget::of(b).allowWeights(sizeInBytes(type));
    } else {
      value = block.addArgument(type, entry.getLoc());
      attrs.push_back(interfaceAttrs(builder, input.name, input.element));
    }
    scope.values[input.name] =
        b.restate({value, input.element.isUnsigned}, inside);
  }
  entry.setType(builder.getFunctionType(block.getArgumentTypes(), {}));
  entry.setAllArgAttrs(attrs);
}

static void returnOutputs(const Graph &graph, ArrayRef<std::string> exposed,
                          func::FuncOp entry, OpBuilder &builder,
                          const Scope &scope) {
  if (graph.outputs.empty())
    refuse("the graph has no outputs");
  SmallVector<Value> values;
  SmallVector<DictionaryAttr> attrs;
  for (const Declaration &output : graph.outputs) {
    const auto *tensor = std::get_if<Tensor>(&scope.lookup(output.name));
    if (!tensor)
      refuse("output '{0}' is {1}, which is not supported", output.name,
             kindOf(scope.lookup(output.name)));
    if (PackedType::find(output.dataType))
      refuse("output '{0}' has the element type {1}, which is supported only "
             "inside a model",
             output.name, DataType::nameOf(output.dataType));
    values.push_back(tensor->value);
    attrs.push_back(interfaceAttrs(builder, output.name, tensor->element()));
  }
  for (const std::string &name : exposed) {
    auto found = scope.values.find(name);
    if (found == scope.values.end())
      continue;
    const auto *tensor = std::get_if<Tensor>(&found->second);
    if (!tensor || isPacked(*tensor))
      continue;
    values.push_back(tensor->value);
    attrs.push_back(interfaceAttrs(builder, name, tensor->element()));
  }
  auto terminator = func::ReturnOp::create(builder, entry.getLoc(), values);
  entry.setType(builder.getFunctionType(entry.getArgumentTypes(),
                                        terminator.getOperandTypes()));
  entry.setAllResultAttrs(attrs);
}

static bool agrees(const Declaration &declared, Tensor tensor) {
  if (declared.dataType && !PackedType::find(declared.dataType) &&
      DataType::nameOf(declared.dataType) != tensor.element().name())
    return false;
  return !declared.shape || std::ranges::equal(*declared.shape, tensor.shape(),
                                               [](const auto &dim, Dim extent) {
                                                 return dim.extent < 0 ||
                                                        !extent.isStatic() ||
                                                        extent == dim.extent;
                                               });
}

static void warnIfStale(const Graph &graph, const Scope &scope, Location loc) {
  std::string first;
  int64_t count = 0;
  for (const Declaration &declared :
       llvm::concat<const Declaration>(graph.outputs, graph.intermediates)) {
    auto found = scope.values.find(declared.name);
    if (found == scope.values.end())
      continue;
    const auto *tensor = std::get_if<Tensor>(&found->second);
    if (tensor && !agrees(declared, *tensor) && count++ == 0)
      first =
          llvm::formatv("'{0}' is declared as {1} but comes out as {2}",
                        declared.name, declared.typeName(), tensor->typeName());
  }
  if (count)
    emitWarning(loc) << "ignoring " << counted(count, "stale declaration")
                     << ": " << first;
}

/// Fills the empty `module`.
static void buildEntry(ModuleOp module, const Model &model, StringRef path,
                       const ImportOptions &options, ArrayRef<Input> inputs,
                       Constraints &constraints) {
  auto builder = OpBuilder::atBlockEnd(module.getBody());
  Location loc = builder.getUnknownLoc();
  auto entry = func::FuncOp::create(builder, loc, kEntryName,
                                    builder.getFunctionType({}, {}));
  builder.setInsertionPointToEnd(entry.addEntryBlock());

  constraints.beginImport();
  SymbolicValues symbolic(constraints);
  Scope scope{model.opsets};
  defineInputs(inputs, entry, constraints, {builder, loc, symbolic}, scope);
  GraphImporter importer(model, path, builder, symbolic);
  importer.recordIn(options.source);
  importer.importMain(scope);
  if (options.dataFiles)
    *options.dataFiles = importer.tensors().dataFiles();
  returnOutputs(*model.graph, options.exposed, entry, builder, scope);
  constraints.settleTypicalValues(module);
  constraints.writeTo(module);
  symbolic.budget.writeTo(module);
  warnIfStale(*model.graph, scope, loc);
}

static OwningOpRef<ModuleOp> importModel(StringRef path,
                                         const ImportOptions &options,
                                         MLIRContext &context) {
  Model model = readModel(path);
  checkVersions(model);
  checkOperators(model, path);
  orderNodes(*model.graph);
  for (auto &[name, function] : model.functions)
    orderNodes(function.body);
  nameOpenDimensions(*model.graph);
  std::vector<Input> inputs = resolveInputs(*model.graph, options, context);
  Constraints constraints;
  for (const Input &input : inputs)
    for (auto [axis, extent] : llvm::enumerate(input.shape))
      if (!extent.isStatic())
        constraints.declare(extent, input.name, axis);

  OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(&context));
  (*module)->setAttr(kVersionAttr,
                     Builder(&context).getI64IntegerAttr(kDialectVersion));
  while (module->getBody()->empty()) {
    try {
      buildEntry(*module, model, path, options, inputs, constraints);
    } catch (const ImportAgain &) {
      (void)releaseDeadConstants(*module, [&] {
        module->getBody()->clear();
        return success();
      });
    }
  }

  if (failed(releaseDeadConstants(*module, [&] {
        eraseUnused(*module);
        return verify(*module);
      })))
    return nullptr;
  return module;
}

static ModelSummary summarize(StringRef path) {
  llvm::json::Object description;
  Model model = readModel(path, &description);
  nameOpenDimensions(*model.graph);
  auto opset = model.opsets.find("");
  ModelSummary summary{.opset = opset == model.opsets.end() ? 0 : opset->second,
                       .operators = listOperators(model),
                       .description = std::move(description)};
  for (const Declaration *input : fedInputs(*model.graph))
    summary.inputs.push_back({input->name, input->typeName()});
  for (const Declaration &output : model.graph->outputs)
    summary.outputs.push_back({output.name, output.typeName()});
  return summary;
}

static std::vector<GraphNode> listNodes(Model model) {
  orderNodes(*model.graph);
  std::vector<GraphNode> nodes;
  for (const NodeDef &def : model.graph->nodes) {
    nodes.push_back(
        {def.id(), def.label(), def.qualifiedOp(), def.inputs, def.outputs});
    llvm::append_range(nodes.back().inputs, def.captures);
  }
  return nodes;
}

} // namespace ingot::importer

OwningOpRef<ModuleOp> ingot::importOnnx(StringRef path,
                                        const ImportOptions &options,
                                        MLIRContext &context) {
  context.loadDialect<IngotDialect, func::FuncDialect>();
  try {
    return importer::importModel(path, options, context);
  } catch (const importer::Refusal &refusal) {
    importer::report(refusal, context);
  } catch (const std::bad_alloc &) {
    emitRefusal(UnknownLoc::get(&context), "out of memory while importing");
  }
  return nullptr;
}

FailureOr<ingot::ModelSummary> ingot::summarizeOnnx(StringRef path,
                                                    MLIRContext &context) {
  try {
    return importer::summarize(path);
  } catch (const importer::Refusal &refusal) {
    importer::report(refusal, context);
    return failure();
  }
}

FailureOr<std::vector<ingot::GraphNode>>
ingot::listOnnxNodes(StringRef path, MLIRContext &context) {
  try {
    return importer::listNodes(importer::readModel(path));
  } catch (const importer::Refusal &refusal) {
    importer::report(refusal, context);
    return failure();
  }
}

std::optional<ingot::OnnxTensor> ingot::parseOnnxTensor(StringRef message) {
  auto stored = importer::parseBinaryTensor(message);
  if (!stored || !stored->dataType || stored->external)
    return std::nullopt;
  return OnnxTensor{importer::DataType::nameOf(stored->dataType),
                    std::move(stored->shape), std::move(stored->bytes)};
}
