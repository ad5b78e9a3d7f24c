// A manifest has one form: JSON in the report, and the same tree as builtin
// attributes on the module.

#include "Manifest.h"

#include "Report/Json.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
namespace json = llvm::json;

namespace ingot {

/// A dynamic extent is its name.
static json::Value toJSON(const TensorSpec &tensor) {
  json::Array shape;
  for (auto [axis, extent] : llvm::enumerate(tensor.shape))
    shape.push_back(tensor.isDynamic(axis) ? text(tensor.extentNames[axis])
                                           : json::Value(extent));
  json::Object fields{{"name", text(tensor.name)},
                      {"type", text(tensor.elementType)},
                      {"shape", std::move(shape)}};
  if (!tensor.typicalShape.empty())
    fields["typical_shape"] = tensor.typicalShape;
  if (tensor.isDataDependent)
    fields["data_dependent"] = true;
  return fields;
}

namespace {

struct Extent {
  int64_t value = INGOT_DYNAMIC;
  std::string name;
};

bool fromJSON(const json::Value &value, Extent &extent, json::Path path) {
  if (value.getAsString())
    return json::fromJSON(value, extent.name, path);
  if (value.getAsInteger().value_or(0) >= 0)
    return json::fromJSON(value, extent.value, path);
  path.report("expected an extent");
  return false;
}

} // namespace

static bool fromJSON(const json::Value &value, TensorSpec &tensor,
                     json::Path path) {
  json::ObjectMapper fields(value, path);
  std::vector<Extent> shape;
  if (!fields || !fields.map("name", tensor.name) ||
      !fields.map("type", tensor.elementType) || !fields.map("shape", shape) ||
      !fields.mapOptional("data_dependent", tensor.isDataDependent))
    return false;
  for (const Extent &extent : shape)
    tensor.shape.push_back(extent.value);
  if (!llvm::is_contained(tensor.shape, INGOT_DYNAMIC))
    return true;
  for (const Extent &extent : shape)
    tensor.extentNames.push_back(extent.name);
  if (!fields.map("typical_shape", tensor.typicalShape))
    return false;
  if (tensor.typicalShape.size() == shape.size())
    return true;
  path.report("expected a typical extent for each axis");
  return false;
}

static json::Value toJSON(const SymbolSpec &symbol) {
  return json::Object{{"name", text(symbol.name)}, {"typical", symbol.typical}};
}

static bool fromJSON(const json::Value &value, SymbolSpec &symbol,
                     json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.map("name", symbol.name) &&
         fields.map("typical", symbol.typical);
}

static json::Value toJSON(const ConstraintSpec &constraint) {
  return json::Object{{"message", text(constraint.message)},
                      {"symbols", texts(constraint.symbols)}};
}

static bool fromJSON(const json::Value &value, ConstraintSpec &constraint,
                     json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.map("message", constraint.message) &&
         fields.map("symbols", constraint.symbols);
}

static json::Value toJSON(const KernelCall &call) {
  return json::Object{{"name", text(call.name)},
                      {"kind", text(call.kind)},
                      {"algorithm", text(call.algorithm)},
                      {"problem", text(call.problem)},
                      {"nodes", texts(call.nodes)},
                      {"entry", text(call.entry)},
                      {"keys", texts(call.keys)},
                      {"reason", text(call.reason)},
                      {"schedule", texts(call.schedule)},
                      {"fallback", call.fallback},
                      {"flops", call.flops},
                      {"bytes", call.bytes},
                      {"symbols", texts(call.symbols)},
                      {"arithmetic", text(call.arithmetic)},
                      {"tensor_core_flops", call.tensorCoreFlops},
                      {"launches", call.launches},
                      {"work", text(call.work)}};
}

static bool fromJSON(const json::Value &value, KernelCall &call,
                     json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.map("name", call.name) &&
         fields.map("kind", call.kind) &&
         fields.map("algorithm", call.algorithm) &&
         fields.map("problem", call.problem) &&
         fields.map("nodes", call.nodes) && fields.map("entry", call.entry) &&
         fields.map("keys", call.keys) && fields.map("reason", call.reason) &&
         fields.map("schedule", call.schedule) &&
         fields.map("fallback", call.fallback) &&
         fields.map("flops", call.flops) &&
         fields.mapOptional("bytes", call.bytes) &&
         fields.mapOptional("symbols", call.symbols) &&
         fields.mapOptional("arithmetic", call.arithmetic) &&
         fields.mapOptional("tensor_core_flops", call.tensorCoreFlops) &&
         fields.mapOptional("launches", call.launches) &&
         fields.map("work", call.work);
}

std::string HostStep::describe() const {
  std::string line = kind;
  if (!symbols.empty())
    line += " " + llvm::join(symbols, ", ");
  if (!nodes.empty())
    line += " for node '" + llvm::join(nodes, "', '") + "'";
  return line;
}

static json::Value toJSON(const HostStep &step) {
  return json::Object{{"kind", text(step.kind)},
                      {"nodes", texts(step.nodes)},
                      {"symbols", texts(step.symbols)}};
}

static bool fromJSON(const json::Value &value, HostStep &step,
                     json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.map("kind", step.kind) &&
         fields.map("nodes", step.nodes) && fields.map("symbols", step.symbols);
}

json::Value toJSON(const Manifest &manifest) {
  return json::Object{{"inputs", manifest.inputs},
                      {"outputs", manifest.outputs},
                      {"kernels", manifest.kernels},
                      {"symbols", manifest.symbols},
                      {"constraints", manifest.constraints},
                      {"late_symbols", manifest.lateSymbols},
                      {"late_constraints", manifest.lateConstraints},
                      {"host_steps", manifest.hostSteps}};
}

static bool fromJSON(const json::Value &value, Manifest &manifest,
                     json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.map("inputs", manifest.inputs) &&
         fields.map("outputs", manifest.outputs) &&
         fields.map("kernels", manifest.kernels) &&
         fields.mapOptional("symbols", manifest.symbols) &&
         fields.mapOptional("constraints", manifest.constraints) &&
         fields.mapOptional("late_symbols", manifest.lateSymbols) &&
         fields.mapOptional("late_constraints", manifest.lateConstraints) &&
         fields.mapOptional("host_steps", manifest.hostSteps);
}

FailureOr<Manifest> Manifest::of(ModuleOp module) {
  Attribute kept = module->getAttr(kManifestAttr);
  if (!kept)
    return describeEntry(module);
  Manifest manifest;
  json::Path::Root root(kManifestAttr);
  if (!fromJSON(fromAttribute(kept), manifest, root))
    return emitError(module.getLoc(), toString(root.getError()));
  return manifest;
}

void Manifest::attachTo(ModuleOp module) const {
  Builder builder(module.getContext());
  module->setAttr(kManifestAttr, toAttribute(toJSON(*this), builder));
}

} // namespace ingot
