#ifndef INGOT_DIALECT_INGOT_IR_OPS_H
#define INGOT_DIALECT_INGOT_IR_OPS_H

#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#define GET_OP_CLASSES
#include "ingot/Dialect/Ingot/IR/Ops.h.inc"

#endif // INGOT_DIALECT_INGOT_IR_OPS_H
