#ifndef INGOT_LIB_DRIVER_JIT_H
#define INGOT_LIB_DRIVER_JIT_H

#include "mlir/IR/BuiltinOps.h"

namespace ingot {

/// Runs, once and in this process, a module that has been through every stage
/// for the host. `buffers` holds the inputs and then the outputs.
mlir::LogicalResult runInProcess(mlir::ModuleOp module,
                                 llvm::ArrayRef<void *> buffers);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_JIT_H
