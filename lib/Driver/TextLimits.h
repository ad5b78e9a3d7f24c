#ifndef INGOT_LIB_DRIVER_TEXTLIMITS_H
#define INGOT_LIB_DRIVER_TEXTLIMITS_H

#include "mlir/IR/BuiltinOps.h"

namespace ingot {

/// Holds a module that was parsed to the limits that the importer applies to
/// the ones it makes.
mlir::LogicalResult checkLimits(mlir::ModuleOp module);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_TEXTLIMITS_H
