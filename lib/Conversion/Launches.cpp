// The reference path and the routines on a GPU: each nest is a launch with a
// thread for every iteration of its independent or parallel loops. One thread
// runs whatever else touches memory, since the host cannot.
//
//   affine.for %i = 0 to 100           gpu.launch blocks(2) threads(256)
//     affine.for %j = 0 to 3     ->      %n = block * 256 + thread
//       affine.for %k ...                %i, %j = %n / 3, %n % 3
//                                        scf.if %n < 300 { affine.for %k ...

#include "Launches.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace ingot;

static constexpr int64_t kBlockThreads = 256;

/// Leaves `b` in the body.
static gpu::LaunchOp createLaunch(ImplicitLocOpBuilder &b, Value blocks,
                                  Value threads) {
  Value one = arith::ConstantIndexOp::create(b, 1);
  auto launch = gpu::LaunchOp::create(b, blocks, one, one, threads, one, one);
  b.setInsertionPointToEnd(&launch.getBody().front());
  b.setInsertionPoint(gpu::TerminatorOp::create(b));
  return launch;
}

/// The perfectly nested independent loops that `op` starts with.
static SmallVector<affine::AffineForOp> independentLoops(Operation *op) {
  SmallVector<affine::AffineForOp> loops;
  while (op->hasAttr(kIndependentAttr)) {
    Block *body = loops.emplace_back(op).getBody();
    if (!llvm::hasSingleElement(body->without_terminator()))
      break;
    op = &body->front();
  }
  return loops;
}

/// Replaces `loop` with a launch that runs `body` for each value of `positions`
/// below `extents`.
static void launchBody(Operation *loop, ValueRange extents,
                       ValueRange positions, Block *body, int64_t warpThreads) {
  ImplicitLocOpBuilder b(loop->getLoc(), loop);
  auto constant = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(b, value);
  };
  Value count = constant(1);
  for (Value extent : extents)
    count = b.createOrFold<arith::MulIOp>(extent, count);
  int64_t known = getConstantIntValue(count).value_or(kBlockThreads);
  if (known <= 0)
    return loop->erase();
  Value threads = constant(std::min(
      kBlockThreads, llvm::divideCeilSigned(known, warpThreads) * warpThreads));
  gpu::LaunchOp launch = createLaunch(
      b, b.createOrFold<arith::CeilDivSIOp>(count, threads), threads);

  Value number = arith::AddIOp::create(
      b, arith::MulIOp::create(b, launch.getBlockIds().x, threads),
      launch.getThreadIds().x);
  Value isInside =
      arith::CmpIOp::create(b, arith::CmpIPredicate::ult, number, count);
  for (size_t axis = extents.size() - 1; axis > 0; --axis) {
    positions[axis].replaceAllUsesWith(
        b.createOrFold<arith::RemUIOp>(number, extents[axis]));
    number = b.createOrFold<arith::DivUIOp>(number, extents[axis]);
  }
  positions.front().replaceAllUsesWith(number);

  Block *guarded = scf::IfOp::create(b, isInside).thenBlock();
  guarded->getOperations().splice(guarded->begin(), body->getOperations(),
                                  body->begin(), std::prev(body->end()));
  loop->erase();
}

static void launchNest(MutableArrayRef<affine::AffineForOp> loops,
                       int64_t warpThreads) {
  OpBuilder b(loops.front());
  SmallVector<Value> extents, positions;
  for (affine::AffineForOp loop : loops) {
    extents.push_back(lowerAffineUpperBound(loop, b));
    positions.push_back(loop.getInductionVar());
  }
  launchBody(loops.front(), extents, positions, loops.back().getBody(),
             warpThreads);
}

/// Whether `op` uses a value that `launch`, which may be null, defines.
static bool usesValueOf(Operation *op, gpu::LaunchOp launch) {
  return launch &&
         op->walk([&](Operation *user) {
             for (Value operand : user->getOperands())
               if (launch.getBody().isAncestor(operand.getParentRegion()))
                 return WalkResult::interrupt();
             return WalkResult::advance();
           }).wasInterrupted();
}

/// Whether a value of `launch` has a user that has not joined it yet.
static bool isStillNeeded(gpu::LaunchOp launch) {
  return launch && llvm::any_of(launch.getBody().front(), [&](Operation &op) {
           return llvm::any_of(op.getUsers(), [&](Operation *user) {
             return !launch->isAncestor(user);
           });
         });
}

/// Whether `op` is a parallel loop, or a loop around one that the host can run.
static bool holdsParallelLoop(Operation &op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  return isa<scf::ParallelOp>(op) ||
         (loop && loop.getNumResults() == 0 &&
          llvm::any_of(*loop.getBody(), holdsParallelLoop));
}

static void launchBlock(Block &block, int64_t warpThreads) {
  // The launch of one thread that is being filled.
  gpu::LaunchOp serial;
  for (Operation &op : llvm::make_early_inc_range(block.without_terminator())) {
    if ((isMemoryEffectFree(&op) || isa<memref::AllocOp>(op)) &&
        !usesValueOf(&op, serial)) {
      if (serial)
        op.moveBefore(serial);
      continue;
    }
    SmallVector<affine::AffineForOp> loops = independentLoops(&op);
    if ((!loops.empty() || holdsParallelLoop(op)) && !isStillNeeded(serial)) {
      serial = nullptr;
      if (!loops.empty())
        launchNest(loops, warpThreads);
      else if (auto loop = dyn_cast<scf::ParallelOp>(op))
        launchBody(loop, loop.getUpperBound(), loop.getInductionVars(),
                   loop.getBody(), warpThreads);
      else
        launchBlock(*cast<scf::ForOp>(op).getBody(), warpThreads);
      continue;
    }
    if (!serial) {
      ImplicitLocOpBuilder b(op.getLoc(), &op);
      Value one = arith::ConstantIndexOp::create(b, 1);
      serial = createLaunch(b, one, one);
    }
    op.moveBefore(serial.getBody().front().getTerminator());
  }
}

void ingot::moveIntoLaunches(func::FuncOp kernel, int64_t warpThreads) {
  // The arena has one place for a temporary, whichever loop it is in.
  kernel.walk([&](memref::AllocOp alloc) {
    Operation *outermost = kernel.front().findAncestorOpInBlock(*alloc);
    if (outermost != alloc &&
        llvm::none_of(alloc->getOperands(), [&](Value size) {
          return outermost->isAncestor(size.getParentBlock()->getParentOp());
        }))
      alloc->moveBefore(outermost);
  });

  launchBlock(kernel.front(), warpThreads);
  kernel.walk(
      [](affine::AffineForOp loop) { loop->removeAttr(kIndependentAttr); });
}
