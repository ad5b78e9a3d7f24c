// Expands exp, erf, tanh and log into arithmetic without calls or branches,
// which runs on whole vectors. docs/accuracy.md states the errors. A fallback
// kernel keeps calling libm, so that `-O0` is an independent check.
//
//   math.tanh %x   ->   clamp(x * P(x²) / Q(x²), -1, 1)
//
// The coefficients minimise the largest relative error (Lawson's iteration).

#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "ingot/LLVM/Passes.h"
#include "ingot/Target/Target.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

#include <numbers>

namespace ingot {
#define GEN_PASS_DEF_EXPANDMATHPASS
#include "ingot/LLVM/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

namespace {

/// Builds arithmetic on f32, or on vectors of it.
class Arithmetic : public ImplicitLocOpBuilder {
public:
  Arithmetic(Operation *op, OpBuilder &builder)
      : ImplicitLocOpBuilder(op->getLoc(), builder),
        type(op->getResult(0).getType()) {}

  Value constant(float value) { return splat(getF32FloatAttr(value)); }
  Value mul(Value a, Value b) { return arith::MulFOp::create(*this, a, b); }
  Value fma(Value a, Value b, Value c) {
    return math::FmaOp::create(*this, a, b, c);
  }

  /// These two pass NaN on, and yet are one instruction on x86.
  Value atMost(Value x, float limit) {
    return unless(arith::CmpFPredicate::OGT, x, limit);
  }
  Value atLeast(Value x, float limit) {
    return unless(arith::CmpFPredicate::OLT, x, limit);
  }

  /// The constant term comes first.
  Value polynomial(Value x, ArrayRef<float> coefficients) {
    Value sum = constant(coefficients.back());
    for (float coefficient : llvm::reverse(coefficients.drop_back()))
      sum = fma(sum, x, constant(coefficient));
    return sum;
  }

  /// The float whose exponent field is the low bits of `x`.
  Value lowBitsAsExponent(Value x) {
    Value shift = splat(getI32IntegerAttr(23));
    Value bits = arith::BitcastOp::create(*this, shift.getType(), x);
    return arith::BitcastOp::create(*this, type,
                                    arith::ShLIOp::create(*this, bits, shift));
  }

private:
  Value splat(TypedAttr value) {
    if (auto vector = dyn_cast<VectorType>(type))
      value = DenseElementsAttr::get(vector.clone(value.getType()), value);
    return arith::ConstantOp::create(*this, value);
  }

  Value unless(arith::CmpFPredicate beyond, Value x, float limit) {
    Value bound = constant(limit);
    return arith::SelectOp::create(
        *this, arith::CmpFOp::create(*this, beyond, x, bound), bound, x);
  }

  Type type;
};

} // namespace

/// exp(x) = 2^n * exp(r), where n is the integer nearest to x / ln 2. The power
/// is built as 2^(n - 1), so that it is finite wherever the result is.
static Value expand(math::ExpOp op, Arithmetic &b) {
  // A sigmoid's negation goes into the constants, and `r` is then negated too.
  auto negation = op.getOperand().getDefiningOp<arith::NegFOp>();
  Value x = negation ? negation.getOperand() : op.getOperand();
  float sign = negation ? -1 : 1;

  // The result is 0 at the lower limit, and infinite at the upper one.
  constexpr float lowest = -87.3F, highest = 89;
  x = b.atLeast(x, negation ? -highest : lowest);
  x = b.atMost(x, negation ? -lowest : highest);

  // This sum rounds to an integer, whose low bits are n - 1 with f32's bias.
  Value magic = b.constant(0x1.8p23F + 126);
  Value rounded =
      b.fma(x, b.constant(sign * std::numbers::log2e_v<float>), magic);
  Value n = arith::SubFOp::create(b, rounded, magic);

  // Without a fused multiply-add, ln 2 needs a first part with exact products.
  float head = Target::of(op).hasFma ? std::numbers::ln2_v<float> : 0x1.63p-1F;
  Value r = b.fma(n, b.constant(-sign * head), x);
  if (!Target::of(op).hasFma)
    r = b.fma(n, b.constant(-sign * float(std::numbers::ln2 - head)), r);

  SmallVector<float> coefficients = {1,
                                     0.999999702F,
                                     0.499991477F,
                                     0.166676372F,
                                     0.0418980233F,
                                     0.00829029735F};
  for (auto [power, coefficient] : llvm::enumerate(coefficients))
    coefficient *= power % 2 ? 2 * sign : 2;
  Value twice = b.polynomial(r, coefficients);
  return b.mul(twice, b.lowBitsAsExponent(rounded));
}

/// x * P(x²) / Q(x²), for an odd function that has all but reached 1 at
/// `limit`. Beyond that only x grows, so the last clamp gives exactly 1 or -1.
static Value saturatingRational(Arithmetic &b, Value x, float limit,
                                ArrayRef<float> p, ArrayRef<float> q) {
  Value square = b.atMost(b.mul(x, x), limit * limit);
  Value numerator = b.mul(x, b.polynomial(square, p));
  Value ratio = arith::DivFOp::create(b, numerator, b.polynomial(square, q));
  return b.atMost(b.atLeast(ratio, -1), 1);
}

static Value expand(math::ErfOp op, Arithmetic &b) {
  return saturatingRational(b, op.getOperand(), 3.75,
                            {1.12837899F, 0.280121952F, 0.0624387339F,
                             0.00705875922F, 0.000259247434F},
                            {1, 0.581579626F, 0.149221942F, 0.0215938371F,
                             0.00177933415F, 1.56654314e-05F});
}

static Value expand(math::TanhOp op, Arithmetic &b) {
  return saturatingRational(
      b, op.getOperand(), 8,
      {1, 0.134444937F, 0.0035715939F, 2.18945916e-05F, 1.52303183e-08F},
      {1, 0.467778206F, 0.0261644274F, 0.0003411285F, 8.52240646e-07F});
}

template <typename Op>
static LogicalResult expandInF32(Op op, PatternRewriter &rewriter) {
  if (!getElementTypeOrSelf(op.getType()).isF32())
    return failure();
  Arithmetic b(op, rewriter);
  rewriter.replaceOp(op, expand(op, b));
  return success();
}

static RewritePatternSet collectPatterns(MLIRContext *context) {
  RewritePatternSet patterns(context);
  patterns.add(expandInF32<math::ExpOp>);
  patterns.add(expandInF32<math::ErfOp>);
  patterns.add(expandInF32<math::TanhOp>);
  populateMathPolynomialApproximationPatterns(patterns, [](StringRef name) {
    return name == math::LogOp::getOperationName();
  });

  // Narrower floats take the same expansions.
  DenseSet<StringRef> expanded;
  for (const auto &pattern : patterns.getNativePatterns())
    if (std::optional<OperationName> root = pattern->getRootKind())
      expanded.insert(root->getStringRef());
  populateMathF32ExpansionPatterns(
      patterns, [&](StringRef name) { return expanded.contains(name); });
  return patterns;
}

namespace {
struct ExpandMath : ingot::impl::ExpandMathPassBase<ExpandMath> {
  LogicalResult initialize(MLIRContext *context) override {
    patterns = collectPatterns(context);
    return success();
  }

  void runOnOperation() override {
    if (getOperation()->hasAttr(kFallbackAttr))
      return;
    SmallVector<Operation *> candidates;
    getOperation().walk([&](Operation *op) {
      if (isa_and_present<math::MathDialect>(op->getDialect()))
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
