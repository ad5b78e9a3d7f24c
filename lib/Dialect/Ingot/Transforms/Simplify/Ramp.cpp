#include "Ramp.h"

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Support/Reshape.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace ingot {

bool Ramp::isUniform() const {
  return llvm::all_of(strides, [](Dim stride) { return stride == 0; });
}

/// `a + b * factor`
static Ramp addScaled(Ramp a, const Ramp &b, Dim factor) {
  a.offset = a.offset + b.offset * factor;
  for (auto [stride, other] : llvm::zip_equal(a.strides, b.strides))
    stride = stride + other * factor;
  return a;
}

/// Whether it can be shown that `ramp * sign >= limit` everywhere.
static bool isAtLeast(const Ramp &ramp, int64_t sign, int64_t limit,
                      ArrayRef<Dim> shape) {
  Dim least = ramp.offset * sign;
  for (auto [stride, extent] : llvm::zip_equal(ramp.strides, shape)) {
    if ((stride * -sign).isNonNegative())
      least = least + stride * sign * (extent - 1);
    else if (!(stride * sign).isNonNegative())
      return false;
  }
  return (least - limit).isNonNegative();
}

/// Whether an element might not fit 64 bits, and so wrap around.
static bool mayOverflow(const Ramp &ramp, ArrayRef<Dim> shape) {
  auto magnitude = [](Dim dim) {
    return std::max(-dim.bounds().low, dim.bounds().high);
  };
  double most = magnitude(ramp.offset);
  for (auto [stride, extent] : llvm::zip_equal(ramp.strides, shape))
    most += magnitude(stride) * magnitude(extent);
  return most >= 0x1.8p62;
}

static std::optional<bool> compare(arith::CmpIPredicate predicate,
                                   const Ramp &difference,
                                   ArrayRef<Dim> shape) {
  using enum arith::CmpIPredicate;
  if (!llvm::is_contained({sge, sgt, sle, slt}, predicate))
    return std::nullopt;
  int64_t sign = predicate == sge || predicate == sgt ? 1 : -1;
  int64_t limit = predicate == sgt || predicate == slt ? 1 : 0;
  if (isAtLeast(difference, sign, limit, shape))
    return true;
  if (isAtLeast(difference, -sign, 1 - limit, shape))
    return false;
  return std::nullopt;
}

std::optional<Ramp> Ramps::ofScalar(Operation *op, ArrayRef<Dim> shape) const {
  auto uniform = [&](Dim value) { return Ramp{value, Shape(shape.size(), 0)}; };
  Type type = op->getResult(0).getType();
  bool isBoolean = type.isInteger(1);
  if (!isBoolean && !type.isInteger(64) && !type.isIndex())
    return std::nullopt;
  if (APInt value; matchPattern(op, m_ConstantInt(&value)))
    return uniform(isBoolean ? value.getBoolValue() : value.getSExtValue());
  if (auto dim = dyn_cast<DimOp>(op))
    return uniform(dim.getValue());

  SmallVector<Ramp, 3> in;
  for (Value operand : op->getOperands()) {
    std::optional<Ramp> ramp = lookup(operand);
    if (!ramp)
      return std::nullopt;
    in.push_back(*ramp);
  }
  if (isa<arith::SelectOp>(op))
    return in[in[0].offset == 1 ? 1 : 2];
  if (isBoolean && isa<arith::OrIOp>(op))
    return uniform(in[0].offset == 1 || in[1].offset == 1);
  if (in.empty() || op->getOperand(0).getType().isInteger(1))
    return std::nullopt;
  if (auto cmp = dyn_cast<arith::CmpIOp>(op)) {
    Ramp difference = addScaled(in[0], in[1], -1);
    std::optional<bool> holds = compare(cmp.getPredicate(), difference, shape);
    if (holds && !mayOverflow(difference, shape))
      return uniform(*holds);
  }
  if (!isBoolean && isa<arith::IndexCastOp>(op))
    return in[0];
  if (isa<arith::AddIOp, arith::SubIOp>(op))
    return addScaled(in[0], in[1], isa<arith::AddIOp>(op) ? 1 : -1);
  if (isa<arith::MulIOp>(op))
    for (int factor : {0, 1})
      if (in[factor].isUniform())
        return addScaled(uniform(0), in[1 - factor], in[factor].offset);
  return std::nullopt;
}

static std::optional<Ramp> reshaped(const Ramp &ramp, ArrayRef<Dim> from,
                                    ArrayRef<Dim> to) {
  auto runs = reshapeRuns(from, to);
  if (!runs)
    return std::nullopt;
  Ramp result{ramp.offset, Shape(to.size(), 0)};
  for (const ReshapeRun &run : *runs) {
    if (run.from.size() != 1 || run.to.size() != 1)
      return std::nullopt;
    result.strides[run.to.front()] = ramp.strides[run.from.front()];
  }
  return result;
}

std::optional<Ramp> Ramps::ofTensor(Operation *op) {
  if (auto iota = dyn_cast<IotaOp>(op)) {
    Shape shape = shapeOf(iota.getType());
    Ramp ramp{0, Shape(shape.size(), 0)};
    ramp.strides[iota.getAxis()] = shape[iota.getAxis()] != 1;
    return ramp;
  }
  if (auto broadcast = dyn_cast<BroadcastOp>(op))
    return lookup(broadcast.getInput());
  if (auto reshape = dyn_cast<ReshapeOp>(op))
    if (std::optional<Ramp> input = lookup(reshape.getInput()))
      return reshaped(*input, shapeOf(reshape.getInput()),
                      shapeOf(reshape.getType()));

  auto map = dyn_cast<MapOp>(op);
  if (!map || !map.getType().getElementType().isInteger() ||
      !isMemoryEffectFree(map))
    return std::nullopt;
  Block &body = map.getBody().front();
  Shape shape = shapeOf(map.getType());
  for (auto [input, argument] :
       llvm::zip_equal(map.getInputs(), body.getArguments()))
    if (std::optional<Ramp> ramp = lookup(input))
      ramps[argument] = *ramp;
  for (Operation &scalar : body.without_terminator()) {
    std::optional<Ramp> ramp =
        scalar.getNumResults() == 1 ? ofScalar(&scalar, shape) : std::nullopt;
    if (ramp && !mayOverflow(*ramp, shape))
      ramps[scalar.getResult(0)] = *ramp;
  }
  return lookup(body.getTerminator()->getOperand(0));
}

void Ramps::visit(Operation *op) {
  if (std::optional<Ramp> ramp = ofTensor(op))
    ramps[op->getResult(0)] = *ramp;
}

std::optional<Ramp> Ramps::lookup(Value value) const {
  auto it = ramps.find(value);
  return it == ramps.end() ? std::nullopt : std::optional(it->second);
}

} // namespace ingot
