// A plugin that breaks the compiler in the way that $BROKEN names, for the
// tests of internal errors. It does so while a kernel is scheduled, unless
// $BROKEN_IN says "load" or "import". With "worker", it spares the main thread.

#include "ingot/Dispatch/KernelRegistry.h"
#include "ingot/Driver/Plugin.h"
#include "ingot/Import/Registry.h"
#include "ingot/Support/PendingFile.h"
#include "mlir/IR/BuiltinOps.h"

#include <csignal>
#include <mutex>
#include <unistd.h>

using namespace mlir;
using namespace ingot;

static StringRef setting(const char *name) {
  const char *value = getenv(name);
  return value ? value : "";
}

static int descend(const volatile char *above) {
  volatile char frame[1024] = {*above};
  return *above == 'x' ? 0 : descend(frame) + frame[1];
}

static void breakProcess() {
  StringRef fault = setting("BROKEN");
  // As if an output were being written.
  static PendingFile output("out.so");
  static std::once_flag once;
  std::call_once(once, [] { llvm::cantFail(output.open()); });

  static char *volatile pointer = nullptr;
  static volatile size_t huge = size_t(1) << 60;
  if (fault == "null")
    *pointer = 0; // NOLINT(clang-analyzer-core.NullDereference)
  if (fault == "overflow")
    descend("");
  assert(fault != "assertion");
  if (fault == "fatal")
    llvm::reportFatalInternalError("cannot select");
  if (fault == "exception")
    throw std::out_of_range("no such element");
  if (fault == "memory")
    pointer = new char[huge];
  if (fault == "killed")
    std::ignore = raise(SIGKILL);
  if (fault == "wait") {
    llvm::outs() << "waiting\n";
    llvm::outs().flush();
    while (true)
      pause();
  }
}

static FailureOr<std::vector<std::string>> breakKernel(func::FuncOp kernel,
                                                       const Target &) {
  StringRef fault = setting("BROKEN");
  if (fault == "schedule")
    return std::vector<std::string>{"nothing: unroll(d0)"};
  if (fault == "invalid") {
    kernel->setAttr("ingot.version", UnitAttr::get(kernel.getContext()));
  } else if (fault == "undefined") {
    kernel->getParentOp()->setAttr(
        "llvm.module_asm",
        Builder(kernel).getStrArrayAttr(
            {".section .init_array,\"aw\"", ".quad nowhere", ".text"}));
  } else if (setting("BROKEN_IN") != "worker" || gettid() != getpid()) {
    breakProcess();
  }
  return failure();
}

const Plugin ingot_plugin = {
    .initialize =
        [] {
          if (setting("BROKEN_IN") == "load")
            breakProcess();
          for (StringRef kind : {"matmul", "elementwise"})
            KernelRegistry::global().registerExact(kind, {"cpu", "f32"},
                                                   {"broken", breakKernel});
          if (setting("BROKEN_IN") == "import")
            importer::OpRegistry::global().add(
                "Neg", [](const importer::Node &, importer::TensorBuilder &) {
                  breakProcess();
                  return importer::Outputs();
                });
        },
};
