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

/// When each op of the entry starts and ends.
using Timeline = llvm::DenseMap<mlir::Operation *, std::pair<int64_t, int64_t>>;

/// `allocs` are in the entry's order, and have an `allocatedShape`. They stay
/// out of the slots that the entry has already.
void placeInPool(const Timeline &timeline,
                 llvm::ArrayRef<mlir::memref::AllocOp> allocs,
                 llvm::ArrayRef<Lifetime> lifetimes);

} // namespace ingot

#endif // INGOT_LIB_MEMORY_POOL_H
