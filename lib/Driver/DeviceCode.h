// From the `gpu.module` that the `llvm` stage leaves to PTX.

#ifndef INGOT_LIB_DRIVER_DEVICECODE_H
#define INGOT_LIB_DRIVER_DEVICECODE_H

#include "ingot/Link/Artifact.h"
#include "mlir/IR/BuiltinOps.h"

namespace ingot {

/// The target of `module` must be a GPU.
mlir::FailureOr<DeviceCode> generateDeviceCode(mlir::ModuleOp module);

/// The same code as optimised LLVM IR.
mlir::FailureOr<std::string> generateDeviceLlvmIr(mlir::ModuleOp module);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_DEVICECODE_H
