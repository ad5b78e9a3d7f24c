// Expands elementary functions into arithmetic without calls, which runs on
// whole vectors and on GPUs. docs/accuracy.md states the errors. On a CPU, a
// fallback kernel keeps calling libm, so that `-O0` is an independent check.
//
//   math.tanh %x   ->   clamp(x * P(x²) / Q(x²), -1, 1)

#include "Functions.h"
#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "ingot/LLVM/Passes.h"
#include "ingot/Target/Target.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace ingot {
#define GEN_PASS_DEF_EXPANDMATHPASS
#include "ingot/LLVM/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;
using expansion::Expr;

static bool isNarrow(Expr x) { return x.isFloat() && x.width() < 32; }

/// Replaces an op with `function` of its operands. Narrow floats go through
/// f32.
template <typename Op, auto function>
static LogicalResult expand(Op op, PatternRewriter &rewriter) {
  expansion::Builder b(op, rewriter);
  auto operand = [&](unsigned index) {
    Expr x(b, op->getOperand(index));
    return isNarrow(x) ? x.convert<arith::ExtFOp>(b.getF32Type()) : x;
  };
  Expr result = operand(0);
  if constexpr (Op::template hasTrait<OpTrait::OneOperand>())
    result = function(result);
  else
    result = function(result, operand(1));
  if (isNarrow({b, op.getResult()}))
    result =
        result.convert<arith::TruncFOp>(getElementTypeOrSelf(op.getType()));
  rewriter.replaceOp(op, result.value());
  return success();
}

/// Leaves f32 on a CPU to MLIR's polynomial, which needs no division. That is
/// wrong for subnormals, which a CPU flushes and a GPU does not.
static LogicalResult expandLog(math::LogOp op, PatternRewriter &rewriter) {
  if (!Target::of(op).gpu && !getElementTypeOrSelf(op.getType()).isF64())
    return failure();
  return expand<math::LogOp, expansion::log>(op, rewriter);
}

/// A CPU too old for a fused multiply-add cannot convert f16 either, and LLVM
/// would make a call for each lane.
static LogicalResult expandHalves(arith::ExtFOp op, PatternRewriter &rewriter) {
  const Target &target = Target::of(op);
  if (target.gpu || target.hasFma ||
      !getElementTypeOrSelf(op.getIn()).isF16() ||
      !getElementTypeOrSelf(op.getType()).isF32())
    return failure();
  expansion::Builder b(op, rewriter);
  rewriter.replaceOp(op, expansion::widenHalf({b, op.getIn()}).value());
  return success();
}

static LogicalResult splitSincos(math::SincosOp op, PatternRewriter &rewriter) {
  Value sine = math::SinOp::create(rewriter, op.getLoc(), op.getOperand());
  Value cosine = math::CosOp::create(rewriter, op.getLoc(), op.getOperand());
  rewriter.replaceOp(op, {sine, cosine});
  return success();
}

static RewritePatternSet collectPatterns(MLIRContext *context) {
  RewritePatternSet patterns(context);
  patterns.add(expand<arith::RemFOp, expansion::fmod>);
  patterns.add(expand<math::AcosOp, expansion::acos>);
  patterns.add(expand<math::AcoshOp, expansion::acosh>);
  patterns.add(expand<math::AsinOp, expansion::asin>);
  patterns.add(expand<math::AsinhOp, expansion::asinh>);
  patterns.add(expand<math::Atan2Op, expansion::atan2>);
  patterns.add(expand<math::AtanOp, expansion::atan>);
  patterns.add(expand<math::AtanhOp, expansion::atanh>);
  patterns.add(expand<math::CbrtOp, expansion::cbrt>);
  patterns.add(expand<math::CosOp, expansion::cos>);
  patterns.add(expand<math::CoshOp, expansion::cosh>);
  patterns.add(expand<math::ErfOp, expansion::erf>);
  patterns.add(expand<math::ErfcOp, expansion::erfc>);
  patterns.add(expand<math::Exp2Op, expansion::exp2>);
  patterns.add(expand<math::ExpM1Op, expansion::expm1>);
  patterns.add(expand<math::ExpOp, expansion::exp>);
  patterns.add(expand<math::FPowIOp, expansion::fpowi>);
  patterns.add(expand<math::IPowIOp, expansion::ipowi>);
  patterns.add(expand<math::Log10Op, expansion::log10>);
  patterns.add(expand<math::Log1pOp, expansion::log1p>);
  patterns.add(expand<math::Log2Op, expansion::log2>);
  patterns.add(expandLog);
  patterns.add(expand<math::PowFOp, expansion::pow>);
  patterns.add(expand<math::RoundOp, expansion::round>);
  patterns.add(expand<math::RsqrtOp, expansion::rsqrt>);
  patterns.add(expand<math::SinOp, expansion::sin>);
  patterns.add(expand<math::SinhOp, expansion::sinh>);
  patterns.add(expand<math::TanOp, expansion::tan>);
  patterns.add(expand<math::TanhOp, expansion::tanh>);
  patterns.add(expandHalves);
  patterns.add(splitSincos);

  math::populateExpansionPatterns(patterns, {"clampf"});
  auto isLog = [](StringRef name) {
    return name == math::LogOp::getOperationName();
  };
  populateMathPolynomialApproximationPatterns(patterns, isLog, /*benefit=*/0);
  populateMathF32ExpansionPatterns(patterns, isLog, /*benefit=*/0);
  return patterns;
}

namespace {
struct ExpandMath : ingot::impl::ExpandMathPassBase<ExpandMath> {
  LogicalResult initialize(MLIRContext *context) override {
    patterns = collectPatterns(context);
    return success();
  }

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (function->hasAttr(kFallbackAttr) && !Target::of(function).gpu)
      return;
    SmallVector<Operation *> candidates;
    function.walk([&](Operation *op) {
      if (patterns.getOpSpecificNativePatterns().contains(op->getName()))
        candidates.push_back(op);
    });
    if (failed(applyOpPatternsGreedily(
            candidates, patterns,
            GreedyRewriteConfig().setStrictness(
                GreedyRewriteStrictness::ExistingAndNewOps))))
      signalPassFailure();
  }

  FrozenRewritePatternSet patterns;
};
} // namespace
