#include "Pool.h"

#include "Buffers.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"

using namespace mlir;
using namespace ingot;

namespace {
struct Slot {
  /// When its buffer is last used.
  int64_t busyUntil;
  /// The largest of its buffers, at their typical sizes.
  int64_t bytes;
};
} // namespace

/// The free slot that is nearest in size, or else a new one.
static size_t chooseSlot(ArrayRef<Slot> slots, int64_t time, int64_t bytes) {
  size_t best = slots.size();
  for (auto [number, slot] : llvm::enumerate(slots))
    if (slot.busyUntil < time &&
        (best == slots.size() ||
         std::abs(slot.bytes - bytes) < std::abs(slots[best].bytes - bytes)))
      best = number;
  return best;
}

void ingot::placeInPool(func::FuncOp entry, ArrayRef<memref::AllocOp> allocs,
                        ArrayRef<Lifetime> lifetimes) {
  DenseMap<Operation *, int64_t> times;
  for (auto [time, op] : llvm::enumerate(entry.front()))
    times[&op] = static_cast<int64_t>(time);

  SmallVector<Slot> slots;
  for (auto [op, lifetime] : llvm::zip_equal(allocs, lifetimes)) {
    memref::AllocOp alloc = op;
    bool keeps = alloc->hasAttr(kKeepsAttr);
    int64_t time = times.at(entry.front().findAncestorOpInBlock(*alloc));
    size_t number =
        keeps ? slots.size() : chooseSlot(slots, time, lifetime.bytes);
    Slot &slot = number == slots.size() ? slots.emplace_back() : slots[number];
    slot = {keeps ? INT64_MAX : std::max(time, lifetime.last),
            std::max(slot.bytes, lifetime.bytes)};

    OpBuilder b(alloc);
    alloc.replaceAllUsesWith(
        PooledOp::create(b, alloc.getLoc(), alloc.getType(),
                         *allocatedShape(alloc), number, keeps)
            .getResult());
    eraseAlloc(alloc);
  }
}
