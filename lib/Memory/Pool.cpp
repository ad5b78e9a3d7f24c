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

void ingot::placeInPool(const Timeline &timeline,
                        ArrayRef<memref::AllocOp> allocs,
                        ArrayRef<Lifetime> lifetimes) {
  SmallVector<Slot> slots;
  for (Operation *op : llvm::make_first_range(timeline))
    if (auto taken = dyn_cast<PooledOp>(op))
      slots.resize(std::max<size_t>(slots.size(), taken.getSlot() + 1),
                   {INT64_MAX, 0});

  for (auto [op, lifetime] : llvm::zip_equal(allocs, lifetimes)) {
    memref::AllocOp alloc = op;
    int64_t time = timeline.at(alloc).first;
    size_t number = chooseSlot(slots, time, lifetime.bytes);
    Slot &slot = number == slots.size() ? slots.emplace_back() : slots[number];
    slot = {std::max(time, lifetime.last),
            std::max(slot.bytes, lifetime.bytes)};

    OpBuilder b(alloc);
    alloc.replaceAllUsesWith(PooledOp::create(b, alloc.getLoc(),
                                              alloc.getType(),
                                              *allocatedShape(alloc), number)
                                 .getResult());
    eraseAlloc(alloc);
  }
}
