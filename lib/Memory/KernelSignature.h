#ifndef INGOT_LIB_MEMORY_KERNELSIGNATURE_H
#define INGOT_LIB_MEMORY_KERNELSIGNATURE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot {

/// Makes a kernel on tensors take `buffers`, which are its inputs and then its
/// outputs. Its stages stay on tensors.
void bufferizeSignature(mlir::func::FuncOp kernel, mlir::ValueRange buffers);

/// A kernel on tensors that returns its argument. It is in no module yet.
mlir::func::FuncOp createCopyKernel(mlir::Location loc, llvm::StringRef name,
                                    mlir::RankedTensorType type);

} // namespace ingot

#endif // INGOT_LIB_MEMORY_KERNELSIGNATURE_H
