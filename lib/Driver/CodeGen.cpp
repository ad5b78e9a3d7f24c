#include "CodeGen.h"

#include "Optimize.h"
#include "Partition.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Threading.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

using namespace mlir;

namespace ingot {

static std::unique_ptr<llvm::TargetMachine> makeMachine(const Target &target) {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::InitializeAllTargetInfos();
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmPrinters();
    llvm::InitializeAllAsmParsers();
  });
  llvm::Triple triple(target.triple);
  std::string problem;
  const llvm::Target *backend =
      llvm::TargetRegistry::lookupTarget(triple, problem);
  if (!backend)
    llvm::reportFatalUsageError(Twine(problem));
  llvm::TargetOptions options;
  options.MCOptions.AsmVerbose = true;
  return std::unique_ptr<llvm::TargetMachine>(backend->createTargetMachine(
      triple, target.cpu, llvm::join(target.features, ","), options,
      llvm::Reloc::PIC_, std::nullopt, kCodeGenLevel));
}

static std::unique_ptr<llvm::Module> translate(ModuleOp module,
                                               llvm::LLVMContext &context) {
  const Target &target = Target::of(module);
  // Translation takes alignments from the data layout.
  module->setAttr(
      LLVM::LLVMDialect::getDataLayoutAttrName(),
      StringAttr::get(
          module.getContext(),
          makeMachine(target)->createDataLayout().getStringRepresentation()));
  std::unique_ptr<llvm::Module> code =
      translateModuleToLLVMIR(module, context, "ingot");
  if (!code)
    return nullptr;
  code->setTargetTriple(llvm::Triple(target.triple));
  code->setPICLevel(llvm::PICLevel::BigPIC);
  for (llvm::Function &function : *code)
    if (!function.isDeclaration())
      setTargetAttributes(function, target);
  return code;
}

static std::string emit(llvm::Module &code, const Target &target,
                        llvm::CodeGenFileType type) {
  std::unique_ptr<llvm::TargetMachine> machine = makeMachine(target);
  optimize(code, *machine);
  SmallString<0> bytes;
  llvm::raw_svector_ostream os(bytes);
  llvm::legacy::PassManager passes;
  if (machine->addPassesToEmitFile(passes, os, /*DwoOut=*/nullptr, type))
    llvm::reportFatalInternalError("LLVM cannot emit code for " +
                                   Twine(target.triple));
  passes.run(code);
  return std::string(bytes);
}

FailureOr<std::vector<std::string>> generateObjects(ModuleOp module,
                                                    StringRef suffix) {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> code = translate(module, context);
  if (!code)
    return failure();
  for (llvm::GlobalObject &object : code->global_objects())
    if (!object.isDeclaration())
      object.setName((object.getName() + suffix).str());
  const Target &target = Target::of(module);
  Partition partition(std::move(code));
  std::vector<std::string> objects(partition.size());
  parallelFor(module.getContext(), 0, objects.size(), [&](size_t index) {
    llvm::LLVMContext own;
    own.setDiscardValueNames(true);
    objects[index] = emit(*partition.load(index, own), target,
                          llvm::CodeGenFileType::ObjectFile);
  });
  return objects;
}

FailureOr<std::string> generateLlvmIr(ModuleOp module) {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> code = translate(module, context);
  if (!code)
    return failure();
  optimize(*code, *makeMachine(Target::of(module)));
  std::string text;
  llvm::raw_string_ostream(text) << *code;
  return text;
}

FailureOr<std::string> generateAssembly(ModuleOp module) {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> code = translate(module, context);
  if (!code)
    return failure();
  return emit(*code, Target::of(module), llvm::CodeGenFileType::AssemblyFile);
}

} // namespace ingot
