// The stages that follow the import, in order.

#ifndef INGOT_DRIVER_STAGES_H
#define INGOT_DRIVER_STAGES_H

#include "ingot/Support/StageOptions.h"
#include "mlir/Pass/PassManager.h"

namespace ingot {

struct Stage {
  llvm::StringLiteral name;
  llvm::StringLiteral summary;
  void (*build)(mlir::OpPassManager &, const StageOptions &);
};

llvm::ArrayRef<Stage> stages();

} // namespace ingot

#endif // INGOT_DRIVER_STAGES_H
