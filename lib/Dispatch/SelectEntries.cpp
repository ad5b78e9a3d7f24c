// Finds each kernel's entry in the registry, and writes down why.
//
//   func @k(...) {ingot.kind = "matmul"}   ->   func @k(...) {ingot.dispatch =
//                                                 {entry, keys, reason}, ...}
//   call @k(...)                           ->   call @k(...) {ingot.wrappers}

#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "ingot/Dialect/Ingot/IR/Routine.h"
#include "ingot/Dispatch/Decision.h"
#include "ingot/Dispatch/KernelRegistry.h"
#include "ingot/Dispatch/Passes.h"
#include "ingot/Support/Blame.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_SELECTENTRIESPASS
#include "ingot/Dispatch/Passes.h.inc"

namespace {

struct SelectEntries : impl::SelectEntriesPassBase<SelectEntries> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (llvm::Error error = registry().keys().check(includeKeys, excludeKeys)) {
      emitRefusal(module.getLoc(), toString(std::move(error)));
      return signalPassFailure();
    }

    const Target &target = Target::of(module);
    for (const std::string &key : includeKeys)
      if (registry().keys().kindOf(key) == KeyKind::Backend &&
          key != target.backend) {
        emitRefusal(module.getLoc())
            << "dispatch key '" << key << "' cannot be included: the target '"
            << target.name << "' runs only the schedules of '" << target.backend
            << "'";
        return signalPassFailure();
      }

    DenseMap<StringAttr, ArrayAttr> wrappersByKernel;
    for (auto kernel : module.getOps<func::FuncOp>())
      if (auto kind = kernel->getAttrOfType<StringAttr>(kKindAttr))
        wrappersByKernel[kernel.getNameAttr()] = select(kernel, kind, target);

    module.walk([&](func::CallOp call) {
      ArrayAttr wrappers =
          wrappersByKernel.lookup(call.getCalleeAttr().getAttr());
      if (wrappers && !wrappers.empty())
        call->setAttr(kWrappersAttr, wrappers);
    });
  }

private:
  static const KernelRegistry &registry() { return KernelRegistry::global(); }

  /// Returns the wrappers that the kernel's calls need.
  ArrayAttr select(func::FuncOp kernel, StringRef kind, const Target &target) {
    KeySet keys = registry().keys().keysOf(kernel, target);
    keys.insert(includeKeys.begin(), includeKeys.end());
    for (const std::string &key : excludeKeys)
      keys.erase(key);

    Resolution resolution = referenceOnly && kind != kRoutineKind
                                ? registry().resolveToReference(keys)
                                : registry().resolve(kind, keys);
    const Candidate &best = resolution.candidates.front();
    DispatchDecision{best.entry->name, registry().keys().ordered(keys),
                     best.reason}
        .attachTo(kernel);
    return Builder(&getContext())
        .getStrArrayAttr(llvm::to_vector_of<StringRef>(resolution.wrappers));
  }
};

} // namespace

void buildDispatchStage(OpPassManager &pm, const StageOptions &options) {
  pm.addPass(createSelectEntriesPass(
      {.referenceOnly = options.optLevel == 0,
       .includeKeys = llvm::to_vector_of<std::string>(options.includeKeys),
       .excludeKeys = llvm::to_vector_of<std::string>(options.excludeKeys)}));
}

} // namespace ingot
