#ifndef INGOT_NVVM_PASSES_H
#define INGOT_NVVM_PASSES_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/Pass.h"

namespace ingot {

/// The `gpu.module` that holds all the code of a GPU.
inline constexpr llvm::StringLiteral kDeviceModuleName = "ingot_device";
/// On the module: the messages that the status word numbers from 1.
inline constexpr llvm::StringLiteral kFailuresAttr = "ingot.failures";
/// On a function of the GPU: the shared memory that a block needs, if any.
inline constexpr llvm::StringLiteral kSharedBytesAttr = "ingot.shared_bytes";
/// On a function of the GPU in which 32 bits hold every index.
inline constexpr llvm::StringLiteral kNarrowIndexAttr = "ingot.narrow_index";

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "ingot/NVVM/Passes.h.inc"

} // namespace ingot

#endif // INGOT_NVVM_PASSES_H
