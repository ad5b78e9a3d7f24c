#ifndef INGOT_LIB_DRIVER_KERNELCOUNTER_H
#define INGOT_LIB_DRIVER_KERNELCOUNTER_H

#include "StatusLine.h"
#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassInstrumentation.h"

namespace ingot {

/// Tells a status line how many kernels the current pass has been through. The
/// pass manager makes one call at a time.
class KernelCounter : public mlir::PassInstrumentation {
public:
  explicit KernelCounter(StatusLine &status) : status(status) {}

  void runBeforePass(mlir::Pass *, mlir::Operation *op) override {
    auto module = llvm::dyn_cast<mlir::ModuleOp>(op);
    if (!module)
      return;
    waiting.clear();
    for (mlir::Operation &function : module.getOps())
      if (function.hasAttr(kKindAttr))
        waiting.insert(&function);
    total = waiting.size();
    status.setCount(0, total, "kernels");
  }

  void runAfterPass(mlir::Pass *, mlir::Operation *op) override {
    if (waiting.erase(op))
      status.setCount(total - waiting.size(), total, "kernels");
  }

private:
  StatusLine &status;
  llvm::DenseSet<mlir::Operation *> waiting;
  size_t total = 0;
};

} // namespace ingot

#endif // INGOT_LIB_DRIVER_KERNELCOUNTER_H
