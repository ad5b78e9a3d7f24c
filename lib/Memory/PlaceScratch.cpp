// Places the buffers of a parallel loop's body in the scratch of the thread
// that runs it. They stack as blocks nest, so sibling loops share their room.
//
//   scf.parallel {                     scf.parallel {
//                                        %s = ingot.scratch
//     %a = memref.alloc        ->        %a = ingot.view %s[0]
//     scf.for { %b = alloc }             scf.for { %b = ingot.view %s[64] }
//     scf.for { %c = alloc }             scf.for { %c = ingot.view %s[64] }
//
// Where the room depends on data, each call of the kernel first asks for it.

#include "Buffers.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Memory/Passes.h"
#include "ingot/Support/LateSymbols.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace ingot {
#define GEN_PASS_DEF_PLACESCRATCHPASS
#include "ingot/Memory/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

namespace {
struct Stack {
  SmallVector<std::pair<Operation *, Dim>> offsets;
  /// The highest of these is the room that it needs.
  Shape tops;
};
} // namespace

/// Keeps only those that may be the highest in some run.
static void addTop(Shape &tops, Dim top) {
  if (llvm::any_of(tops, [&](Dim old) { return (old - top).isNonNegative(); }))
    return;
  llvm::erase_if(tops, [&](Dim old) { return (top - old).isNonNegative(); });
  tops.push_back(top);
}

/// Dynamic ones are negative where the typical values break a constraint.
static int64_t typicalBytes(ArrayRef<Dim> tops) {
  int64_t most = 0;
  for (Dim top : tops)
    most = std::max(most, top.typical());
  return most;
}

/// Stacks the buffers of `block` on `top`.
static LogicalResult push(Block &block, Dim top, Stack &stack) {
  for (Operation &op : block) {
    if (isa<memref::AllocOp>(op)) {
      FailureOr<Dim> bytes = alignedBytes(&op);
      if (failed(bytes))
        return failure();
      stack.offsets.emplace_back(&op, top);
      top = top + *bytes;
      addTop(stack.tops, top);
    }
    for (Region &region : op.getRegions())
      for (Block &nested : region)
        if (failed(push(nested, top, stack)))
          return failure();
  }
  return success();
}

static LogicalResult placeScratch(scf::ParallelOp loop, Shape &tops,
                                  Shape &lateTops) {
  Stack stack;
  if (failed(push(*loop.getBody(), 0, stack)))
    return failure();
  if (stack.offsets.empty())
    return success();
  auto builder = OpBuilder::atBlockBegin(loop.getBody());
  Value scratch =
      ScratchOp::create(builder, loop.getLoc(),
                        bytesType(loop.getContext(), typicalBytes(stack.tops)));
  for (auto [alloc, offset] : stack.offsets)
    replaceWithView(alloc, scratch, offset);
  for (Dim top : stack.tops)
    addTop(isLate(top) ? lateTops : tops, top);
  return success();
}

namespace {
struct PlaceScratch : ingot::impl::PlaceScratchPassBase<PlaceScratch> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    Shape tops;
    llvm::StringMap<Shape> lateTops;
    module.walk<WalkOrder::PreOrder>([&](scf::ParallelOp loop) {
      if (!loop->getParentOfType<gpu::LaunchOp>() &&
          failed(placeScratch(
              loop, tops,
              lateTops[loop->getParentOfType<func::FuncOp>().getName()])))
        signalPassFailure();
      return WalkResult::skip();
    });
    OpBuilder b(&getContext());
    module.walk([&](func::CallOp call) {
      b.setInsertionPoint(call);
      if (Shape sizes = lateTops.lookup(call.getCallee()); !sizes.empty())
        GrowScratchOp::create(b, call.getLoc(), sizes);
    });
    module->setAttr(kScratchBytesAttr, b.getI64IntegerAttr(typicalBytes(tops)));
    if (!isStatic(tops))
      module->setAttr(kScratchTopsAttr, b.getAttr<DimsAttr>(tops));
  }
};
} // namespace
