// What the passes of this folder share.

#ifndef INGOT_LIB_MEMORY_BUFFERS_H
#define INGOT_LIB_MEMORY_BUFFERS_H

#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Memory/MemoryPlan.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot {

/// On the module: the fields of its `MemoryPlan`.
inline constexpr llvm::StringLiteral kArenaBytesAttr = "ingot.arena_bytes";
inline constexpr llvm::StringLiteral kPeakLiveBytesAttr =
    "ingot.peak_live_bytes";
/// The four fields of each `ArenaBuffer`, one buffer after another.
inline constexpr llvm::StringLiteral kArenaBuffersAttr = "ingot.arena_buffers";
inline constexpr llvm::StringLiteral kScratchBytesAttr = "ingot.scratch_bytes";
inline constexpr llvm::StringLiteral kWeightOffsetsAttr =
    "ingot.weight_offsets";
inline constexpr llvm::StringLiteral kWeightValuesAttr = "ingot.weight_values";

/// Returns the entry, or emits an error and returns null.
mlir::func::FuncOp findEntry(mlir::ModuleOp module);

/// The shape of the buffer that `op` makes. Emits an error unless that is
/// contiguous, and each operand of `op` is an `ingot.dim` or a constant.
mlir::FailureOr<Shape> allocatedShape(mlir::Operation *op);

/// The room that that buffer takes, rounded up to the alignment.
mlir::FailureOr<Dim> alignedBytes(mlir::Operation *op);

mlir::Value createAlloc(mlir::OpBuilder &builder, mlir::Location loc,
                        mlir::MemRefType type, llvm::ArrayRef<Dim> shape);

/// Erases `op`, whose `allocatedShape` is known, and the extents only it used.
void eraseAlloc(mlir::Operation *op);

/// Tells `function` what the type of its argument leaves open.
void describeArgument(mlir::func::FuncOp function, unsigned position,
                      const BufferShape &layout);

/// `memref<count x i8>`
mlir::MemRefType bytesType(mlir::MLIRContext *context, int64_t count);

/// Gives `entry` a last argument of `bytes` bytes, marked with `role`.
mlir::Value appendMemory(mlir::func::FuncOp entry, llvm::StringRef role,
                         int64_t bytes);

mlir::Value createView(mlir::OpBuilder &builder, mlir::Location loc,
                       mlir::Type type, mlir::Value source, Dim offset);

/// Replaces the buffer that `op` makes with one `offset` bytes into `memory`.
void replaceWithView(mlir::Operation *op, mlir::Value memory, Dim offset);
void replaceWithView(mlir::Operation *op, mlir::Value memory,
                     mlir::Value offset);

} // namespace ingot

#endif // INGOT_LIB_MEMORY_BUFFERS_H
