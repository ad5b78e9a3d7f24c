#ifndef INGOT_LIB_DRIVER_REPORT_H
#define INGOT_LIB_DRIVER_REPORT_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/JSON.h"

namespace ingot {

/// The JSON of `--report`, for the modules of an artifact's levels, best first,
/// that have been through `memory`.
mlir::FailureOr<llvm::json::Value>
makeReport(llvm::ArrayRef<mlir::ModuleOp> levels);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_REPORT_H
