// Places every buffer in one arena, where it takes room only from its first use
// to its last. A kernel's temporaries become its last arguments.
//
//   %a = memref.alloc                 %a = ingot.view %arena[0]
//   call @f(%x, %a)                   call @f(%x, %a)
//   call @g(%a, %y)           ->      call @g(%a, %y)
//   %b = memref.alloc                 %b = ingot.view %arena[0]
//   call @f(%y, %b)                   call @f(%y, %b)

#include "ArenaPlanner.h"
#include "Buffers.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Memory/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace ingot {
#define GEN_PASS_DEF_PLANARENAPASS
#include "ingot/Memory/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

static SmallVector<memref::AllocOp> allocsIn(func::FuncOp function) {
  function.walk([](memref::DeallocOp dealloc) { dealloc.erase(); });
  SmallVector<memref::AllocOp> allocs;
  function.walk([&](memref::AllocOp alloc) { allocs.push_back(alloc); });
  return allocs;
}

/// Has each call allocate the temporaries of its kernel.
static LogicalResult hoistTemporaries(ModuleOp module, func::FuncOp entry) {
  DenseMap<StringAttr, SmallVector<MemRefType>> temporaries;
  for (auto kernel : module.getOps<func::FuncOp>()) {
    if (kernel == entry)
      continue;
    for (memref::AllocOp alloc : allocsIn(kernel)) {
      if (failed(alignedBytes(alloc)) ||
          failed(kernel.insertArgument(kernel.getNumArguments(),
                                       alloc.getType(), {}, alloc.getLoc())))
        return failure();
      temporaries[kernel.getSymNameAttr()].push_back(alloc.getType());
      alloc.replaceAllUsesWith(kernel.getArguments().back());
      alloc.erase();
    }
  }
  entry.walk([&](func::CallOp call) {
    ImplicitLocOpBuilder b(call.getLoc(), call);
    for (MemRefType type : temporaries.lookup(call.getCalleeAttr().getAttr()))
      call.getOperandsMutable().append(
          memref::AllocOp::create(b, type).getResult());
  });
  return success();
}

/// Time counts the ops of the entry's block, so a buffer that a loop touches
/// lives as long as the loop.
static FailureOr<std::vector<Lifetime>>
findLifetimes(func::FuncOp entry, ArrayRef<memref::AllocOp> allocs) {
  std::vector<Lifetime> lifetimes;
  // For a buffer or a view of it, the position of its lifetime.
  DenseMap<Value, size_t> owners;
  for (memref::AllocOp alloc : allocs) {
    FailureOr<int64_t> bytes = alignedBytes(alloc);
    if (failed(bytes))
      return failure();
    owners[alloc] = lifetimes.size();
    lifetimes.push_back({*bytes, -1, -1});
  }

  for (auto [time, step] : llvm::enumerate(entry.front())) {
    step.walk<WalkOrder::PreOrder>([&](Operation *op) {
      for (Value operand : op->getOperands()) {
        auto found = owners.find(operand);
        if (found == owners.end())
          continue;
        size_t owner = found->second;
        if (isa<ViewOp, ViewLikeOpInterface>(op)) {
          owners[op->getResult(0)] = owner;
          continue;
        }
        Lifetime &lifetime = lifetimes[owner];
        lifetime.last = static_cast<int64_t>(time);
        if (lifetime.first < 0)
          lifetime.first = lifetime.last;
      }
    });
  }
  for (Lifetime &lifetime : lifetimes)
    if (lifetime.first < 0)
      lifetime = {0, 0, 0};
  return lifetimes;
}

namespace {
struct PlanArena : ingot::impl::PlanArenaPassBase<PlanArena> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    func::FuncOp entry = findEntry(module);
    if (!entry || failed(hoistTemporaries(module, entry)))
      return signalPassFailure();
    SmallVector<memref::AllocOp> allocs = allocsIn(entry);
    FailureOr<std::vector<Lifetime>> lifetimes = findLifetimes(entry, allocs);
    if (failed(lifetimes))
      return signalPassFailure();

    ArenaPlan plan = planArena(*lifetimes);
    Value arena = appendMemory(entry, kArenaAttr, plan.bytes);
    for (auto [alloc, offset] : llvm::zip_equal(allocs, plan.offsets))
      replaceWithView(alloc, arena, offset);
    Builder b(&getContext());
    module->setAttr(kArenaBytesAttr, b.getI64IntegerAttr(plan.bytes));
    module->setAttr(kPeakLiveBytesAttr, b.getI64IntegerAttr(plan.peakBytes));
  }
};
} // namespace
