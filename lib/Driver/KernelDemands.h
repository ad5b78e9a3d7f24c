// What a profile needs to know of a kernel beside its flops, read from its
// linalg ops.

#ifndef INGOT_LIB_DRIVER_KERNELDEMANDS_H
#define INGOT_LIB_DRIVER_KERNELDEMANDS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::linalg {
class GenericOp;
} // namespace mlir::linalg

namespace ingot {

/// How often the body of `stage` runs, at the symbols' typical values.
double countIterations(mlir::linalg::GenericOp stage);

/// The operands and results, each once, at the symbols' typical values. Of a
/// table that is only looked up in, what the look-ups can reach.
double countBytes(mlir::func::FuncOp kernel);

/// The type that its longest stage computes, such as "f32" or "i32"; or "".
std::string findArithmetic(mlir::func::FuncOp kernel);

/// The names of the symbols that its sizes depend on.
std::vector<std::string> findSymbols(mlir::func::FuncOp kernel);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_KERNELDEMANDS_H
