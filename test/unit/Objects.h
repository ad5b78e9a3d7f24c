// Stands in for the compiler in tests of artifacts.

#ifndef INGOT_TEST_UNIT_OBJECTS_H
#define INGOT_TEST_UNIT_OBJECTS_H

#include "ingot/Target/Target.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

namespace ingot::test {

/// The object file for a module of LLVM IR.
inline std::string compileIr(const Target &target, llvm::StringRef text) {
  llvm::InitializeAllTargetInfos();
  llvm::InitializeAllTargets();
  llvm::InitializeAllTargetMCs();
  llvm::InitializeAllAsmPrinters();
  llvm::LLVMContext context;
  llvm::SMDiagnostic diagnostic;
  std::unique_ptr<llvm::Module> module =
      parseAssemblyString(text, diagnostic, context);
  if (!module)
    report_fatal_error(diagnostic.getMessage());
  llvm::Triple triple(target.triple);
  std::string problem;
  std::unique_ptr<llvm::TargetMachine> machine(
      llvm::TargetRegistry::lookupTarget(triple, problem)
          ->createTargetMachine(triple, "", "", llvm::TargetOptions(),
                                llvm::Reloc::PIC_));
  module->setDataLayout(machine->createDataLayout());
  llvm::SmallString<0> object;
  llvm::raw_svector_ostream out(object);
  llvm::legacy::PassManager passes;
  machine->addPassesToEmitFile(passes, out, nullptr,
                               llvm::CodeGenFileType::ObjectFile);
  passes.run(*module);
  return object.str().str();
}

} // namespace ingot::test

#endif // INGOT_TEST_UNIT_OBJECTS_H
