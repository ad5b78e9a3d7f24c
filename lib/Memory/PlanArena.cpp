// Places every buffer in one arena, where it takes room only from its first use
// to its last. A kernel's temporaries become its last arguments.
//
//   %a = memref.alloc                 %a = ingot.view %arena[0]
//   call @f(%x, %a)                   call @f(%x, %a)
//   call @g(%a, %y)           ->      call @g(%a, %y)
//   %b = memref.alloc                 %b = ingot.view %arena[0]
//   call @f(%y, %b)                   call @f(%y, %b)
//
// Dynamic buffers are planned with their typical sizes. They keep that order in
// every run, and the entry works out where that puts them. Those whose sizes
// depend on data go to the pool instead.

#include "ArenaPlanner.h"
#include "Buffers.h"
#include "Pool.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Memory/Passes.h"
#include "ingot/Support/LateSymbols.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <map>

namespace ingot {
#define GEN_PASS_DEF_PLANARENAPASS
#include "ingot/Memory/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

static SmallVector<memref::AllocOp> allocsIn(func::FuncOp function) {
  function.walk([](memref::DeallocOp dealloc) { dealloc.erase(); });
  SmallVector<memref::AllocOp> allocs;
  function.walk([&](memref::AllocOp alloc) {
    // A GPU's threads must not come to share one.
    if (!alloc->getParentOfType<gpu::LaunchOp>())
      allocs.push_back(alloc);
  });
  return allocs;
}

/// Has each call allocate the temporaries of its kernel.
static LogicalResult hoistTemporaries(ModuleOp module, func::FuncOp entry) {
  DenseMap<StringAttr, SmallVector<std::pair<MemRefType, Shape>>> temporaries;
  for (auto kernel : module.getOps<func::FuncOp>()) {
    if (kernel == entry)
      continue;
    for (memref::AllocOp alloc : allocsIn(kernel)) {
      FailureOr<Shape> shape = allocatedShape(alloc);
      unsigned position = kernel.getNumArguments();
      if (failed(shape) || failed(kernel.insertArgument(
                               position, alloc.getType(), {}, alloc.getLoc())))
        return failure();
      describeArgument(kernel, position, {*shape, contiguousStrides(*shape)});
      temporaries[kernel.getSymNameAttr()].emplace_back(alloc.getType(),
                                                        *shape);
      alloc.replaceAllUsesWith(kernel.getArguments().back());
      eraseAlloc(alloc);
    }
  }
  entry.walk([&](func::CallOp call) {
    ImplicitLocOpBuilder b(call.getLoc(), call);
    for (const auto &[type, shape] :
         temporaries.lookup(call.getCalleeAttr().getAttr()))
      call.getOperandsMutable().append(createAlloc(b, b.getLoc(), type, shape));
  });
  return success();
}

/// Of a dynamic buffer, this only decides the order. One that is typically
/// empty needs its place all the same, and the planner's sums must not
/// overflow.
static int64_t plannedBytes(Dim size) {
  if (size.isStatic())
    return size.getStatic();
  return std::clamp(size.typical(), kBufferAlignment, int64_t{1} << 40);
}

/// Time counts the entry's ops at any depth. A buffer that a loop or a branch
/// has from outside lives as long as that does.
static std::vector<Lifetime> findLifetimes(const Timeline &timeline,
                                           ArrayRef<memref::AllocOp> allocs,
                                           ArrayRef<Dim> sizes) {
  std::vector<Lifetime> lifetimes;
  for (auto [alloc, size] : llvm::zip_equal(allocs, sizes)) {
    Lifetime lifetime{plannedBytes(size), INT64_MAX, -1};
    // The buffer, and the views of it.
    for (SmallVector<Operation *> names{alloc}; !names.empty();) {
      for (Operation *user : names.pop_back_val()->getResult(0).getUsers()) {
        if (isa<ViewOp, ViewLikeOpInterface>(user)) {
          names.push_back(user);
          continue;
        }
        auto [first, last] =
            timeline.at(alloc->getBlock()->findAncestorOpInBlock(*user));
        lifetime.first = std::min(lifetime.first, first);
        lifetime.last = std::max(lifetime.last, last);
      }
    }
    lifetimes.push_back(lifetime.last < 0 ? Lifetime{0, 0, 0} : lifetime);
  }
  return lifetimes;
}

static Timeline timelineOf(func::FuncOp entry) {
  Timeline timeline;
  int64_t time = -1;
  entry->walk([&](Operation *op, const WalkStage &stage) {
    if (stage.isBeforeAllRegions())
      timeline[op].first = time++;
    if (stage.isAfterAllRegions())
      timeline[op].second = time - 1;
  });
  return timeline;
}

/// For the report, which counts time in calls.
static SmallVector<int64_t> listBuffers(func::FuncOp entry,
                                        const Timeline &timeline,
                                        ArrayRef<Lifetime> lifetimes,
                                        const ArenaPlan &plan) {
  SmallVector<int64_t> calls, fields;
  entry.walk(
      [&](func::CallOp call) { calls.push_back(timeline.at(call).first); });
  for (auto [lifetime, offset] : llvm::zip_equal(lifetimes, plan.offsets)) {
    int64_t first = llvm::lower_bound(calls, lifetime.first) - calls.begin();
    int64_t end = llvm::upper_bound(calls, lifetime.last) - calls.begin();
    if (lifetime.bytes > 0 && first < end)
      fields.append({offset, lifetime.bytes, first, end - 1});
  }
  return fields;
}

/// Builds the offset of each buffer, and last the size of the arena. These are
/// ops and not Dims, whose nested maxima would share nothing.
static SmallVector<Value> buildOffsets(ImplicitLocOpBuilder &b,
                                       ArrayRef<Dim> sizes,
                                       ArrayRef<Lifetime> lifetimes,
                                       const ArenaPlan &plan) {
  std::map<Dim, Value, Dim::Less> dims;
  auto valueOf = [&](Dim dim) {
    Value &value = dims[dim];
    if (!value)
      value = materializeDim(b, b.getLoc(), dim);
    return value;
  };
  // Layers that are alike come to share their offsets.
  Value zero = valueOf(0);
  DenseMap<std::pair<Value, Value>, Value> sums, maxima;
  auto add = [&](Value offset, Value size) {
    Value &sum = sums[{offset, size}];
    if (!sum)
      sum = offset == zero ? size
                           : arith::AddIOp::create(b, offset, size).getResult();
    return sum;
  };
  auto highest = [&](const SetVector<Value> &values) {
    Value top = values.empty() ? zero : values.front();
    for (Value next : llvm::drop_begin(values, values.empty() ? 0 : 1)) {
      Value &maximum = maxima[{top, next}];
      if (!maximum)
        maximum = arith::MaxSIOp::create(b, top, next);
      top = maximum;
    }
    return top;
  };

  auto order = llvm::to_vector(llvm::seq(sizes.size()));
  llvm::sort(order, [&](size_t x, size_t y) {
    return std::pair(plan.offsets[x], x) < std::pair(plan.offsets[y], y);
  });
  std::vector<std::vector<uint32_t>> supports = findSupports(lifetimes, plan);
  SmallVector<Value> offsets(sizes.size(), zero), ends(sizes.size());
  SetVector<Value> allEnds;
  for (size_t buffer : order) {
    if (lifetimes[buffer].bytes == 0)
      continue;
    SetVector<Value> below;
    for (uint32_t support : supports[buffer])
      below.insert(ends[support]);
    offsets[buffer] = highest(below);
    ends[buffer] = add(offsets[buffer], valueOf(sizes[buffer]));
    allEnds.insert(ends[buffer]);
  }
  offsets.push_back(highest(allEnds));
  return offsets;
}

static void placeDynamically(
    func::FuncOp entry, ArrayRef<memref::AllocOp> allocs, Value arena,
    function_ref<SmallVector<Value>(ImplicitLocOpBuilder &)> layOut) {
  auto b = ImplicitLocOpBuilder::atBlockBegin(entry.getLoc(), &entry.front());
  SmallVector<Value> offsets = layOut(b);
  for (auto [alloc, offset] : llvm::zip(allocs, offsets))
    replaceWithView(alloc, arena, offset);

  b.setInsertionPointAfter(entry);
  auto size = func::FuncOp::create(b, kArenaSizeFunction,
                                   b.getFunctionType({}, b.getIndexType()));
  b.setInsertionPointToStart(size.addEntryBlock());
  func::ReturnOp::create(b, layOut(b).back());
}

static LogicalResult placeLateBuffers(func::FuncOp entry) {
  SmallVector<memref::AllocOp> allocs;
  SmallVector<Dim> sizes;
  for (memref::AllocOp alloc : allocsIn(entry)) {
    FailureOr<Dim> bytes = alignedBytes(alloc);
    if (failed(bytes))
      return failure();
    if (isLate(*bytes)) {
      allocs.push_back(alloc);
      sizes.push_back(*bytes);
    }
  }
  if (allocs.empty())
    return success();
  Timeline timeline = timelineOf(entry);
  placeInPool(timeline, allocs, findLifetimes(timeline, allocs, sizes));
  return success();
}

namespace {
struct PlanArena : ingot::impl::PlanArenaPassBase<PlanArena> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    func::FuncOp entry = findEntry(module);
    if (!entry || failed(hoistTemporaries(module, entry)) ||
        failed(placeLateBuffers(entry)))
      return signalPassFailure();
    SmallVector<memref::AllocOp> allocs = allocsIn(entry);
    SmallVector<Dim> sizes;
    for (memref::AllocOp alloc : allocs) {
      FailureOr<Dim> bytes = alignedBytes(alloc);
      if (failed(bytes))
        return signalPassFailure();
      // A branch's constraints need not hold in a run that does not take it.
      sizes.push_back(alloc->getParentOp() == entry ? *bytes
                                                    : Dim::max(*bytes, 0));
    }

    Timeline timeline = timelineOf(entry);
    std::vector<Lifetime> lifetimes = findLifetimes(timeline, allocs, sizes);
    ArenaPlan plan = planArena(lifetimes);
    Builder b(&getContext());
    module->setAttr(kArenaBuffersAttr, b.getDenseI64ArrayAttr(listBuffers(
                                           entry, timeline, lifetimes, plan)));
    Value arena = appendMemory(entry, kArenaAttr, plan.bytes);
    if (isStatic(sizes))
      for (auto [alloc, offset] : llvm::zip_equal(allocs, plan.offsets))
        replaceWithView(alloc, arena, offset);
    else
      placeDynamically(entry, allocs, arena, [&](ImplicitLocOpBuilder &at) {
        return buildOffsets(at, sizes, lifetimes, plan);
      });
    module->setAttr(kArenaBytesAttr, b.getI64IntegerAttr(plan.bytes));
    module->setAttr(kPeakLiveBytesAttr, b.getI64IntegerAttr(plan.peakBytes));
  }
};
} // namespace
