// Places the buffers of a parallel loop's body in the scratch of the thread
// that runs it. They stack as blocks nest, so sibling loops share their room.
//
//   scf.parallel {                     scf.parallel {
//                                        %s = ingot.scratch
//     %a = memref.alloc        ->        %a = ingot.view %s[0]
//     scf.for { %b = alloc }             scf.for { %b = ingot.view %s[64] }
//     scf.for { %c = alloc }             scf.for { %c = ingot.view %s[64] }

#include "Buffers.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Memory/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace ingot {
#define GEN_PASS_DEF_PLACESCRATCHPASS
#include "ingot/Memory/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

using Offsets = SmallVector<std::pair<Operation *, int64_t>>;

/// Stacks the buffers of `block` on `top`, and returns the highest top reached.
static FailureOr<int64_t> stack(Block &block, int64_t top, Offsets &offsets) {
  int64_t highest = top;
  for (Operation &op : block) {
    if (isa<memref::AllocOp>(op)) {
      FailureOr<int64_t> bytes = alignedBytes(&op);
      if (failed(bytes))
        return failure();
      offsets.emplace_back(&op, top);
      top += *bytes;
    }
    for (Region &region : op.getRegions())
      for (Block &nested : region) {
        FailureOr<int64_t> reached = stack(nested, top, offsets);
        if (failed(reached))
          return failure();
        highest = std::max(highest, *reached);
      }
  }
  return std::max(highest, top);
}

static FailureOr<int64_t> placeScratch(scf::ParallelOp loop) {
  Offsets offsets;
  FailureOr<int64_t> bytes = stack(*loop.getBody(), 0, offsets);
  if (failed(bytes) || offsets.empty())
    return bytes;
  auto builder = OpBuilder::atBlockBegin(loop.getBody());
  Value scratch = ScratchOp::create(builder, loop.getLoc(),
                                    bytesType(loop.getContext(), *bytes));
  for (auto [alloc, offset] : offsets)
    replaceWithView(alloc, scratch, offset);
  return bytes;
}

namespace {
struct PlaceScratch : ingot::impl::PlaceScratchPassBase<PlaceScratch> {
  void runOnOperation() override {
    int64_t most = 0;
    getOperation().walk<WalkOrder::PreOrder>([&](scf::ParallelOp loop) {
      FailureOr<int64_t> bytes = placeScratch(loop);
      if (failed(bytes))
        signalPassFailure();
      most = std::max(most, bytes.value_or(0));
      return WalkResult::skip();
    });
    getOperation()->setAttr(kScratchBytesAttr,
                            Builder(&getContext()).getI64IntegerAttr(most));
  }
};
} // namespace
