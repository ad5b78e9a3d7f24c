// Notes the entry's tensors and kernels on the module, while they can still be
// read from its types and from linalg ops. Run again once the kernels are
// loops, it adds their launches.
//
//   module { func @main(...) }
//     ->   module attributes {ingot.manifest = {inputs, outputs, kernels}} ...

#include "ElementTypes.h"
#include "KernelDemands.h"
#include "KernelWork.h"
#include "Manifest.h"
#include "ingot/Conversion/Passes.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Routine.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dispatch/Decision.h"
#include "ingot/Driver/Passes.h"
#include "ingot/Support/LateSymbols.h"
#include "ingot/Support/Location.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <cmath>

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_RECORDMANIFESTPASS
#include "ingot/Driver/Passes.h.inc"

static std::string nameOf(Dim extent) {
  if (std::optional<StringRef> symbol = extent.symbolName())
    return symbol->str();
  return extent.isStatic() ? "" : extent.str();
}

static std::optional<Shape> findShape(ShapedType type, Attribute stated) {
  if (auto dims = dyn_cast_if_present<DimsAttr>(stated))
    return Shape(dims.getDims());
  if (type.hasStaticShape() || hasKnownShape(type))
    return shapeOf(type);
  return std::nullopt;
}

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
  std::optional<Shape> shape = findShape(shaped, attrs.get(kShapeAttr));
  if (!shape)
    return emitError(loc) << role << " '" << name << "' has the type " << type
                          << ", but no #ingot.dims says what its extents are";
  TensorSpec tensor{std::move(name),
                    elementTypeName(shaped.getElementType(),
                                    attrs.get(kUnsignedAttr) != nullptr)};
  for (Dim extent : *shape)
    tensor.shape.push_back(extent.isStatic() ? extent.getStatic()
                                             : INGOT_DYNAMIC);
  if (!isStatic(*shape)) {
    llvm::append_range(tensor.extentNames, llvm::map_range(*shape, nameOf));
    llvm::append_range(tensor.typicalShape, typical(*shape));
  }
  tensor.isDataDependent = isLate(*shape);
  list.push_back(std::move(tensor));
  return success();
}

static LogicalResult addSymbols(Manifest &manifest, ModuleOp module) {
  if (auto symbols = module->getAttrOfType<DimsAttr>(kSymbolsAttr))
    for (Dim symbol : symbols.getDims())
      (isLate(symbol) ? manifest.lateSymbols : manifest.symbols)
          .push_back({nameOf(symbol), symbol.typical()});
  auto constraints = module->getAttrOfType<ArrayAttr>(kConstraintsAttr);
  if (!constraints)
    return success();
  for (Attribute constraint : constraints) {
    NamedAttrList fields(dyn_cast<DictionaryAttr>(constraint));
    auto margin = dyn_cast_if_present<DimsAttr>(fields.get("nonnegative"));
    auto message = dyn_cast_if_present<StringAttr>(fields.get("message"));
    if (!margin || margin.getDims().size() != 1 || !message)
      return emitError(module.getLoc())
             << "expected {nonnegative = #ingot.dims<D>, message = \"...\"} in "
             << kConstraintsAttr << ", but got " << constraint;
    ConstraintSpec spec{message.str()};
    for (Dim symbol : margin.getDims().front().symbols())
      spec.symbols.push_back(nameOf(symbol));
    (isLate(margin.getDims()) ? manifest.lateConstraints : manifest.constraints)
        .push_back(std::move(spec));
  }
  return success();
}

static int64_t roundCount(double count) {
  return std::llround(std::clamp(count, 0.0, 0x1p62));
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
  call.fallback = !schedule && call.kind != kRoutineKind;
  if (schedule)
    for (StringAttr line : schedule.getLines())
      call.schedule.push_back(line.str());
  call.tensorCoreFlops =
      roundCount(countTensorCoreFlops(kernel, call.schedule));
  call.bytes = roundCount(countBytes(kernel));
  call.symbols = findSymbols(kernel);
  call.arithmetic = findArithmetic(kernel);
  call.work = classifyWork(kernel);
  return call;
}

static void addHostSteps(Manifest &manifest, ModuleOp module) {
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<scf::IfOp, scf::WhileOp>(op) &&
        op->getParentOfType<func::FuncOp>().getName() == kEntryName)
      manifest.hostSteps.push_back(
          {isa<scf::IfOp>(op) ? "branch" : "loop", nodeNames(op->getLoc())});
    if (auto bind = dyn_cast<BindOp>(op); bind && bind.getValues()) {
      HostStep step{"bind", nodeNames(op->getLoc())};
      llvm::append_range(step.symbols,
                         llvm::map_range(bind.getSymbols(), nameOf));
      manifest.hostSteps.push_back(std::move(step));
    }
  });
}

FailureOr<Manifest> describeEntry(ModuleOp module) {
  SymbolTable symbols(module);
  auto entry = symbols.lookup<func::FuncOp>(kEntryName);
  if (!entry)
    return emitError(module.getLoc())
           << "no function is called @" << kEntryName;

  Manifest manifest;
  if (failed(addSymbols(manifest, module)))
    return failure();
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

  llvm::StringMap<KernelCall> kernels;
  entry.walk([&](func::CallOp call) {
    auto [kernel, isNew] = kernels.try_emplace(call.getCallee());
    if (isNew)
      kernel->second =
          describeKernel(symbols.lookup<func::FuncOp>(call.getCallee()));
    KernelCall &described = manifest.kernels.emplace_back(kernel->second);
    described.nodes = nodeNames(call.getLoc());
    if (auto flops = call->getAttrOfType<FloatAttr>(kFlopsAttr))
      described.flops = roundCount(flops.getValueAsDouble());
  });
  addHostSteps(manifest, module);
  return manifest;
}

static void countLaunches(Manifest &manifest, ModuleOp module) {
  llvm::StringMap<int64_t> counts;
  for (auto kernel : module.getOps<func::FuncOp>())
    kernel.walk([&](gpu::LaunchOp) { ++counts[kernel.getName()]; });
  for (KernelCall &call : manifest.kernels)
    call.launches = counts.lookup(call.name);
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
    countLaunches(*manifest, module);
    manifest->attachTo(module);
  }
};

} // namespace
} // namespace ingot
