// Multiplies 8-bit activations by 8-bit weights as integers.
//
//   conv(dequantize(x, s, a), dequantize(W, t, b))
//     ->   float(conv(x - a, W - b) in i32) * (s * t)
//
// No scale or zero point may vary along the sum. A product of two activations
// stays in float, so that attention is still one kernel.
//
// Quantising what such a product's epilogue gives multiplies by the scale's
// reciprocal, where ONNX divides.

#include "Rewriting.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace ingot::quantization;

namespace ingot {

#define GEN_PASS_DEF_FORMINTEGERPRODUCTSPASS
#include "ingot/Dialect/Ingot/Transforms/Quantization/Passes.h.inc"

/// The operands of the map that gives `tensor`, if it dequantises bytes alike
/// along `summed`.
static std::optional<Quantized> factorOf(Value tensor,
                                         ArrayRef<int64_t> summed) {
  auto factor = Quantized::match(tensor, Conversion::Dequantize);
  if (!factor || !getElementTypeOrSelf(factor->values).isInteger(8) ||
      !getElementTypeOrSelf(factor->zeroPoint).isInteger(8))
    return std::nullopt;
  for (Value parameter : {factor->scale, factor->zeroPoint})
    for (int64_t axis : summed)
      if (shapeOf(parameter)[axis] != 1)
        return std::nullopt;
  return factor;
}

/// Whether the sum of `terms` products of two differences of bytes fits i32.
static bool sumFits(Dim terms) {
  return terms.isStatic() && terms.getStatic() <= INT32_MAX / (255 * 255);
}

/// `float(sums) * (first * second)`, in the type of `like`.
static Value scaleSums(ImplicitLocOpBuilder &b, Value sums, Value first,
                       Value second, Value like) {
  Type f32 = b.getF32Type(), element = getElementTypeOrSelf(like);
  Value scale = MapOp::create(
      b, ValueRange{first, second}, [&](OpBuilder &, Location, ValueRange in) {
        auto wide = llvm::map_to_vector(in, [&](Value x) -> Value {
          return x.getType() == f32 ? x : arith::ExtFOp::create(b, f32, x);
        });
        return arith::MulFOp::create(b, wide[0], wide[1]);
      });
  return MapOp::create(
      b, ValueRange{sums, scale}, [&](OpBuilder &, Location, ValueRange in) {
        Value y = arith::MulFOp::create(
            b, arith::SIToFPOp::create(b, f32, in[0]), in[1]);
        return element == f32 ? y : arith::TruncFOp::create(b, element, y);
      });
}

namespace {

class ProductFormer {
public:
  Value rewrite(ImplicitLocOpBuilder &b, Operation *op);

private:
  Value form(ImplicitLocOpBuilder &b, MatmulOp matmul);
  Value form(ImplicitLocOpBuilder &b, ConvOp conv);
  Value avoidDivision(ImplicitLocOpBuilder &b, Operation *quantize);

  ConstantValues constants;
  /// Integer products, and the maps that follow from them.
  DenseSet<Value> epilogues;
};

} // namespace

Value ProductFormer::form(ImplicitLocOpBuilder &b, MatmulOp matmul) {
  int64_t rank = matmul.getType().getRank();
  auto lhs = factorOf(matmul.getLhs(), rank - 1);
  auto rhs = factorOf(matmul.getRhs(), matmul.getRhs().getType().getRank() - 2);
  if (!lhs || !rhs || !sumFits(shapeOf(lhs->values).back()) ||
      !(constants.contains(lhs->values) || constants.contains(rhs->values)))
    return {};
  Value sums = createIntegerMatmul(b, *lhs, *rhs);
  return scaleSums(b, sums, lhs->scale, withRank(b, rhs->scale, rank), matmul);
}

Value ProductFormer::form(ImplicitLocOpBuilder &b, ConvOp conv) {
  auto axes = llvm::to_vector(llvm::seq(conv.getType().getRank()));
  auto image = factorOf(conv.getInput(), axes);
  auto weights = factorOf(conv.getWeights(), ArrayRef(axes).drop_front());
  if (conv.getLayout() != Layout::Nchw || !image || !weights ||
      !sumFits(product(ArrayRef<Dim>(shapeOf(weights->values)).drop_front())))
    return {};
  Value sums = createIntegerConv(b, conv, *image, *weights);
  Shape byChannel = shapeOf(weights->scale);
  std::swap(byChannel[0], byChannel[1]);
  return scaleSums(b, sums, image->scale,
                   createReshape(b, weights->scale, byChannel), conv);
}

Value ProductFormer::avoidDivision(ImplicitLocOpBuilder &b,
                                   Operation *quantize) {
  auto operands =
      Quantized::match(quantize->getResult(0), Conversion::Quantize);
  std::optional<float> scale =
      operands ? ordinaryScale(operands->scale) : std::nullopt;
  if (!scale || *scale == 1 || !operands->isPerTensor() ||
      !getElementTypeOrSelf(operands->values).isF32())
    return {};
  auto splat = [&](float value) {
    return ConstantOp::create(
        b, DenseElementsAttr::get(
               tensorType(shapeOf(operands->scale), b.getF32Type()), value));
  };
  operands->values =
      MapOp::create(b, ValueRange{operands->values, splat(1 / *scale)},
                    [&](OpBuilder &, Location, ValueRange in) {
                      return arith::MulFOp::create(b, in[0], in[1]);
                    });
  operands->scale = splat(1);
  return createQuantize(b, *operands);
}

Value ProductFormer::rewrite(ImplicitLocOpBuilder &b, Operation *op) {
  constants.visit(op);
  auto isEpilogue = [&](Value value) { return epilogues.contains(value); };
  Value replacement;
  if (isa<MapOp>(op) && llvm::any_of(op->getOperands(), isEpilogue)) {
    epilogues.insert(op->getResult(0));
    replacement = avoidDivision(b, op);
  } else if (isIntegerProduct(op)) {
    epilogues.insert(op->getResult(0));
  } else if (auto matmul = dyn_cast<MatmulOp>(op)) {
    replacement = form(b, matmul);
  } else if (auto conv = dyn_cast<ConvOp>(op)) {
    replacement = form(b, conv);
  }
  if (replacement)
    epilogues.insert(replacement);
  return replacement;
}

namespace {

struct FormIntegerProductsPass
    : impl::FormIntegerProductsPassBase<FormIntegerProductsPass> {
  void runOnOperation() override {
    ProductFormer former;
    rewriteOps(getOperation(), [&](ImplicitLocOpBuilder &b, Operation *op) {
      return former.rewrite(b, op);
    });
  }
};

} // namespace
} // namespace ingot
