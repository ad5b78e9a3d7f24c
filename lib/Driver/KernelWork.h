// What sort of work a kernel does, read from its linalg ops.

#ifndef INGOT_LIB_DRIVER_KERNELWORK_H
#define INGOT_LIB_DRIVER_KERNELWORK_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot {

inline constexpr llvm::StringLiteral kComputeWork = "compute";
/// It moves elements, and changes the order of the axes.
inline constexpr llvm::StringLiteral kTransposeWork = "transpose";
/// It copies, pads or packs.
inline constexpr llvm::StringLiteral kCopyWork = "copy";

llvm::StringLiteral classifyWork(mlir::func::FuncOp kernel);

/// Of the stages that `schedule` tensorizes, at the symbols' typical values.
double countTensorCoreFlops(mlir::func::FuncOp kernel,
                            llvm::ArrayRef<std::string> schedule);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_KERNELWORK_H
