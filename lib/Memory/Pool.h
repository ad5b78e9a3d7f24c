// Places the buffers whose sizes depend on data, which the arena cannot hold.
// Each takes a slot of the runtime's pool, from its allocation to its last use.
//
//   %a = memref.alloc(%n)             %a = ingot.pooled <$n> in 0
//   %b = memref.alloc(%n)             %b = ingot.pooled <$n> in 1
//   call @f(%a, %b)           ->      call @f(%a, %b)
//   %c = memref.alloc(%n)             %c = ingot.pooled <$n> in 0
//   call @f(%b, %c)                   call @f(%b, %c)

#ifndef INGOT_LIB_MEMORY_POOL_H
#define INGOT_LIB_MEMORY_POOL_H

#include "ArenaPlanner.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace ingot {

/// On a `memref.alloc` in a loop: it has a slot of its own, and starts with the
/// bytes that it had in the turn before.
inline constexpr llvm::StringLiteral kKeepsAttr = "ingot.keeps";

/// `allocs` are in the entry's order, and have an `allocatedShape`. The time of
/// their `lifetimes` counts the ops of the entry's block.
void placeInPool(mlir::func::FuncOp entry,
                 llvm::ArrayRef<mlir::memref::AllocOp> allocs,
                 llvm::ArrayRef<Lifetime> lifetimes);

} // namespace ingot

#endif // INGOT_LIB_MEMORY_POOL_H
