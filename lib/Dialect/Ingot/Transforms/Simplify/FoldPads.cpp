// Folds zero padding of the spatial axes into the convolution that reads it.
//
//   conv(pad(x, 1), W, pads 2)              ->   conv(x, W, pads 3)
//   conv(transpose(pad(x, 1)), W, pads 2)   ->   conv(transpose(x), W, pads 3)
//
// The second is how a graph that was converted from TensorFlow pads.

#include "ConstantValues.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/Transforms/Simplify/Passes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

#include <limits>

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_FOLDPADSPASS
#include "ingot/Dialect/Ingot/Transforms/Simplify/Passes.h.inc"

static bool padsWithZeros(PadOp pad) {
  Attribute value = pad.getValueAttr();
  return value && (matchPattern(value, m_AnyZeroFloat()) ||
                   matchPattern(value, m_Zero()));
}

/// A convolution's `own` amounts, plus `extra` ones for each axis of its input.
static std::optional<SmallVector<int64_t>>
addAmounts(ConvOp conv, ArrayRef<int64_t> own, ArrayRef<int64_t> extra) {
  bool last = conv.getLayout() == Layout::Nhwc;
  if (extra.front() != 0 || (last ? extra.back() : extra[1]) != 0)
    return std::nullopt;
  SmallVector<int64_t> sums(own);
  for (auto [sum, amount] : llvm::zip(sums, extra.drop_front(last ? 1 : 2))) {
    sum += amount;
    if (sum > std::numeric_limits<int32_t>::max())
      return std::nullopt;
  }
  return sums;
}

static LogicalResult foldPad(ConvOp conv) {
  auto transpose = conv.getInput().getDefiningOp<TransposeOp>();
  Value padded = transpose ? transpose.getInput() : conv.getInput();
  auto pad = padded.getDefiningOp<PadOp>();
  if (!pad || !padsWithZeros(pad) || !isStatic(pad.getLow()) ||
      !isStatic(pad.getHigh()))
    return failure();
  auto onConvAxes = [&](ArrayRef<int64_t> amounts) {
    return transpose ? applyPermutation(amounts, transpose.getPermutation())
                     : SmallVector<int64_t>(amounts);
  };
  auto low =
      addAmounts(conv, conv.getLow(), onConvAxes(getStatic(pad.getLow())));
  auto high =
      addAmounts(conv, conv.getHigh(), onConvAxes(getStatic(pad.getHigh())));
  if (!low || !high)
    return failure();

  OpBuilder builder(conv);
  Value input = pad.getInput();
  if (transpose)
    input = TransposeOp::create(builder, transpose.getLoc(), input,
                                transpose.getPermutation());
  conv.getInputMutable().assign(input);
  conv.setLow(*low);
  conv.setHigh(*high);
  conv->setLoc(builder.getFusedLoc({pad.getLoc(), conv.getLoc()}));
  if (transpose && transpose->use_empty())
    transpose.erase();
  if (pad->use_empty())
    pad.erase();
  return success();
}

namespace {

struct FoldPadsPass : impl::FoldPadsPassBase<FoldPadsPass> {
  void runOnOperation() override {
    for (Operation *op : graphOps(getOperation()))
      if (auto conv = dyn_cast<ConvOp>(op))
        while (succeeded(foldPad(conv)))
          continue;
  }
};

} // namespace
} // namespace ingot
