// Stands in for an artifact while constants are folded: ORC loads the same
// objects that would be linked, and this file plays the runtime's part. The C
// library and the runtime's Builtins.c are found in this process.

#include "Jit.h"

#include "CodeGen.h"
#include "ingot/LLVM/Passes.h"
#include "ingot/Memory/MemoryPlan.h"
#include "ingot/Support/Blame.h"
#include "ingot/Support/Constant.h"
#include "mlir/IR/Threading.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"

#include <atomic>
#include <mutex>

using namespace mlir;
namespace orc = llvm::orc;

namespace ingot {
namespace {

/// What generated code knows as its IngotContext.
struct Run {
  MLIRContext *context;
  int64_t scratchBytes;
  std::once_flag failed;
  std::optional<std::string> failure;
};

using Entry = void(Run *, void *const *buffers, char *arena,
                   const char *weights);
using Task = void(void *arguments, int64_t index, char *scratch);

} // namespace

static AsmResourceBlob allocate(int64_t bytes) {
  return HeapAsmResourceBlob::allocate(bytes, kBufferAlignment);
}

static void runTasks(Run *run, Task *task, void *arguments, int64_t count) {
  std::atomic<int64_t> next = 0;
  int64_t workers = std::min<int64_t>(count, run->context->getNumThreads());
  parallelFor(run->context, 0, workers, [&](size_t) {
    AsmResourceBlob scratch = allocate(run->scratchBytes);
    for (int64_t index = next++; index < count; index = next++)
      task(arguments, index, scratch.getMutableData().data());
  });
}

static void fail(Run *run, const char *message) {
  std::call_once(run->failed, [&] { run->failure = message; });
}

static llvm::Expected<Entry *> load(orc::LLJIT &jit,
                                    ArrayRef<std::string> objects) {
  orc::SymbolMap runtime;
  auto provide = [&](StringRef name, auto *function) {
    runtime[jit.mangleAndIntern(name)] = orc::ExecutorSymbolDef::fromPtr(
        function, llvm::JITSymbolFlags::Exported);
  };
  provide("ingot_rt_parallel_for", runTasks);
  provide("ingot_rt_fail", fail);
  if (llvm::Error error =
          jit.getMainJITDylib().define(orc::absoluteSymbols(runtime)))
    return error;
  for (const std::string &object : objects)
    if (llvm::Error error =
            jit.addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(object)))
      return error;
  llvm::Expected<orc::ExecutorAddr> entry = jit.lookup(kEntrySymbol);
  if (!entry)
    return entry.takeError();
  return entry->toPtr<Entry>();
}

static AsmResourceBlob gatherWeights(const MemoryPlan &plan) {
  AsmResourceBlob weights = allocate(plan.weightBytes);
  for (const PlacedWeight &weight : plan.weights)
    llvm::copy(ConstantData(weight.value).bytes(),
               weights.getMutableData().data() + weight.offset);
  return weights;
}

LogicalResult runInProcess(ModuleOp module, ArrayRef<void *> buffers) {
  FailureOr<MemoryPlan> plan = readMemoryPlan(module);
  if (failed(plan))
    return failure();
  FailureOr<std::vector<std::string>> objects = generateObjects(module);
  if (failed(objects))
    return failure();
  llvm::Expected<std::unique_ptr<orc::LLJIT>> jit =
      orc::LLJITBuilder().setPlatformSetUp(orc::setUpInactivePlatform).create();
  llvm::Expected<Entry *> entry = jit ? load(**jit, *objects) : jit.takeError();
  if (!entry) {
    std::string reason = toString(entry.takeError());
    // A sandbox may forbid memory that is executable.
    bool isOurs = !tellsOfShortage(reason) &&
                  !StringRef(reason).contains(strerror(EACCES)) &&
                  !StringRef(reason).contains(strerror(EPERM));
    return (isOurs ? emitError(module.getLoc()) : emitRefusal(module.getLoc()))
           << "cannot run code to fold constants: " << reason;
  }

  Run run{.context = module.getContext(), .scratchBytes = plan->scratchBytes};
  AsmResourceBlob arena = allocate(plan->arenaBytes);
  AsmResourceBlob weights = gatherWeights(*plan);
  (*entry)(&run, buffers.data(), arena.getMutableData().data(),
           weights.getData().data());
  if (run.failure)
    return emitRefusal(module.getLoc(), *run.failure);
  return success();
}

} // namespace ingot
