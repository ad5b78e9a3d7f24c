#include "Machine.h"

#include "Optimize.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"

#include <mutex>

using namespace mlir;

namespace ingot {

std::unique_ptr<llvm::TargetMachine>
makeMachine(StringRef tripleName, StringRef cpu, StringRef features) {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::InitializeAllTargetInfos();
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmPrinters();
    llvm::InitializeAllAsmParsers();
  });
  llvm::Triple triple(tripleName);
  std::string problem;
  const llvm::Target *backend =
      llvm::TargetRegistry::lookupTarget(triple, problem);
  if (!backend)
    llvm::reportFatalUsageError(Twine(problem));
  llvm::TargetOptions options;
  // PTX ships as text.
  options.MCOptions.AsmVerbose = !triple.isNVPTX();
  return std::unique_ptr<llvm::TargetMachine>(backend->createTargetMachine(
      triple, cpu, features, options, llvm::Reloc::PIC_, std::nullopt,
      kCodeGenLevel));
}

std::unique_ptr<llvm::Module> translateFor(const llvm::TargetMachine &machine,
                                           Operation *module,
                                           llvm::LLVMContext &context) {
  // Translation takes alignments from the data layout.
  module->setAttr(
      LLVM::LLVMDialect::getDataLayoutAttrName(),
      StringAttr::get(module->getContext(),
                      machine.createDataLayout().getStringRepresentation()));
  std::unique_ptr<llvm::Module> code =
      translateModuleToLLVMIR(module, context, "ingot");
  if (code)
    code->setTargetTriple(machine.getTargetTriple());
  return code;
}

std::string emitCode(llvm::Module &code, llvm::TargetMachine &machine,
                     llvm::CodeGenFileType type) {
  optimize(code, machine);
  SmallString<0> bytes;
  llvm::raw_svector_ostream os(bytes);
  {
    // Its printer holds text back until it is destroyed.
    llvm::legacy::PassManager passes;
    if (machine.addPassesToEmitFile(passes, os, /*DwoOut=*/nullptr, type))
      llvm::reportFatalInternalError("LLVM cannot emit code for " +
                                     Twine(machine.getTargetTriple().str()));
    passes.run(code);
  }
  return std::string(bytes);
}

std::string printOptimized(llvm::Module &code, llvm::TargetMachine &machine) {
  optimize(code, machine);
  std::string text;
  llvm::raw_string_ostream(text) << code;
  return text;
}

} // namespace ingot
