// Stores a constant of bytes in 4 or 2 bits each, if its values allow it.
//
//   matmul(x, dequantize(W))   ->   matmul(x, dequantize(unpack(P)))
//   gather(W, i)               ->   unpack(gather(P, i))
//
// It runs after the last constant folding, so the weights have the order that
// their kernel reads. A byte holds neighbours along a matrix's rows, which a
// product sums over, so that vectors can still run along its columns.

#include "Rewriting.h"
#include "ingot/Support/Constant.h"

using namespace mlir;
using namespace ingot::quantization;

namespace ingot {

#define GEN_PASS_DEF_PACKWEIGHTSPASS
#include "ingot/Dialect/Ingot/Transforms/Quantization/Passes.h.inc"

namespace {

/// Each value is `base` plus a field of `bits`.
struct Packing {
  unsigned bits;
  int64_t base;

  int64_t perByte() const { return 8 / bits; }
};

} // namespace

static std::optional<Packing> choosePacking(ArrayRef<char> bytes) {
  int8_t least = INT8_MAX, most = INT8_MIN;
  for (char byte : bytes) {
    least = std::min(least, static_cast<int8_t>(byte));
    most = std::max(most, static_cast<int8_t>(byte));
  }
  for (unsigned bits : {2, 4}) {
    int limit = 1 << bits;
    if (most - least < limit)
      return Packing{bits, least >= 0 && most < limit ? 0 : least};
  }
  return std::nullopt;
}

static ElementsAttr pack(RankedTensorType type, ArrayRef<char> values,
                         Packing packing, int64_t axis) {
  SmallVector<int64_t> shape(type.getShape());
  int64_t count = packing.perByte();
  int64_t inner =
      ShapedType::getNumElements(ArrayRef(shape).drop_front(axis + 1));
  shape[axis] /= count;
  return makeConstant(type.clone(shape), [&](MutableArrayRef<char> bytes) {
    for (int64_t row = 0; row < std::ssize(values) / inner; ++row) {
      char *to = &bytes[row / count * inner];
      int64_t shift = row % count * packing.bits;
      for (auto [i, value] : llvm::enumerate(values.slice(row * inner, inner)))
        to[i] = static_cast<char>(
            to[i] | ((static_cast<int8_t>(value) - packing.base) << shift));
    }
  });
}

/// The axis along which the weights that `use` reads are to be packed.
static std::optional<int64_t> chooseAxis(OpOperand &use, Packing packing) {
  // A zero point is read once for many weights.
  if (conversionOf(use.getOwner()) && use.getOperandNumber() != 0)
    return std::nullopt;
  ArrayRef<int64_t> shape = cast<ShapedType>(use.get().getType()).getShape();
  auto axes = llvm::to_vector(llvm::reverse(llvm::seq(std::ssize(shape))));
  if (auto gather = dyn_cast<GatherOp>(use.getOwner()))
    axes.truncate(
        use.getOperandNumber() == 0 ? shape.size() - gather.getAxis() - 1 : 0);
  else
    std::rotate(axes.begin(), axes.begin() + 1, axes.end());
  for (int64_t axis : axes)
    if (shape[axis] % packing.perByte() == 0)
      return axis;
  return std::nullopt;
}

static void packConstant(ConstantOp constant) {
  RankedTensorType type = constant.getType();
  if (!type.getElementType().isInteger(8) || !isLargeMatrix(type) ||
      isa<SplatElementsAttr>(constant.getValue()))
    return;
  ConstantData data(constant.getValue());
  std::optional<Packing> packing = choosePacking(data.bytes());
  if (!packing)
    return;

  llvm::SmallDenseMap<int64_t, Value> byAxis;
  for (OpOperand &use : llvm::make_early_inc_range(constant->getUses())) {
    std::optional<int64_t> axis = chooseAxis(use, *packing);
    if (!axis)
      continue;
    ImplicitLocOpBuilder b(use.getOwner()->getLoc(), constant);
    Value &packed = byAxis[*axis];
    if (!packed)
      packed = ConstantOp::create(b, pack(type, data.bytes(), *packing, *axis));
    b.setInsertionPoint(use.getOwner());
    auto unpack = [&](Value bytes) {
      int64_t added = std::ssize(shapeOf(bytes)) - type.getRank();
      return createUnpack(b, bytes, *axis + added, packing->bits,
                          packing->base);
    };
    if (auto gather = dyn_cast<GatherOp>(use.getOwner())) {
      gather.replaceAllUsesWith(unpack(
          GatherOp::create(b, packed, gather.getIndices(), gather.getAxis())));
      gather.erase();
    } else {
      use.set(unpack(packed));
    }
  }
  if (constant->use_empty())
    constant.erase();
}

namespace {

struct PackWeightsPass : impl::PackWeightsPassBase<PackWeightsPass> {
  void runOnOperation() override {
    auto packAll = [&] {
      SmallVector<ConstantOp> constants;
      getOperation().walk([&](ConstantOp op) { constants.push_back(op); });
      llvm::for_each(constants, packConstant);
      return success();
    };
    if (failed(releaseDeadConstants(getOperation(), packAll)))
      signalPassFailure();
  }
};

} // namespace
} // namespace ingot
