// Describes a model to the runtime, as constants of the types that
// ingot/Runtime/Interface.h, and Shapes.h and Cuda/Code.h in lib/Runtime,
// declare.

#include "../Runtime/Cuda/Code.h"
#include "../Runtime/Shapes.h"
#include "../Runtime/Tensor.h"
#include "Note.h"
#include "Parts.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

using namespace llvm;

namespace ingot {

/// The features that a CPU must have to run code for `target`.
static std::vector<std::string> neededFeatures(const llvm::Target &backend,
                                               const Target &target) {
  static constexpr StringLiteral kX86[] = {
#define X86_FEATURE(name, word, bit, state) name,
#include "../Runtime/CpuFeatures.def"
  };
  static constexpr StringLiteral kAArch64[] = {
#define AARCH64_FEATURE(name, word, bit) name,
#include "../Runtime/CpuFeatures.def"
  };
  Triple triple(target.triple);
  // The subtarget also knows what the CPU's name implies.
  std::unique_ptr<MCSubtargetInfo> subtarget(backend.createMCSubtargetInfo(
      triple, target.cpu, join(target.features, ",")));
  std::vector<std::string> needed;
  for (StringRef name : triple.isX86() ? ArrayRef(kX86) : ArrayRef(kAArch64))
    if (subtarget->checkFeatures(("+" + name).str()))
      needed.push_back(name.str());
  return needed;
}

/// The oldest driver that reads `ptx`, numbered as by cuDriverGetVersion. PTX
/// 7.0 came with CUDA 11.0, and no later version came ahead of that count.
static int64_t neededDriver(StringRef ptx) {
  // The first with all the functions that the runtime calls.
  constexpr int64_t kOldest = 11040;
  StringRef version = ptx.split(".version").second.ltrim();
  int64_t major = 0, minor = 0;
  if (version.consumeInteger(10, major) || !version.consume_front(".") ||
      version.consumeInteger(10, minor))
    return kOldest;
  return std::max(kOldest, 1000 * (major + 4) + 10 * minor);
}

namespace {

class DescriptorBuilder {
public:
  DescriptorBuilder(Module &module, const llvm::Target &backend)
      : module(module), context(module.getContext()), backend(backend) {}

  void build(const ArtifactSpec &spec, ArtifactKind kind, StringRef header) {
    auto tensor = [&](const TensorSpec &one) { return describe(one); };
    auto kernel = [&](const KernelSpec &one) { return describe(one); };
    auto target = [&](const CodeVariant &one) { return describe(one); };
    share("ingot_rt_model",
          record<IngotModelInfo>(
              {i64(INGOT_ABI_VERSION), text(spec.name), text(INGOT_VERSION),
               text(header), count(spec.inputs), list(spec.inputs, tensor),
               count(spec.outputs), list(spec.outputs, tensor),
               count(spec.kernels), list(spec.kernels, kernel),
               count(spec.variants), list(spec.variants, target),
               i64(weightBytes(spec))}));

    share("ingot_rt_entries", list(spec.variants, [&](const CodeVariant &one) {
            return function(one.entrySymbol);
          }));
    share("ingot_rt_shapes", describeShapes(spec));
    const CodeVariant &first = spec.variants.front();
    if (first.device && first.target->gpu)
      share("ingot_rt_code", describe(*first.device, *first.target->gpu));

    GlobalVariable *weights = global(i64(0));
    weights->setName("ingot.weights");
    weights->setLinkage(GlobalValue::InternalLinkage);
    weights->setSection(isRelocatable(kind) ? kLargeWeightsSection
                                            : kWeightsSection);
    weights->setAlignment(Align(weightAlignment(spec, kind)));
    // Through a pointer, they may lie at any distance from the code.
    share("ingot_rt_weights", global(weights));

    // What a user links from an object is not an artifact.
    if (isRelocatable(kind))
      return;
    ArtifactNote note;
    GlobalVariable *marker = global(ConstantDataArray::getString(
        context, {reinterpret_cast<const char *>(&note), sizeof note},
        /*AddNull=*/false));
    marker->setSection(".note.ingot");
    marker->setAlignment(Align(4));
  }

private:
  GlobalVariable *describe(const TensorSpec &tensor) {
    IngotType type = ingot_rt_type_named(tensor.elementType.c_str())->type;
    // See ingot_rt_typical_shape.
    std::vector<int64_t> extents = tensor.shape;
    append_range(extents, tensor.typicalShape);
    std::vector<std::string> names = tensor.extentNames;
    names.resize(tensor.shape.size());
    return record<IngotTensorInfo>(
        {text(tensor.name), i32(type), i32(tensor.shape.size()),
         numbers(extents), texts(names),
         i64(tensor.isDataDependent ? INGOT_DATA_DEPENDENT : 0)});
  }

  GlobalVariable *describeShapes(const ArtifactSpec &spec) {
    StringMap<int64_t> positions;
    for (auto [position, symbol] : enumerate(spec.symbols))
      positions[symbol.name] = static_cast<int64_t>(position);

    std::vector<IngotSymbolUse> uses(spec.symbols.size(), {.symbol = -1});
    for (auto [input, tensor] : enumerate(spec.inputs))
      for (auto [axis, name] : enumerate(tensor.extentNames)) {
        if (!tensor.isDynamic(axis))
          continue;
        int64_t symbol = positions.at(name);
        (uses[symbol].symbol < 0 ? uses[symbol] : uses.emplace_back()) = {
            symbol, static_cast<int64_t>(input), static_cast<int64_t>(axis)};
      }
    std::vector<int64_t> fields;
    for (const IngotSymbolUse &use : uses)
      fields.insert(fields.end(), {use.symbol, use.input, use.axis});

    auto constraint = [&](const ConstraintSpec &one) {
      SmallVector<int64_t> symbols;
      for (const std::string &name : one.symbols)
        if (positions.contains(name))
          symbols.push_back(positions.at(name));
      return record<IngotConstraint>(
          {text(one.message), count(symbols), numbers(symbols)});
    };
    ArrayRef<CodeVariant> planned;
    if (!spec.symbols.empty())
      planned = spec.variants;
    return record<IngotShapeTable>(
        {count(spec.symbols), count(uses), numbers(fields),
         list(spec.constraints, constraint),
         list(planned,
              [&](const CodeVariant &one) { return function(one.planSymbol); }),
         count(spec.lateSymbols), textsAndNull(spec.hostSteps)});
  }

  GlobalVariable *describe(const KernelSpec &kernel) {
    return record<IngotKernelInfo>(
        {text(kernel.name), text(kernel.algorithm), count(kernel.nodes),
         texts(kernel.nodes), ConstantFP::get(context, APFloat(kernel.flops)),
         text(kernel.kind), text(kernel.problem), text(kernel.arithmetic),
         ConstantFP::get(context, APFloat(kernel.bytes)), count(kernel.symbols),
         texts(kernel.symbols)});
  }

  GlobalVariable *describe(const CodeVariant &variant) {
    std::vector<std::string> features =
        neededFeatures(backend, *variant.target);
    return record<IngotTargetInfo>({text(variant.target->name), count(features),
                                    texts(features), i64(variant.arenaBytes),
                                    i64(variant.scratchBytes)});
  }

  GlobalVariable *describe(const DeviceCode &code, const Gpu &gpu) {
    auto entry = [&](const DeviceFunction &one) {
      return record<IngotDeviceFunction>(
          {text(one.name), i64(one.threads), i64(one.sharedBytes)});
    };
    return record<IngotDeviceCode>(
        {text(code.ptx), i64(gpu.computeCapability),
         i64(neededDriver(code.ptx)), count(code.functions),
         list(code.functions, entry), count(code.failures),
         texts(code.failures)});
  }

  Constant *i32(uint64_t value) {
    return ConstantInt::get(Type::getInt32Ty(context), value);
  }
  Constant *i64(uint64_t value) {
    return ConstantInt::get(Type::getInt64Ty(context), value);
  }
  Constant *count(const auto &items) { return i64(items.size()); }

  GlobalVariable *global(Constant *value) {
    return new GlobalVariable(module, value->getType(), /*isConstant=*/true,
                              GlobalValue::PrivateLinkage, value);
  }

  GlobalVariable *numbers(ArrayRef<int64_t> values) {
    return global(ConstantDataArray::get(context, values));
  }

  Constant *function(StringRef name) {
    return cast<Constant>(
        module.getOrInsertFunction(name, Type::getVoidTy(context)).getCallee());
  }

  GlobalVariable *text(StringRef value) {
    GlobalVariable *&known = strings[value];
    if (!known)
      known = global(ConstantDataArray::getString(context, value));
    return known;
  }

  /// An array with a pointer for each item.
  GlobalVariable *list(const auto &items, auto pointerFor) {
    SmallVector<Constant *> pointers;
    for (const auto &item : items)
      pointers.push_back(pointerFor(item));
    return global(ConstantArray::get(
        ArrayType::get(PointerType::getUnqual(context), pointers.size()),
        pointers));
  }

  GlobalVariable *texts(ArrayRef<std::string> values) {
    return list(values, [&](StringRef value) { return text(value); });
  }

  GlobalVariable *textsAndNull(ArrayRef<std::string> values) {
    return list(seq(values.size() + 1), [&](size_t i) -> Constant * {
      if (i < values.size())
        return text(values[i]);
      return ConstantPointerNull::get(PointerType::getUnqual(context));
    });
  }

  template <typename Struct>
  GlobalVariable *record(ArrayRef<Constant *> fields) {
    Constant *value = ConstantStruct::getAnon(fields);
    assert(module.getDataLayout().getTypeAllocSize(value->getType()) ==
               sizeof(Struct) &&
           "the fields must follow the runtime's struct");
    return global(value);
  }

  /// Lets the runtime's object refer to `variable`.
  static void share(StringRef name, GlobalVariable *variable) {
    variable->setName(name);
    variable->setLinkage(GlobalValue::ExternalLinkage);
    variable->setVisibility(GlobalValue::HiddenVisibility);
  }

  Module &module;
  LLVMContext &context;
  const llvm::Target &backend;
  StringMap<GlobalVariable *> strings;
};

} // namespace

Expected<std::string> generateDescriptor(const ArtifactSpec &spec,
                                         ArtifactKind kind, StringRef header) {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    InitializeAllTargetInfos();
    InitializeAllTargets();
    InitializeAllTargetMCs();
    InitializeAllAsmPrinters();
  });
  Triple triple(spec.variants.front().target->triple);
  std::string problem;
  const llvm::Target *backend = TargetRegistry::lookupTarget(triple, problem);
  if (!backend)
    return createStringError(problem);
  std::unique_ptr<TargetMachine> machine(
      backend->createTargetMachine(triple, "", "", TargetOptions(), Reloc::PIC_,
                                   std::nullopt, CodeGenOptLevel::None));

  LLVMContext context;
  Module module("descriptor", context);
  module.setTargetTriple(triple);
  module.setDataLayout(machine->createDataLayout());
  DescriptorBuilder(module, *backend).build(spec, kind, header);

  SmallString<0> object;
  raw_svector_ostream out(object);
  legacy::PassManager passes;
  if (machine->addPassesToEmitFile(passes, out, nullptr,
                                   CodeGenFileType::ObjectFile))
    return createStringError("LLVM cannot write objects for " + triple.str());
  passes.run(module);
  return object.str().str();
}

} // namespace ingot
