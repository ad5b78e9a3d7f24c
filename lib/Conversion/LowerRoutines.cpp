// Shares the parallel loops of each routine out. On a GPU an iteration becomes
// a thread. On a CPU a task costs more to start, so it takes a tile of them.
//
//   scf.parallel (%i) to 100000       scf.parallel (%t) to 13
//     %y[%i] = %x[%i]           ->      scf.for %i = %t * 8192 to min(...)
//                                         %y[%i] = %x[%i]

#include "Launches.h"
#include "ingot/Conversion/Passes.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Routine.h"
#include "ingot/Target/Target.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <cmath>

namespace ingot {
#define GEN_PASS_DEF_LOWERROUTINESPASS
#include "ingot/Conversion/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

/// About how many loads and stores make a task worth starting.
static constexpr double kTaskAccesses = 16384;
/// What is assumed of a loop whose bounds are computed.
static constexpr double kUnknownTrips = 16;

static std::optional<int64_t> typicalValue(Value bound) {
  if (auto cast = bound.getDefiningOp<arith::IndexCastOp>())
    bound = cast.getIn();
  if (auto dim = bound.getDefiningOp<DimOp>())
    return dim.getValue().typical();
  return getConstantIntValue(bound);
}

static double typicalTrips(Value begin, Value end) {
  std::optional<int64_t> first = typicalValue(begin), limit = typicalValue(end);
  if (!first || !limit)
    return kUnknownTrips;
  return static_cast<double>(std::max<int64_t>(*limit - *first, 1));
}

/// The loads and stores that `op` typically runs.
static double countAccesses(Operation &op) {
  double count = isa<memref::LoadOp, memref::StoreOp>(op);
  for (Region &region : op.getRegions())
    for (Operation &nested : region.getOps())
      count += countAccesses(nested);
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return count * typicalTrips(loop.getLowerBound(), loop.getUpperBound());
  return isa<scf::WhileOp>(op) ? count * kUnknownTrips : count;
}

/// Fills a task from the last dimension, along which memory is contiguous.
static SmallVector<int64_t> chooseTile(scf::ParallelOp loop) {
  double wanted = kTaskAccesses / std::max(countAccesses(*loop), 1.0);
  SmallVector<int64_t> tile(loop.getNumLoops());
  for (size_t axis : llvm::reverse(llvm::seq(tile.size()))) {
    tile[axis] = std::llround(std::max(wanted, 1.0));
    wanted /=
        typicalTrips(loop.getLowerBound()[axis], loop.getUpperBound()[axis]);
  }
  return tile;
}

static void tileIntoTasks(scf::ParallelOp loop) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  SmallVector<Value> sizes, counts;
  for (auto [size, end] : llvm::zip(chooseTile(loop), loop.getUpperBound())) {
    sizes.push_back(arith::ConstantIndexOp::create(b, size));
    counts.push_back(b.createOrFold<arith::CeilDivSIOp>(end, sizes.back()));
  }
  auto tasks =
      scf::ParallelOp::create(b, loop.getLowerBound(), counts, loop.getStep());
  Block *innermost = tasks.getBody();
  for (auto [task, size, end, step, position] :
       llvm::zip_equal(tasks.getInductionVars(), sizes, loop.getUpperBound(),
                       loop.getStep(), loop.getInductionVars())) {
    b.setInsertionPoint(innermost->getTerminator());
    Value first = b.createOrFold<arith::MulIOp>(task, size);
    Value limit =
        arith::MinSIOp::create(b, arith::AddIOp::create(b, first, size), end);
    auto inner = scf::ForOp::create(b, first, limit, step);
    position.replaceAllUsesWith(inner.getInductionVar());
    innermost = inner.getBody();
  }
  Block *body = loop.getBody();
  innermost->getOperations().splice(innermost->begin(), body->getOperations(),
                                    body->begin(), std::prev(body->end()));
  loop.erase();
}

static bool isPlain(scf::ParallelOp loop) {
  return loop.getNumResults() == 0 &&
         llvm::all_of(loop.getLowerBound(), isZeroInteger) &&
         llvm::all_of(loop.getStep(), isOneInteger);
}

namespace {
struct LowerRoutines : ingot::impl::LowerRoutinesPassBase<LowerRoutines> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    auto kind = kernel->getAttrOfType<StringAttr>(kKindAttr);
    if (!kind || kind != kRoutineKind)
      return;
    SmallVector<scf::ParallelOp> loops;
    kernel.walk<WalkOrder::PreOrder>([&](scf::ParallelOp loop) {
      loops.push_back(loop);
      return WalkResult::skip();
    });
    if (!llvm::all_of(loops, isPlain)) {
      emitError(kernel.getLoc(), "expected a routine's parallel loops to have "
                                 "unit steps from 0, and no results");
      return signalPassFailure();
    }
    if (const std::optional<Gpu> &gpu = Target::of(kernel).gpu)
      return moveIntoLaunches(kernel, gpu->warpThreads);
    llvm::for_each(loops, tileIntoTasks);
    kernel->setAttr(kVectorizeAttr, UnitAttr::get(&getContext()));
  }
};
} // namespace
