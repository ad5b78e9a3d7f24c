// Notes the entry's tensors and kernels on the module, while they can still be
// read from its types and from linalg ops.
//
//   module { func @main(...) }
//     ->   module attributes {ingot.manifest = {inputs, outputs, kernels}} ...

#include "ElementTypes.h"
#include "KernelWork.h"
#include "Manifest.h"
#include "ingot/Conversion/Passes.h"
#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "ingot/Dispatch/Decision.h"
#include "ingot/Driver/Passes.h"
#include "ingot/Support/Location.h"

#include <cmath>

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_RECORDMANIFESTPASS
#include "ingot/Driver/Passes.h.inc"

/// Adds an argument or a result to `list`. One without a name gets a number.
static LogicalResult addTensor(std::vector<TensorSpec> &list, StringRef role,
                               Type type, DictionaryAttr attributes,
                               Location loc) {
  NamedAttrList attrs(attributes);
  auto given = dyn_cast_if_present<StringAttr>(attrs.get(kNameAttr));
  std::string name = given ? given.str() : (role + Twine(list.size())).str();
  if (!isa<RankedTensorType, MemRefType>(type))
    return emitError(loc) << role << " '" << name << "' has the type " << type
                          << ", but must be a ranked tensor";
  auto shaped = cast<ShapedType>(type);
  list.push_back({std::move(name),
                  elementTypeName(shaped.getElementType(),
                                  attrs.get(kUnsignedAttr) != nullptr),
                  shaped.getShape().vec()});
  return success();
}

static KernelCall describeKernel(func::FuncOp kernel) {
  auto string = [&](StringRef name) {
    auto attr = kernel->getAttrOfType<StringAttr>(name);
    return attr ? attr.str() : "";
  };
  KernelCall call{.name = kernel.getName().str(),
                  .kind = string(kKindAttr),
                  .algorithm = string(kAlgorithmAttr),
                  .problem = string(kProblemAttr)};
  if (std::optional<DispatchDecision> decision = DispatchDecision::of(kernel)) {
    call.entry = decision->entry;
    call.keys = decision->keys;
    call.reason = decision->reason;
  }
  auto schedule = kernel->getAttrOfType<ScheduleAttr>(kScheduleAttr);
  call.fallback = !schedule;
  if (schedule)
    for (StringAttr line : schedule.getLines())
      call.schedule.push_back(line.str());
  call.work = classifyWork(kernel);
  return call;
}

FailureOr<Manifest> describeEntry(ModuleOp module) {
  SymbolTable symbols(module);
  auto entry = symbols.lookup<func::FuncOp>(kEntryName);
  if (!entry)
    return emitError(module.getLoc())
           << "no function is called @" << kEntryName;

  Manifest manifest;
  for (auto [index, type] : llvm::enumerate(entry.getArgumentTypes())) {
    bool isOutput = entry.getArgAttr(index, kOutputAttr) != nullptr;
    if (failed(addTensor(isOutput ? manifest.outputs : manifest.inputs,
                         isOutput ? "output" : "input", type,
                         entry.getArgAttrDict(index), entry.getLoc())))
      return failure();
  }
  for (auto [index, type] : llvm::enumerate(entry.getResultTypes()))
    if (failed(addTensor(manifest.outputs, "output", type,
                         entry.getResultAttrDict(index), entry.getLoc())))
      return failure();

  entry.walk([&](func::CallOp call) {
    auto kernel = symbols.lookup<func::FuncOp>(call.getCallee());
    KernelCall &described =
        manifest.kernels.emplace_back(describeKernel(kernel));
    described.nodes = nodeNames(call.getLoc());
    if (auto flops = call->getAttrOfType<FloatAttr>(kFlopsAttr))
      described.flops = std::llround(flops.getValueAsDouble());
  });
  return manifest;
}

namespace {

struct RecordManifest : impl::RecordManifestPassBase<RecordManifest> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    // Kernels can go through the stages without an entry.
    if (!module.lookupSymbol(kEntryName))
      return;
    FailureOr<Manifest> manifest = Manifest::of(module);
    if (failed(manifest))
      return signalPassFailure();
    manifest->attachTo(module);
  }
};

} // namespace
} // namespace ingot
