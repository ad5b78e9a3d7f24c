#ifndef INGOT_LIB_MEMORY_KERNELSIGNATURE_H
#define INGOT_LIB_MEMORY_KERNELSIGNATURE_H

#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot {

/// Makes a kernel on tensors take `buffers`, which are its inputs and then its
/// outputs, and have those `layouts`. Its stages stay on tensors, whose types
/// lose their `#ingot.dims`.
void bufferizeSignature(mlir::func::FuncOp kernel, mlir::ValueRange buffers,
                        llvm::ArrayRef<BufferShape> layouts);

/// A kernel on tensors that returns its argument. It is in no module yet.
mlir::func::FuncOp createCopyKernel(mlir::Location loc, llvm::StringRef name,
                                    mlir::RankedTensorType type);

} // namespace ingot

#endif // INGOT_LIB_MEMORY_KERNELSIGNATURE_H
