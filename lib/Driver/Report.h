#ifndef INGOT_LIB_DRIVER_REPORT_H
#define INGOT_LIB_DRIVER_REPORT_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/JSON.h"

namespace ingot {

/// The JSON of `--report`, for a module that has been through `memory`.
mlir::FailureOr<llvm::json::Value> makeReport(mlir::ModuleOp module);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_REPORT_H
