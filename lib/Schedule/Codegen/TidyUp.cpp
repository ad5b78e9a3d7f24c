#include "TidyUp.h"

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;

namespace ingot {

/// Erases buffers whose readers all took their elements from registers, and
/// values that nothing uses.
static void eraseDeadCode(Block &body) {
  SmallVector<memref::AllocaOp> tiles;
  body.walk([&](memref::AllocaOp tile) { tiles.push_back(tile); });
  for (memref::AllocaOp tile : tiles)
    if (llvm::all_of(tile->getUsers(),
                     llvm::IsaPred<memref::StoreOp, vector::StoreOp>))
      for (Operation *store : llvm::make_early_inc_range(tile->getUsers()))
        store->erase();
  body.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->getNumRegions() == 0 && isOpTriviallyDead(op))
      op->erase();
  });
}

/// Orders a tile's scattered stores to an output by lane. A tile that is
/// written transposed then finishes one cache line before it starts the next;
/// lines a power of two apart would otherwise evict each other at every store.
/// Nothing reads an output, and each element is written once, so any order is
/// right.
static void groupScatteredStores(Block *block) {
  std::map<int64_t, SmallVector<std::pair<Operation *, Operation *>>> byLane;
  for (auto store : block->getOps<memref::StoreOp>()) {
    auto lane = store.getValue().getDefiningOp<vector::ExtractOp>();
    if (lane && lane->hasOneUse() && lane->getBlock() == block &&
        store.getMemref().getDefiningOp<ViewOp>())
      byLane[lane.getStaticPosition()[0]].emplace_back(lane, store);
  }
  for (const auto &[position, stores] : byLane)
    for (auto [lane, store] : stores) {
      store->moveBefore(block->getTerminator());
      lane->moveBefore(store);
    }
}

void tidyUp(Block &body) {
  eraseDeadCode(body);
  body.walk(groupScatteredStores);
}

} // namespace ingot
