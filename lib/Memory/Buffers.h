// What the passes of this folder share.

#ifndef INGOT_LIB_MEMORY_BUFFERS_H
#define INGOT_LIB_MEMORY_BUFFERS_H

#include "ingot/Memory/MemoryPlan.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot {

/// On the module: the fields of its `MemoryPlan`.
inline constexpr llvm::StringLiteral kArenaBytesAttr = "ingot.arena_bytes";
inline constexpr llvm::StringLiteral kPeakLiveBytesAttr =
    "ingot.peak_live_bytes";
inline constexpr llvm::StringLiteral kScratchBytesAttr = "ingot.scratch_bytes";
inline constexpr llvm::StringLiteral kWeightOffsetsAttr =
    "ingot.weight_offsets";
inline constexpr llvm::StringLiteral kWeightValuesAttr = "ingot.weight_values";

/// Returns the entry, or emits an error and returns null.
mlir::func::FuncOp findEntry(mlir::ModuleOp module);

/// The room that the result of `op` takes, rounded up to the alignment. Emits
/// an error unless that buffer is static and contiguous.
mlir::FailureOr<int64_t> alignedBytes(mlir::Operation *op);

/// `memref<count x i8>`
mlir::MemRefType bytesType(mlir::MLIRContext *context, int64_t count);

/// Gives `entry` a last argument of `bytes` bytes, marked with `role`.
mlir::Value appendMemory(mlir::func::FuncOp entry, llvm::StringRef role,
                         int64_t bytes);

mlir::Value createView(mlir::OpBuilder &builder, mlir::Location loc,
                       mlir::Type type, mlir::Value source, int64_t offset);

/// Replaces the buffer that `op` makes with one `offset` bytes into `memory`.
void replaceWithView(mlir::Operation *op, mlir::Value memory, int64_t offset);

} // namespace ingot

#endif // INGOT_LIB_MEMORY_BUFFERS_H
