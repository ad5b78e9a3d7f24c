#ifndef INGOT_LIB_DRIVER_STAGECHECK_H
#define INGOT_LIB_DRIVER_STAGECHECK_H

#include "mlir/IR/BuiltinOps.h"

namespace ingot {

/// Refuses a module whose `ingot.stage` is unknown, or does not fit what it
/// holds. The passes trust it, and MLIR may have been edited.
mlir::LogicalResult checkStage(mlir::ModuleOp module);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_STAGECHECK_H
