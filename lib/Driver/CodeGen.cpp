#include "CodeGen.h"

#include "Machine.h"
#include "Optimize.h"
#include "Partition.h"
#include "SplitFunction.h"
#include "ingot/LLVM/Passes.h"
#include "mlir/IR/Threading.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"

#include <mutex>

using namespace mlir;

namespace ingot {

static std::unique_ptr<llvm::TargetMachine> makeMachine(const Target &target) {
  return makeMachine(target.triple, target.cpu,
                     llvm::join(target.features, ","));
}

static std::unique_ptr<llvm::Module> translate(ModuleOp module,
                                               llvm::LLVMContext &context) {
  const Target &target = Target::of(module);
  std::unique_ptr<llvm::Module> code =
      translateFor(*makeMachine(target), module, context);
  if (!code)
    return nullptr;
  code->setPICLevel(llvm::PICLevel::BigPIC);
  for (StringRef name : {kEntrySymbol, kPlanSymbol})
    if (llvm::Function *function = code->getFunction(name))
      splitLongBlocks(*function);
  for (llvm::Function &function : *code)
    if (!function.isDeclaration())
      setTargetAttributes(function, target);
  return code;
}

FailureOr<std::vector<std::string>>
generateObjects(ModuleOp module, StringRef suffix,
                function_ref<void(size_t, size_t)> onObject) {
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
  std::mutex counting;
  size_t done = 0;
  parallelFor(module.getContext(), 0, objects.size(), [&](size_t index) {
    llvm::LLVMContext own;
    own.setDiscardValueNames(true);
    objects[index] = emitCode(*partition.load(index, own), *makeMachine(target),
                              llvm::CodeGenFileType::ObjectFile);
    std::scoped_lock lock(counting);
    if (onObject)
      onObject(++done, objects.size());
  });
  return objects;
}

FailureOr<std::string> generateLlvmIr(ModuleOp module) {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> code = translate(module, context);
  if (!code)
    return failure();
  return printOptimized(*code, *makeMachine(Target::of(module)));
}

FailureOr<std::string> generateAssembly(ModuleOp module) {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> code = translate(module, context);
  if (!code)
    return failure();
  return emitCode(*code, *makeMachine(Target::of(module)),
                  llvm::CodeGenFileType::AssemblyFile);
}

} // namespace ingot
