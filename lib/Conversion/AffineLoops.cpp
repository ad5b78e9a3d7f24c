// The reference path: lowers each kernel that no schedule took to plain loops,
// a nest to each stage, with upstream's bufferization and loop generation.
//
//   %t = generic "map" ins(%x)              affine.for %i = 0 to 8
//   %u = generic "out" ins(%t)        ->      %y[%i] = exp(%x[%i])
//   materialize_in_destination %u in %y

#include "Launches.h"
#include "ingot/Conversion/Passes.h"
#include "ingot/Conversion/StageBuilder.h"
#include "ingot/Target/Target.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Transforms/Passes.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/Transforms.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

#include <numeric>

namespace ingot {
#define GEN_PASS_DEF_AFFINELOOPSPASS
#include "ingot/Conversion/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

/// Reads packed weights where they lie. Upstream would transpose them into a
/// temporary, reshape that and copy a slice of it.
static LogicalResult unpackToStage(linalg::UnPackOp op,
                                   PatternRewriter &rewriter) {
  StageBuilder stages(op.getLoc(), rewriter);
  ArrayRef<int64_t> shape = op.getDestType().getShape();
  SmallVector<AffineExpr> outer = stages.loops(shape.size()), inner;
  for (auto [axis, tile] :
       llvm::zip_equal(op.getInnerDimsPos(), op.getStaticInnerTiles())) {
    inner.push_back(outer[axis] % tile);
    outer[axis] = outer[axis].floorDiv(tile);
  }
  if (!op.getOuterDimsPerm().empty())
    applyPermutationToVector(outer, op.getOuterDimsPerm());
  outer.append(inner);
  rewriter.replaceOp(
      op, stages.copy("unpack", loopsOver(shape), {op.getSource(), outer}));
  return success();
}

/// Upstream would add the amounts up for the size of the result, which the
/// memory stage needs as an `ingot.dim`.
static LogicalResult padToFill(tensor::PadOp op, PatternRewriter &rewriter) {
  Value filler = op.getConstantPaddingValue();
  if (!filler)
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  SmallVector<Value> dynamic;
  if (auto extents = op->getAttrOfType<DimsAttr>(kExtentsAttr))
    for (Dim extent : extents.getDims())
      if (!extent.isStatic())
        dynamic.push_back(materializeDim(b, b.getLoc(), extent));
  Value empty = tensor::EmptyOp::create(b, op.getType(), dynamic);
  Value filled = linalg::FillOp::create(b, filler, empty).getResult(0);
  SmallVector<OpFoldResult> steps(op.getType().getRank(), b.getIndexAttr(1));
  rewriter.replaceOpWithNewOp<tensor::InsertSliceOp>(
      op, op.getSource(), filled, op.getMixedLowPad(),
      tensor::getMixedSizes(b, b.getLoc(), op.getSource()), steps);
  return success();
}

static LogicalResult resolveExtent(memref::DimOp op,
                                   PatternRewriter &rewriter) {
  auto argument = dyn_cast<BlockArgument>(op.getSource());
  std::optional<int64_t> axis = op.getConstantIndex();
  if (!argument || !axis)
    return failure();
  rewriter.replaceOp(op, materializeDim(rewriter, op.getLoc(),
                                        bufferShapeOf(argument).shape[*axis]));
  return success();
}

/// Lets the users of a result that a stage merely copies take the original. So
/// the stage before `out` comes to write the kernel's output.
static void bypassCopies(linalg::GenericOp stage) {
  if (stage.getNumReductionLoops() > 0)
    return;
  for (auto [result, yielded] :
       llvm::zip(stage.getResults(),
                 stage.getBody()->getTerminator()->getOperands())) {
    auto argument = dyn_cast<BlockArgument>(yielded);
    if (!argument || argument.getOwner() != stage.getBody())
      continue;
    OpOperand *source = stage.getMatchingOpOperand(argument);
    if (stage.getMatchingIndexingMap(source) ==
        stage.getIndexingMapMatchingResult(result))
      result.replaceAllUsesWith(source->get());
  }
}

static LogicalResult bufferize(func::FuncOp kernel,
                               bufferization::BufferizationState &state) {
  kernel.walk(bypassCopies);
  RewritePatternSet patterns(kernel.getContext());
  patterns.add(unpackToStage);
  patterns.add(padToFill);
  linalg::populateEraseUnusedOperandsAndResultsPatterns(patterns);
  IRRewriter rewriter(kernel.getContext());
  if (failed(applyPatternsGreedily(kernel, std::move(patterns))) ||
      failed(bufferization::eliminateEmptyTensors(rewriter, kernel)))
    return failure();

  bufferization::OneShotBufferizationOptions options;
  // A strided `memref.copy` would call a library that an artifact lacks.
  options.memCpyFn = [](OpBuilder &b, Location loc, Value from, Value to) {
    if (from != to)
      linalg::CopyOp::create(b, loc, from, to);
    return success();
  };
  return bufferization::runOneShotBufferize(kernel, options, state);
}

/// Runs the last parallel loop innermost. Each element is still summed in the
/// same order, but neighbours are summed together, along contiguous memory.
static void sinkLastParallelLoop(RewriterBase &rewriter,
                                 linalg::GenericOp stage) {
  unsigned parallel = stage.getNumParallelLoops();
  if (parallel == 0 || parallel == stage.getNumLoops())
    return;
  SmallVector<unsigned> order(stage.getNumLoops());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + parallel - 1, order.begin() + parallel,
              order.end());
  // Only a malformed order fails.
  (void)linalg::interchangeGenericOp(rewriter, stage, order);
}

/// Removes what bufferization and loop generation leave behind: views, unused
/// loads, and copies of a buffer onto itself.
static LogicalResult cleanUp(func::FuncOp kernel) {
  MLIRContext *context = kernel.getContext();
  RewritePatternSet patterns(context);
  affine::populateAffineFoldMemRefAliasOpPatterns(patterns);
  memref::populateFoldMemRefAliasOpPatterns(patterns);
  patterns.add(resolveExtent);
  affine::AffineLoadOp::getCanonicalizationPatterns(patterns, context);
  affine::AffineStoreOp::getCanonicalizationPatterns(patterns, context);
  memref::AllocOp::getCanonicalizationPatterns(patterns, context);
  return applyPatternsGreedily(kernel, std::move(patterns));
}

static void markIndependent(linalg::LinalgOp stage,
                            ArrayRef<Operation *> loops) {
  for (auto [loop, kind] : llvm::zip(loops, stage.getIteratorTypesArray()))
    if (linalg::isParallelIterator(kind))
      loop->setAttr(kIndependentAttr, UnitAttr::get(stage.getContext()));
}

static LogicalResult lowerToLoops(func::FuncOp kernel) {
  const std::optional<Gpu> &gpu = Target::of(kernel).gpu;
  IRRewriter rewriter(kernel.getContext());
  SmallVector<linalg::LinalgOp> stages;
  kernel.walk([&](linalg::LinalgOp stage) { stages.push_back(stage); });
  for (linalg::LinalgOp stage : stages) {
    if (auto generic = dyn_cast<linalg::GenericOp>(*stage); generic && !gpu)
      sinkLastParallelLoop(rewriter, generic);
    rewriter.setInsertionPoint(stage);
    FailureOr<linalg::LinalgLoops> loops =
        linalg::linalgOpToAffineLoops(rewriter, stage);
    if (failed(loops))
      return stage.emitOpError("cannot be lowered to affine loops");
    if (gpu)
      markIndependent(stage, *loops);
    rewriter.eraseOp(stage);
  }
  if (failed(cleanUp(kernel)))
    return failure();
  if (gpu)
    moveIntoLaunches(kernel, gpu->warpThreads);
  return success();
}

static bool holdsLinalg(func::FuncOp function) {
  return function
      .walk([](Operation *op) {
        return isa_and_present<linalg::LinalgDialect>(op->getDialect())
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

namespace {
struct AffineLoops : ingot::impl::AffineLoopsPassBase<AffineLoops> {
  void runOnOperation() override {
    // One at a time, since a table of coefficients adds a global to the module.
    bufferization::BufferizationState state;
    for (auto kernel : getOperation().getOps<func::FuncOp>()) {
      if (!holdsLinalg(kernel))
        continue;
      if (failed(bufferize(kernel, state)) || failed(lowerToLoops(kernel))) {
        kernel.emitError("cannot lower this kernel to affine loops");
        return signalPassFailure();
      }
      kernel->setAttr(kFallbackAttr, UnitAttr::get(&getContext()));
    }
  }
};
} // namespace
