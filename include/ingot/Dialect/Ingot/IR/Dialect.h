#ifndef INGOT_DIALECT_INGOT_IR_DIALECT_H
#define INGOT_DIALECT_INGOT_IR_DIALECT_H

#include "ingot/Support/Dim.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"

#include "ingot/Dialect/Ingot/IR/Dialect.h.inc"
#include "ingot/Dialect/Ingot/IR/Enums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "ingot/Dialect/Ingot/IR/Attrs.h.inc"

namespace ingot {

/// Whether `type` is a static tensor type, or one whose `#ingot.dims` fit it.
bool hasKnownShape(mlir::Type type);

/// Dims in an op's syntax: `[1, 2]` if all are static, or else the attribute.
mlir::ParseResult parseDims(mlir::OpAsmParser &parser, DimsAttr &dims);
void printDims(mlir::OpAsmPrinter &printer, mlir::Operation *op, DimsAttr dims);

/// The function that a run calls.
inline constexpr llvm::StringLiteral kEntryName = "main";

/// On the module: the version of the dialect that it was written in.
inline constexpr llvm::StringLiteral kVersionAttr = "ingot.version";
/// The version that is written. A module that states none is of version 1.
inline constexpr int64_t kDialectVersion = 1;

/// On the entry's arguments and results, the model's name for the tensor. On a
/// kernel's linalg or pad op, the name of the stage.
inline constexpr llvm::StringLiteral kNameAttr = "ingot.name";
/// On the entry's arguments and results whose integers are unsigned.
inline constexpr llvm::StringLiteral kUnsignedAttr = "ingot.unsigned";
/// On the arguments that a function writes, once it is bufferized.
inline constexpr llvm::StringLiteral kOutputAttr = "ingot.output";
/// On a kernel's arguments to which every call passes an `ingot.weight`.
inline constexpr llvm::StringLiteral kConstantAttr = "ingot.constant";

/// On a kernel function: what its `ingot.kernel` said.
inline constexpr llvm::StringLiteral kKindAttr = "ingot.kind";
inline constexpr llvm::StringLiteral kAlgorithmAttr = "ingot.algorithm";
inline constexpr llvm::StringLiteral kProblemAttr = "ingot.problem";
/// On a kernel function that is generated from a schedule.
inline constexpr llvm::StringLiteral kScheduleAttr = "ingot.schedule";
/// On a kernel function that was lowered to plain affine loops.
inline constexpr llvm::StringLiteral kFallbackAttr = "ingot.fallback";

/// On a stage: the names of its loops.
inline constexpr llvm::StringLiteral kLoopsAttr = "ingot.loops";
/// On a stage whose products may round their f32 factors to tf32.
inline constexpr llvm::StringLiteral kTf32Attr = "ingot.tf32";

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_IR_DIALECT_H
