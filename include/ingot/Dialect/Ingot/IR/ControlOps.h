#ifndef INGOT_DIALECT_INGOT_IR_CONTROLOPS_H
#define INGOT_DIALECT_INGOT_IR_CONTROLOPS_H

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "mlir/IR/SymbolTable.h"

#define GET_OP_CLASSES
#include "ingot/Dialect/Ingot/IR/ControlOps.h.inc"

namespace ingot {

/// On the body of a branch or a loop: its constraints, in the form of the
/// module's. A run checks them only when it gets there.
inline constexpr llvm::StringLiteral kChecksAttr = "ingot.checks";

/// The functions that `op` runs, if it is a branch or a loop.
llvm::SmallVector<llvm::StringRef, 2> bodiesOf(mlir::Operation *op);

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_IR_CONTROLOPS_H
