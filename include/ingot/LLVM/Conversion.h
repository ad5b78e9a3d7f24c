// The part of the conversion to the LLVM dialect that CPUs and GPUs share.

#ifndef INGOT_LLVM_CONVERSION_H
#define INGOT_LLVM_CONVERSION_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace ingot {

/// For `ingot.view`, and the arith, cf, memref and vector dialects.
void populateKernelPatterns(const mlir::LLVMTypeConverter &converter,
                            mlir::RewritePatternSet &patterns);

/// Refuses what upstream would lower to `malloc` or to `memrefCopy`.
mlir::LogicalResult checkNothingAllocates(mlir::Operation *root);

/// Removes the casts that a conversion leaves between types.
void reconcileCasts(mlir::Operation *root);

/// Tells LLVM that no access leaves its buffer, and whether the function is a
/// kernel that fell back.
void markKernel(mlir::LLVM::LLVMFuncOp function);

} // namespace ingot

#endif // INGOT_LLVM_CONVERSION_H
